"""A stage of the table engine, as the loop sees it."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gemel.distributed import ALONE, Ranks
from gemel.recipes.stages import Stage
from gemel.recipes.targets import Paired, Words
from gemel.table.averaging import Averaging
from gemel.table.columns import LastColumns
from gemel.table.encoder import TableEncoder
from gemel.table.kernels.rows import ACTIVATIONS, Table
from gemel.table.rows import Rows
from gemel.table.targets import TARGETS
from gemel.table.targets.work import Setting
from gemel.text.corpus import Corpus

# Between two averages a rank takes so many steps a thread, about a second, unless the stage is short.
STEPS_APART, FEWEST_AVERAGES = 6, 15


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
        self._pool, self._columns, self._ranks = pool, LastColumns(start, settings.columns), ranks
        start = self._columns.apart()
        self._targets = cast(dict[str, Words | Paired], settings.targets.named())
        self.rows = Rows(start)
        setting = Setting(corpus, start, settings.similarity, seed)
        self._work = {name: TARGETS[name](target, setting) for name, target in self._targets.items()}
        self._rooms = {name: [work.make_room() for _ in range(threads)] for name, work in self._work.items()}
        self._units = np.array([work.unit for work in self._work.values()])
        ngram_means = self.rows.ngram_means
        self._tables = {
            name: Table(
                self.rows.values,
                np.full(len(self.rows.values), work.prior, np.float32),
                self.rows.freedom(corpus.counts),
                (ngram_means.indices + len(start.rows)).astype(np.int32),
                ngram_means.indptr.astype(np.int64),
                ACTIVATIONS.index(start.settings.activation),
            )
            for name, work in self._work.items()
        }
        self.enough_steps = max(
            math.ceil(self._targets[name].passes * work.jobs_a_pass / work.jobs_a_step)
            for name, work in self._work.items()
        )
        self.parameters, self.discarded = self.rows.values.size, 0
        self.stride, self._most_apart, self._averaging = ranks.size, 1, None
        if ranks.size > 1:
            affordable = (most_steps or self.enough_steps) // (FEWEST_AVERAGES * ranks.size)
            self._most_apart = min(*ranks.all_gather(STEPS_APART * threads), affordable)
            self._averaging = Averaging(
                self.rows.values, [each.squares for each in self._tables.values()], ranks
            )
        for name in self._work:  # compile now, off the clock
            self._run(name, 0, 0, 0.0)

    def step(self, number: int, progress: float) -> dict[str, float]:
        """Take step `number`, `progress` of the way through. A target that found no pair gives no loss."""
        pace = progress / max(number, 1) * self._ranks.size  # what one more step on each rank adds
        own = max(min(self._most_apart, int((1 - progress) / pace)) if pace else 1, 1)
        self.stride = own * self._ranks.size
        losses: dict[str, float] = {}
        if self._averaging:
            self._averaging.begin()
        for taken in range(own):
            losses |= self._take(number + self._ranks.rank * own + taken, progress + taken * pace)
        if self._averaging:
            self._averaging.join()
        return losses

    def state(self) -> dict[str, NDArray[Any]]:
        squares = {f"squares.{name}": table.squares for name, table in self._tables.items()}
        return {"rows": self.rows.values, "units": self._units, **squares}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        for name, array in self.state().items():
            array[:] = state[name]

    def encoder(self) -> TableEncoder:
        return self._columns.rejoined(self.rows.encoder())

    def _take(self, number: int, progress: float) -> dict[str, float]:
        losses = {}
        for (name, work), unit in zip(self._work.items(), self._units, strict=True):
            rate = self._targets[name].rate * self._targets[name].weight * unit * (1 - progress)
            total, weight, _ = self._run(name, number * work.jobs_a_step, work.jobs_a_step, rate)
            if weight:
                losses[name] = float(total / weight)
        return losses

    def _run(self, name: str, first_job: int, jobs: int, rate: float) -> NDArray[np.float32]:
        work, rooms, counter = self._work[name], self._rooms[name], np.array([first_job], np.int64)

        def train(room: Any) -> None:
            room.totals[:] = 0
            work.train(self._tables[name], work.task, room, counter, first_job + jobs, np.float32(rate))

        others = [self._pool.submit(train, room) for room in rooms[1:]]
        train(rooms[0])
        for other in others:
            other.result()
        totals: NDArray[np.float32] = np.sum([room.totals for room in rooms], axis=0)
        return totals
