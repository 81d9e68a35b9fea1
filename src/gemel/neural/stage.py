"""A stage of the PyTorch engine, as the loop sees it: an optimiser and a linear schedule around a learner."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.distributed import ALONE, Ranks
from gemel.neural.device import precision_on, seeded
from gemel.neural.encoder import count_parameters, load_arrays, state_arrays
from gemel.neural.losses import PairLoss
from gemel.neural.muon import Muon
from gemel.neural.parallel import average_gradients
from gemel.neural.table import SparseTable
from gemel.neural.vision.slow_features import PairCovariances
from gemel.recipes.stages import Network
from gemel.vectors.encoder import Encoder

# The rate rises over this share of the stage, then falls to zero.
WARM_UP, FIRST_RATE = 0.03, 0.1
WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.01, 1.0


class Learner(nn.Module):
    """An encoder with its targets. `forward` takes what `draw` gave, and gives each target's loss."""

    weights: Mapping[str, float]  # of the targets
    enough_steps: int
    discarded: int  # the parameters that `encoder` leaves out

    def draw(self, rng: np.random.Generator) -> Any:
        """Return one step's examples. It runs ahead on another thread, so it must not read the weights."""
        raise NotImplementedError

    def encoder(self) -> Encoder:
        """Return a copy, on the CPU, of the encoder as it stands."""
        raise NotImplementedError

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        """Return what AdamW trains, each group with its share of the rate. Sparse tables train themselves."""
        sparse = {id(each.values) for each in self.modules() if isinstance(each, SparseTable)}
        return [(1.0, [each for each in self.parameters() if each.requires_grad and id(each) not in sparse])]


class NeuralStage:
    """Several `ranks` make one update, and each has one of the `parts` of a step's batch."""

    def __init__(
        self,
        learner: Learner,
        settings: Network,
        seed: int,
        pool: Executor,
        device: torch.device,
        ranks: Ranks = ALONE,
        parts: int = 1,
    ) -> None:
        self._learner, self._settings, self._seed, self._pool = learner.to(device), settings, seed, pool
        self._device, self._ranks, self._parts, self.stride = device, ranks, parts, ranks.size // parts
        for module in learner.modules():
            if isinstance(module, PairLoss | PairCovariances):
                module.ranks = ranks
        self._tables = [each for each in learner.modules() if isinstance(each, SparseTable)]
        groups = [{"params": group, "share": share} for share, group in learner.parameter_groups()]
        optimiser = Muon if settings.optimiser == "muon" else torch.optim.AdamW
        self._optimiser = optimiser(groups, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
        self._dense = [each for group in self._optimiser.param_groups for each in group["params"]]
        self._ahead: tuple[int, Future[Any]] | None = None
        self.enough_steps, self.discarded = math.ceil(learner.enough_steps / parts), learner.discarded
        self.parameters = count_parameters(each for each in learner.parameters() if each.requires_grad)
        self._draw(0)  # a corpus that does not suit a target fails before the clock starts

    def step(self, number: int, progress: float) -> dict[str, float]:
        ranks, own = self._ranks, number * self._parts + self._ranks.rank
        batch = self._ahead[1].result() if self._ahead and self._ahead[0] == own else self._draw(own)
        self._ahead = own + ranks.size, self._pool.submit(self._draw, own + ranks.size)
        with seeded(self._seed ^ own, self._device), precision_on(self._device, self._settings.precision):
            losses: dict[str, Tensor] = self._learner(batch)
        if losses:
            weighted = [self._learner.weights[name] * loss for name, loss in losses.items()]
            torch.stack(weighted).sum().backward()  # type: ignore[no-untyped-call]
        average_gradients(self._dense, ranks)
        schedule = min(FIRST_RATE + progress / WARM_UP, 1) * (1 - progress)
        for group in self._optimiser.param_groups:
            group["lr"] = self._settings.rate * group["share"] * schedule
        if self._dense:
            nn.utils.clip_grad_norm_(self._dense, MAX_GRADIENT_NORM, foreach=self._device.type != "mps")
        self._optimiser.step()
        self._optimiser.zero_grad()
        for table in self._tables:
            table.update(self._settings.table_rate * schedule, ranks)
        if number == 0 and ranks.size > 1:  # a learner may have measured something, such as its filters
            for values in self._learner.state_dict().values():
                ranks.broadcast(values)
        return {name: loss.item() for name, loss in losses.items()}

    def state(self) -> dict[str, NDArray[Any]]:
        moments = {
            f"moment.{number}.{name}": np.atleast_1d(value.cpu().contiguous().numpy())
            for number, each in self._optimiser.state_dict()["state"].items()
            for name, value in each.items()
        }
        return moments | {f"learner.{name}": each for name, each in state_arrays(self._learner).items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        weights, saved = {}, self._optimiser.state_dict()
        for key, array in state.items():
            kind, _, name = key.partition(".")
            if kind == "learner":
                weights[name] = array
            elif kind == "moment":
                number, name = name.split(".")
                moment = torch.tensor(array[0] if name == "step" else array)
                if name != "step":  # the fused optimiser needs it laid out in memory as its parameter is
                    moment = torch.empty_like(self._dense[int(number)]).copy_(moment)
                saved["state"].setdefault(int(number), {})[name] = moment
        load_arrays(self._learner, weights)
        self._optimiser.load_state_dict(saved)

    def encoder(self) -> Encoder:
        return self._learner.encoder()

    def _draw(self, number: int) -> Any:
        return self._learner.draw(np.random.default_rng([self._seed, number]))
