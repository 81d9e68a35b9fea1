"""Fine-tuning as a stage of the loop. It watches rows that it never trains on, and keeps its best state."""

import copy
import math
from concurrent.futures import Executor

import numpy as np
import torch
from scipy.special import log_softmax

from gemel.errors import GemelError
from gemel.neural.device import precision_on
from gemel.neural.stage import NeuralStage
from gemel.neural.tuning.learner import TARGET, Labelled, SetLearner
from gemel.neural.tuning.network import SetNetwork
from gemel.recipes.stages import Network
from gemel.vectors.encoder import Encoder, Floats, Ints

VALIDATION = "validation"
TABLE_RATE = 0.15
# A check reads about so many steps' items, and comes as seldom, so that checks take a quarter of the time.
CHECKED_STEPS, FEWEST_BETWEEN = 16, 10
TEMPERATURES = np.geomspace(0.25, 16, 37)
# A smaller fall of the loss is kept, but does not renew the patience.
LEAST_GAIN = 0.001
LARGEST_LOSS = 1e4


class TuningStage(NeuralStage):
    def __init__(
        self, learner: SetLearner, watched: Labelled, seed: int, pool: Executor, device: torch.device
    ) -> None:
        settings, rng = learner.network.settings, np.random.default_rng(seed)
        rates = Network(rate=settings.head_rate, table_rate=TABLE_RATE * (settings.encoder_pace or 1))
        super().__init__(learner, rates, seed, pool, device)
        self._tuned, self._watched, self._patience = learner, watched, settings.patience
        with precision_on(device):
            learner.measure(rng)
        self._best: dict[str, torch.Tensor] = {}
        self._sharpness = np.ones(len(learner.network.classes))
        self._least, self._waited, self._steps, self.best_step = math.inf, 0, 0, 0
        if len(watched):
            capacity = max(learner.trainable.capacity, 1)
            most = max(learner.network.subset, CHECKED_STEPS * capacity // len(watched))
            self._items, self._offsets = watched.subsets(rng, most)
            self._between = max(FEWEST_BETWEEN, len(self._items) // capacity)
            if learner.network.meta or settings.merge == "attention":  # their start may stay the best
                self._check()

    @property
    def stalled(self) -> bool:
        return self._waited >= self._patience

    def step(self, number: int, progress: float) -> dict[str, float]:
        losses, self._steps = super().step(number, progress), number + 1
        if not losses[TARGET] < LARGEST_LOSS:
            raise GemelError(f"Fine-tuning diverged at step {number + 1}; lower head_rate or encoder_pace.")
        due = len(self._watched) and self._steps % self._between == 0
        return losses | {VALIDATION: self._check()} if due else losses

    def best(self) -> tuple[Encoder, SetNetwork]:
        """The encoder and the calibrated network, as they were at the lowest validation loss."""
        if len(self._watched):
            if self._steps % self._between or not self._best:
                self._check()
            self._tuned.load_state_dict(self._best)
        else:
            self.best_step = self._steps
        network = copy.deepcopy(self._tuned.network).cpu().eval()
        network.sharpness[:] = torch.tensor(np.repeat(self._sharpness, network.classes))
        return self.encoder(), network

    def _check(self) -> float:
        network = self._tuned.network.eval()
        with precision_on(self._device):
            vectors = self._tuned.vectors(self._items).cpu().numpy()
        columns = network.by_column(network.scores(vectors, self._offsets))
        network.train()
        losses = np.array([*map(_losses, columns, self._watched.labels.T)])
        loss = float(losses.min(axis=1).mean())
        self._waited = 0 if loss < self._least - LEAST_GAIN else self._waited + 1
        if loss < self._least or not self._best:
            self._best = {name: each.to("cpu", copy=True) for name, each in self._tuned.state_dict().items()}
            self._least, self.best_step = loss, self._steps
            self._sharpness = 1 / TEMPERATURES[losses.argmin(axis=1)]
        return loss


def _losses(scores: Floats, labels: Ints) -> Floats:
    """The cross-entropy at each temperature. Sureness alone should neither end training nor prolong it.

    The labels are doubted by one row in all, or a few rows that are all right would justify any confidence.
    """
    logs, doubt = log_softmax(scores / TEMPERATURES[:, None, None], axis=2), 1 / (len(labels) + 2)
    true = logs[:, np.arange(len(labels)), labels].mean(axis=1)
    losses: Floats = -(1 - doubt) * true - doubt * logs.mean(axis=(1, 2))
    return losses
