"""The model before the first step: random, downloaded, or an earlier one fitted to the new corpus."""

from collections import Counter
from typing import Any, cast

from gemel.media import MediaCorpus
from gemel.model import Model
from gemel.recipes import Recipe
from gemel.recipes.stages import Stage, Views
from gemel.table.encoder import TableEncoder
from gemel.text.corpus import KEPT_WORDS, Corpus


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


def build_network(model: Model, stage: Stage, seed: int) -> Any:
    """Return a new PyTorch encoder of the stage's architecture, with the model's weights where they fit."""
    from gemel.neural.text.encoder import TextEncoder
    from gemel.neural.vision.encoder import VisionEncoder

    old = model.encoder
    if isinstance(old, VisionEncoder):
        return old.adapt(stage, old.inputs, stage.views or Views(), seed)
    if isinstance(old, TextEncoder):
        return old.adapt(stage, old.table, seed)
    return TextEncoder.from_table(cast(TableEncoder, old), stage, seed)
