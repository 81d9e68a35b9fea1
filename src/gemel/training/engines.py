"""Which engine trains a stage. PyTorch is imported only for a stage that needs it."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from numpy.typing import NDArray

from gemel.distributed import ALONE, Ranks
from gemel.model import Model
from gemel.recipes import stages
from gemel.recipes.targets import Targets
from gemel.table.encoder import TableEncoder
from gemel.table.rows import Rows
from gemel.table.stage import TableStage
from gemel.text.corpus import Corpus
from gemel.training.diagnostics import some_texts
from gemel.training.loop import Stage
from gemel.vectors.encoder import Encoder, Floats


class Engines(Protocol):
    """A corpus, and the means to train on it."""

    def stage(
        self, model: Model, settings: stages.Stage, seed: int, own: Mapping[str, Any]
    ) -> AbstractContextManager[Stage]: ...

    def some_vectors(self, encoder: Encoder) -> Floats:
        """Of a few distinct items, for the checks of diagnostics."""


@dataclass(frozen=True)
class TextEngines:
    corpus: Corpus
    threads: int
    device: str = "auto"
    ranks: Ranks = ALONE

    @contextmanager
    def stage(
        self, model: Model, settings: stages.Stage, seed: int, own: Mapping[str, Any]
    ) -> Iterator[Stage]:
        """`own` are the user's targets. A resolved stage has a network unless it is all the kernel's."""
        with ThreadPoolExecutor(self.threads) as pool:
            if settings.network is None:
                alone = TableStage(
                    cast(TableEncoder, model.table),
                    self.corpus,
                    settings,
                    seed,
                    pool,
                    self.threads,
                    self.ranks,
                    model.history.steps,
                )
                yield alone if model.table is model.encoder else _Under(alone, model.encoder)
                return
            from gemel.neural.device import as_device, on_threads, seeded
            from gemel.neural.learner import TextLearner
            from gemel.neural.parallel import divided
            from gemel.neural.stage import NeuralStage
            from gemel.neural.text.encoder import TextEncoder

            table, kernel = model.table, None
            if table and settings.targets.words:
                words = settings.model_copy(update={"targets": Targets(words=settings.targets.words)})
                kernel = TableStage(
                    table, self.corpus, words, seed, pool, self.threads, self.ranks, most_steps=1
                )
            rows = kernel.rows if kernel else Rows(table) if table else None
            share, parts = (settings, 1) if kernel else divided(settings, self.ranks)
            with on_threads(self.threads):
                if isinstance(model.encoder, TextEncoder):
                    start = model.encoder.reshaped(settings, table, seed)
                else:
                    start = TextEncoder.over(cast(TableEncoder, table), settings, seed)
                with seeded(seed):
                    learner = TextLearner(start, rows, self.corpus, share, own)
                stage = NeuralStage(
                    learner,
                    settings.network,
                    seed,
                    pool,
                    as_device("cpu" if kernel else self.device),
                    self.ranks,
                    parts,
                )
                yield _Together(kernel, stage) if kernel else stage

    def some_vectors(self, encoder: Encoder) -> Floats:
        return encoder.encode(some_texts(self.corpus))


class _Under:
    """The kernel trains the table of an earlier model, whose layers wait for their own stage."""

    def __init__(self, kernel: Stage, layered: Any) -> None:
        self._kernel, self._layered = kernel, layered
        self.enough_steps, self.parameters, self.discarded = kernel.enough_steps, kernel.parameters, 0
        self.stride, self.state, self.restore = kernel.stride, kernel.state, kernel.restore

    def step(self, number: int, progress: float) -> dict[str, float]:
        losses = self._kernel.step(number, progress)
        self.stride = self._kernel.stride
        return losses

    def encoder(self) -> Encoder:
        return cast(Encoder, replace(self._layered, table=self._kernel.encoder()))


class _Together:
    """`words` stays in the kernel beside PyTorch's targets: they take turns on the same rows."""

    def __init__(self, kernel: Stage, neural: Stage) -> None:
        self._kernel, self._neural = kernel, neural
        self.enough_steps, self.discarded = kernel.enough_steps, neural.discarded
        self.parameters, self.stride = neural.parameters, neural.stride

    def step(self, number: int, progress: float) -> dict[str, float]:
        return self._kernel.step(number, progress) | self._neural.step(number, progress)

    def state(self) -> dict[str, NDArray[Any]]:
        return self._kernel.state() | self._neural.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._kernel.restore(state)
        self._neural.restore(state)

    def encoder(self) -> Encoder:
        return self._neural.encoder()
