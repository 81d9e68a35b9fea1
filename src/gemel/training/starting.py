"""What training starts from: a prepared corpus, and the model before its first step."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

from gemel.distributed import Ranks
from gemel.history import History
from gemel.model import Model
from gemel.recipes import Recipe
from gemel.table import starting
from gemel.text.corpus import KEPT_WORDS, Corpus
from gemel.training.engines import Engines


@dataclass(frozen=True)
class Prepared:
    model: Model  # before the first step; its history tells of the corpus
    read: str  # the corpus, for people to read
    reused: bool  # it came from the cache
    engines: Callable[[str, Ranks], Engines]  # for a device


def published_start(recipe: Recipe, earlier: Model | None, seed: int) -> Model | None:
    """The published model that the recipe trains, whose tokeniser the corpus needs; else `earlier`."""
    if earlier or not recipe.stages[0].published:
        return earlier
    from gemel.neural.text.encoder import TextEncoder

    return Model(TextEncoder.downloaded(recipe.stages[0], seed), {})


def first_model(corpus: Corpus, recipe: Recipe, earlier: Model | None, history: History) -> Model:
    """The model before the first step."""
    if earlier and not earlier.table:
        return Model(earlier.encoder, {}, recipe, history)
    settings = (corpus.tokeniser, corpus.counts, recipe.table, recipe.similarity, history.seed)
    if not (earlier and earlier.table):
        return Model(starting.untrained(*settings), corpus.words, recipe, history)
    words = dict((Counter(earlier.words) + Counter(corpus.words)).most_common(KEPT_WORDS))
    table = starting.continued(earlier.table, *settings)
    if earlier.table is earlier.encoder:
        return Model(table, words, recipe, history)
    return Model(
        cast(Any, earlier.encoder).reshaped(recipe.stages[-1], table, history.seed), words, recipe, history
    )


def untrained_model(start: Model, recipe: Recipe) -> Model:
    """`start` with the layers that the recipe would have trained."""
    last = recipe.stages[-1]
    if last.gives_table or start.table is not start.encoder or not start.table:
        return start
    from gemel.neural.text.encoder import TextEncoder

    return replace(start, encoder=TextEncoder.over(start.table, last, start.history.seed))
