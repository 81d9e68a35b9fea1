"""The one loop. It keeps the time, sets the schedule and records the losses; stages only take steps."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

from numpy.typing import NDArray

from gemel.distributed import ALONE, Ranks
from gemel.errors import GemelError
from gemel.history import Sample, StageHistory
from gemel.training.diagnostics import rate_option
from gemel.vectors.encoder import Encoder

SAMPLES_A_STAGE = 100
# Healthy losses stay within tens. Adagrad can shrink rows that blew up, so the loss may be the only sign.
LARGEST_LOSS = 1e6
# A step may wait so many seconds for a disk or for other programs. Beyond that, the machine was asleep.
LONGEST_WAIT = 0.5


@dataclass(frozen=True)
class Budget:
    """What one stage may use. Without `seconds` it takes exactly `steps` steps, else that many at most."""

    steps: int
    seconds: float | None = None
    stride: int = 1  # the fewest steps that can be taken at once

    def progress(self, steps: int, seconds: float) -> float:
        """Return the share that is spent, from 0 to 1, by whichever limit is nearer."""
        by_steps = steps / self.steps if self.steps else 1.0
        if self.seconds is None:
            return by_steps
        next_step = self.stride * seconds / steps if steps else 0.0  # stop before it passes the limit
        return 1.0 if seconds + next_step >= self.seconds else max(by_steps, seconds / self.seconds)


class TrainingStage(Protocol):
    """What an engine offers the loop."""

    enough_steps: int  # more than these would over-train on this corpus
    stride: int  # the steps that the last call of `step` took, which is more than one on several ranks
    parameters: int  # that are trained
    discarded: int  # those of them that the encoder leaves out

    def step(self, number: int, progress: float) -> dict[str, float]: ...
    def state(self) -> dict[str, NDArray[Any]]: ...
    def restore(self, state: Mapping[str, NDArray[Any]]) -> None: ...
    def encoder(self) -> Encoder: ...


def train(
    stage: TrainingStage, budget: Budget, history: StageHistory, ranks: Ranks = ALONE
) -> Iterator[StageHistory]:
    """Go on from `history` until `budget` is spent, giving the history after each step.

    Only steps are on the clock, not what the caller does between them. All `ranks` get the same history.
    """
    steps, seconds, samples = history.steps, history.seconds, history.samples
    recent: list[dict[str, float]] = []
    progress, spent = budget.progress(steps, seconds), 0.0
    while progress < 1:
        started, busy = time.perf_counter(), time.process_time()
        own = stage.step(steps, progress)
        awake = LONGEST_WAIT + max(time.process_time() - busy, 2 * spent)
        times, found = zip(*ranks.all_gather((min(time.perf_counter() - started, awake), own)), strict=True)
        spent, losses = max(times), _means(found)
        steps, seconds = min(steps + stage.stride, budget.steps), seconds + spent
        for name, loss in losses.items():
            if not abs(loss) < LARGEST_LOSS:  # true of NaN too
                raise GemelError(
                    f"The {name} loss became {loss:.3g} at step {steps}, because training diverged; "
                    f"lower the rate with --option {rate_option(name, history)}=..."
                )
        recent.append(losses)
        progress = budget.progress(steps, seconds)
        if progress * SAMPLES_A_STAGE >= len(samples):
            samples, recent = (*samples, Sample(step=steps, seconds=seconds, losses=_means(recent))), []
        update = {"steps": steps, "seconds": seconds, "samples": samples}
        yield history.model_copy(update=update)


def _means(losses: Sequence[Mapping[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for step in losses for name in step)
    return {name: fmean(step[name] for step in losses if name in step) for name in names}
