"""Fine-tuning as a stage of the training loop, with early stopping on validation rows."""

import copy
import math
from concurrent.futures import Executor

import numpy as np
import torch

from gemel.errors import GemelError
from gemel.neural.device import precision_on
from gemel.neural.finetune.learner import TARGET, SetLearner
from gemel.neural.finetune.network import SetNetwork
from gemel.neural.stage import NeuralStage
from gemel.recipes.stages import Network
from gemel.vectors.calibration import calibrate_cross_entropy
from gemel.vectors.encoder import Encoder, Ints

VALIDATION = "validation"
TABLE_RATE = 0.15
# Validation reads about so many steps' items, and comes as seldom, so that it takes a quarter of the time.
VALIDATED_STEPS, SHORTEST_INTERVAL = 16, 10
# A smaller fall of the loss is kept, but does not renew the patience.
LEAST_GAIN = 0.001
LARGEST_LOSS = 1e4


class FinetuneStage(NeuralStage):
    """Trains `learner`, and keeps its state at the lowest loss on the `validation` rows, if there are any."""

    targets = (TARGET, VALIDATION)

    def __init__(
        self, learner: SetLearner, validation: Ints, seed: int, pool: Executor, device: torch.device
    ) -> None:
        settings, rng = learner.network.settings, np.random.default_rng(seed)
        rates = Network(rate=settings.head_rate, table_rate=TABLE_RATE * (settings.encoder_pace or 1))
        super().__init__(learner, rates, seed, pool, device)
        self._set_learner, self._labels = learner, learner.labels[validation]
        with precision_on(device):
            learner.initialise(rng)
        self._best_state: dict[str, torch.Tensor] = {}
        self._temperatures: tuple[float, ...] = ()  # of the best state, by label column
        self._best_loss, self.best_step = math.inf, 0
        self._steps, self._waited = 0, 0
        if len(validation):
            capacity = max(learner.trainable.capacity, 1)
            most = max(learner.network.subset, VALIDATED_STEPS * capacity // len(validation))
            self._items, self._offsets = learner.sample_items(validation, most, rng)
            self._interval = max(SHORTEST_INTERVAL, len(self._items) // capacity)
            if learner.network.meta or settings.merge == "attention":  # their start may stay the best
                self._validate()

    @property
    def should_stop(self) -> bool:
        return self._waited >= self._set_learner.network.settings.patience

    def step(self, number: int, progress: float) -> dict[str, float]:
        losses, self._steps = super().step(number, progress), number + 1
        if not losses[TARGET] < LARGEST_LOSS:
            raise GemelError(f"Fine-tuning diverged at step {number + 1}; lower head_rate or encoder_pace.")
        due = len(self._labels) and self._steps % self._interval == 0
        return losses | {VALIDATION: self._validate()} if due else losses

    def best(self) -> tuple[Encoder, SetNetwork]:
        """Return the encoder and the calibrated network, as they were at the lowest validation loss."""
        if not len(self._labels):
            self.best_step = self._steps
            return self.encoder(), self._copy_network()
        if self._steps % self._interval or not self._best_state:
            self._validate()
        self._set_learner.load_state_dict(self._best_state)
        network = self._copy_network()
        network.sharpness[:] = 1 / torch.tensor(np.repeat(self._temperatures, network.classes))
        return self.encoder(), network

    def _copy_network(self) -> SetNetwork:
        return copy.deepcopy(self._set_learner.network).cpu().eval()

    def _validate(self) -> float:
        learner = self._set_learner
        network = learner.network.eval()
        with precision_on(self._device):
            vectors = learner.encode(self._items).cpu().numpy()
        logits = network.by_column(network.logits(vectors, self._offsets))
        network.train()
        # At the best temperature, since sureness alone should neither end training nor prolong it.
        temperatures, losses = zip(*map(calibrate_cross_entropy, logits, self._labels.T), strict=True)
        loss = float(np.mean(losses))
        self._waited = 0 if loss < self._best_loss - LEAST_GAIN else self._waited + 1
        if loss < self._best_loss or not self._best_state:
            self._best_state = {
                name: each.to("cpu", copy=True) for name, each in learner.state_dict().items()
            }
            self._temperatures, self._best_loss, self.best_step = temperatures, loss, self._steps
        return loss
