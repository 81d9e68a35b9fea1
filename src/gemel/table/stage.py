"""A stage of the table engine: it shares each step's jobs among threads, and averages the ranks' tables."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gemel.distributed import ALONE, Ranks
from gemel.recipes.stages import Stage
from gemel.recipes.targets import SpanPairs, Words
from gemel.table.encoder import TableEncoder
from gemel.table.kernels.rows import ACTIVATIONS, TableArrays
from gemel.table.parameters import TableParameters
from gemel.table.targets import build_target
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Floats

# Between two averages a rank takes so many steps a thread, about a second, unless the stage is short.
LOCAL_STEPS, MIN_AVERAGES = 6, 15
# Changes that agree fully move a row by so many times their mean. From 2 on, it could swing ever wider.
OVERSHOOT = 1.5


class TableStage:
    """Trains a copy of `start`. A step is a fixed number of each target's jobs, shared among the threads.

    Several `ranks` take `stride` steps at once, an equal share each, and then average their tables.
    """

    def __init__(
        self,
        start: TableEncoder,
        corpus: Corpus,
        settings: Stage,
        seed: int,
        pool: Executor,
        threads: int,
        ranks: Ranks = ALONE,
        most_steps: int | None = None,
    ) -> None:
        self._pool, self._ranks = pool, ranks
        self.rows = TableParameters(start, settings.columns)
        start, ngram_means = self.rows.start, self.rows.ngram_means
        self._settings = cast(dict[str, Words | SpanPairs], settings.targets.named())
        self._targets = {
            name: build_target(each, corpus, start, settings.similarity, seed)
            for name, each in self._settings.items()
        }
        targets = self._targets.items()
        self._buffers = {name: [target.make_buffers() for _ in range(threads)] for name, target in targets}
        self._units = np.array([target.rate_unit for _, target in targets])
        self._arrays = {
            name: TableArrays(
                rows=self.rows.values,
                squares=np.full(len(self.rows.values), target.initial_accumulator, np.float32),
                rate_scales=self.rows.scale_rates(corpus.counts),
                parts=(ngram_means.indices + len(start.rows)).astype(np.int32),
                offsets=ngram_means.indptr.astype(np.int64),
                activation=ACTIVATIONS.index(start.settings.activation),
            )
            for name, target in targets
        }
        self.enough_steps = max(
            math.ceil(self._settings[name].passes * target.jobs_a_pass / target.jobs_a_step)
            for name, target in targets
        )
        self.parameters, self.discarded = self.rows.values.size, 0
        self.stride, self._max_local_steps, self._averaging = ranks.size, 1, None
        if ranks.size > 1:
            affordable = (most_steps or self.enough_steps) // (MIN_AVERAGES * ranks.size)
            self._max_local_steps = min(*ranks.all_gather(LOCAL_STEPS * threads), affordable)
            self._averaging = Averaging(
                self.rows.values, [each.squares for each in self._arrays.values()], ranks
            )
        for name in self._targets:  # compile now, off the clock
            self._run_jobs(name, 0, 0, 0.0)

    def step(self, number: int, progress: float) -> dict[str, float]:
        """Take step `number`, `progress` of the way through. Return the losses of targets with pairs."""
        pace = progress / max(number, 1) * self._ranks.size  # what one more step on each rank adds
        own = max(min(self._max_local_steps, int((1 - progress) / pace)) if pace else 1, 1)
        self.stride = own * self._ranks.size
        losses: dict[str, float] = {}
        if self._averaging:
            self._averaging.begin()
        for taken in range(own):
            losses |= self._step_locally(number + self._ranks.rank * own + taken, progress + taken * pace)
        if self._averaging:
            self._averaging.join()
        return losses

    def state(self) -> dict[str, NDArray[Any]]:
        squares = {f"squares.{name}": arrays.squares for name, arrays in self._arrays.items()}
        return {"rows": self.rows.values, "units": self._units, **squares}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        for name, array in self.state().items():
            array[:] = state[name]

    def encoder(self) -> TableEncoder:
        return self.rows.to_encoder()

    def _step_locally(self, number: int, progress: float) -> dict[str, float]:
        losses = {}
        for (name, target), unit in zip(self._targets.items(), self._units, strict=True):
            rate = self._settings[name].rate * self._settings[name].weight * unit * (1 - progress)
            total, weight, _ = self._run_jobs(name, number * target.jobs_a_step, target.jobs_a_step, rate)
            if weight:
                losses[name] = float(total / weight)
        return losses

    def _run_jobs(self, name: str, first_job: int, jobs: int, rate: float) -> Floats:
        """Run a target's kernel on all threads, and return the sum of their `totals`."""
        target, every, counter = self._targets[name], self._buffers[name], np.array([first_job], np.int64)

        def train(buffers: Any) -> None:
            buffers.totals[:] = 0
            target.train(
                self._arrays[name], target.inputs, buffers, counter, first_job + jobs, np.float32(rate)
            )

        others = [self._pool.submit(train, buffers) for buffers in every[1:]]
        train(every[0])
        for other in others:
            other.result()
        totals: Floats = np.sum([buffers.totals for buffers in every], axis=0)
        return totals


class Averaging:
    """Keeps `rows`, and the sums of `squares` that Adagrad has for them, the same on all ranks.

    A plain mean would divide a rare word's progress by the number of ranks, and a sum would overshoot for
    a frequent one. So a row's changes are averaged as far as they agree, and added as far as they are
    independent, after Maleki et al. (2021), "Scaling Distributed Training with Adaptive Summation".
    """

    def __init__(self, rows: Floats, squares: Sequence[Floats], ranks: Ranks) -> None:
        self._rows, self._squares, self._ranks = rows, squares, ranks
        self._old_rows, self._old_squares = rows.copy(), np.array(squares)

    def begin(self) -> None:
        self._old_rows[:], self._old_squares[:] = self._rows, self._squares

    def join(self) -> None:
        """Combine all ranks' changes since `begin`. If that fails they are undone, so all can be saved."""
        try:
            self._join()
        except BaseException:
            for now, old in zip(
                (self._rows, *self._squares), (self._old_rows, *self._old_squares), strict=True
            ):
                now[:] = old
            raise

    def _join(self) -> None:
        changes = np.subtract(self._rows, self._old_rows, out=self._rows)
        gains = np.array([*(np.array(self._squares) - self._old_squares), _square_lengths(changes)])
        *gained, apart = self._ranks.all_reduce(gains)
        self._ranks.all_reduce(changes)
        changes *= np.minimum(OVERSHOOT * apart / (_square_lengths(changes) + 1e-30), 1)[:, None]
        self._rows += self._old_rows
        for squares, old, gain in zip(self._squares, self._old_squares, gained, strict=True):
            squares[:] = old + gain


def _square_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("rw,rw->r", rows, rows)
    return lengths
