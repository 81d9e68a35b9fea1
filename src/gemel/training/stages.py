"""Building the model before the first step, and each stage in the engine that trains it.

PyTorch is imported only where that needs it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from numpy.typing import NDArray

from gemel.media import MediaCorpus
from gemel.model import Model
from gemel.progress import Progress
from gemel.recipes import Recipe, stages
from gemel.recipes.stages import Views
from gemel.recipes.targets import Targets
from gemel.table.encoder import TableEncoder
from gemel.table.parameters import TableParameters
from gemel.table.stage import TableStage
from gemel.text.corpus import KEPT_WORDS, Corpus
from gemel.training.config import RunConfig
from gemel.training.loop import TrainingStage
from gemel.vectors.encoder import Encoder
from gemel.vectors.teacher import TeacherVectors


def download_start(recipe: Recipe, seed: int) -> Model | None:
    """Return the published model that the recipe trains, if any. It decides how the corpus is prepared."""
    if not recipe.stages[0].published:
        return None
    from gemel.neural.text.encoder import TextEncoder
    from gemel.neural.vision.encoder import VisionEncoder

    return Model((VisionEncoder if recipe.media else TextEncoder).from_pretrained(recipe.stages[0], seed), {})


def initial_model(corpus: Corpus | MediaCorpus, recipe: Recipe, start: Model | None, seed: int) -> Model:
    """Return the model that the first stage trains. Of a text recipe's new layers it has none yet."""
    if isinstance(corpus, MediaCorpus):
        from gemel.neural.vision.encoder import VisionEncoder

        build = cast(VisionEncoder, start.encoder).adapt if start else VisionEncoder.build
        return Model(
            build(recipe.stages[0], corpus.shape, recipe.stages[0].views or Views(), seed), {}, recipe
        )
    if start and not start.table:
        return Model(start.encoder, {}, recipe)
    settings = (corpus.tokeniser, corpus.counts, recipe.table, recipe.similarity, seed)
    if not (start and start.table):
        return Model(TableEncoder.random(*settings), corpus.words, recipe)
    words = dict((Counter(start.recurring_words) + Counter(corpus.words)).most_common(KEPT_WORDS))
    table = start.table.extend(*settings)
    if start.table is start.encoder:
        return Model(table, words, recipe)
    return Model(cast(Any, start.encoder).adapt(recipe.stages[-1], table, seed), words, recipe)


def build_network(model: Model, stage: stages.Stage, seed: int) -> Any:
    """Return a new PyTorch encoder of the stage's architecture, with the model's weights where they fit."""
    from gemel.neural.text.encoder import TextEncoder
    from gemel.neural.vision.encoder import VisionEncoder

    old = model.encoder
    if isinstance(old, VisionEncoder):
        return old.adapt(stage, old.inputs, stage.views or Views(), seed)
    if isinstance(old, TextEncoder):
        return old.adapt(stage, old.table, seed)
    return TextEncoder.from_table(cast(TableEncoder, old), stage, seed)


@contextmanager
def open_stage(
    corpus: Corpus | MediaCorpus,
    model: Model,
    settings: stages.Stage,
    own_targets: Mapping[str, Any],
    seed: int,
    config: RunConfig,
    teacher: TeacherVectors | None,
) -> Iterator[TrainingStage]:
    """Yield a stage that trains a copy of `model`. `settings` has a network unless the kernel does it all."""
    table, threads, ranks, kernel = model.table, config.threads, config.ranks, None
    with ThreadPoolExecutor(threads) as pool:
        if isinstance(corpus, Corpus) and table:
            if settings.network is None:
                kernel = TableStage(table, corpus, settings, seed, pool, threads, ranks, config.steps)
                yield kernel if table is model.encoder else _TableUnderLayers(kernel, model.encoder)
                return
            if settings.targets.words:
                words = settings.model_copy(update={"targets": Targets(words=settings.targets.words)})
                kernel = TableStage(table, corpus, words, seed, pool, threads, ranks, most_steps=1)

        from gemel.neural.device import as_device, on_threads, seeded
        from gemel.neural.parallel import split_batches
        from gemel.neural.stage import NeuralStage
        from gemel.neural.targets import Context
        from gemel.neural.targets.media_context import MediaContext
        from gemel.neural.targets.target import MultiTargetLearner
        from gemel.neural.targets.text_context import TextContext

        share, parts = (settings, 1) if kernel else split_batches(settings, ranks)
        with on_threads(threads):
            start = build_network(model, settings, seed)
            if isinstance(corpus, MediaCorpus):
                context: Context = MediaContext(start, corpus, share)
            else:
                context = TextContext(
                    start, kernel.rows if kernel else TableParameters(table) if table else None, corpus, share
                )
            context.teacher = teacher
            with seeded(seed):
                learner = MultiTargetLearner(context, own_targets)
            device = as_device("cpu" if kernel else config.device)
            if device.type != "cpu":
                config.listener(Progress(f"This stage trains on the device {device}."))
            stage = NeuralStage(learner, settings.settings, seed, pool, device, ranks, parts)
            yield _Alternating(kernel, stage) if kernel else stage


class _TableUnderLayers:
    """The kernel trains the table of an earlier model, whose layers wait for their own stage."""

    def __init__(self, kernel: TrainingStage, layered: Any) -> None:
        self._kernel, self._layered = kernel, layered
        self.enough_steps, self.parameters, self.discarded = kernel.enough_steps, kernel.parameters, 0
        self.stride, self.state, self.restore = kernel.stride, kernel.state, kernel.restore

    def step(self, number: int, progress: float) -> dict[str, float]:
        losses = self._kernel.step(number, progress)
        self.stride = self._kernel.stride
        return losses

    def encoder(self) -> Encoder:
        return cast(Encoder, replace(self._layered, table=self._kernel.encoder()))


class _Alternating:
    """`words` stays in the kernel beside PyTorch's targets: they take turns on the same rows."""

    def __init__(self, kernel: TrainingStage, neural: TrainingStage) -> None:
        self._kernel, self._neural = kernel, neural
        self.enough_steps, self.discarded = kernel.enough_steps, neural.discarded
        self.parameters, self.stride, self.encoder = neural.parameters, neural.stride, neural.encoder

    def step(self, number: int, progress: float) -> dict[str, float]:
        return self._kernel.step(number, progress) | self._neural.step(number, progress)

    def state(self) -> dict[str, NDArray[Any]]:
        return self._kernel.state() | self._neural.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._kernel.restore(state)
        self._neural.restore(state)
