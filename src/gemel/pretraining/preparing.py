"""From the user's texts to a corpus and the table that training starts from."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gemel.errors import GemelError
from gemel.history import History
from gemel.model import Model
from gemel.pretraining.progress import Listener, Progress
from gemel.recipes import Recipe
from gemel.table import starting
from gemel.text.batches import batches
from gemel.text.boilerplate import Boilerplate
from gemel.text.corpus import KEPT_WORDS, Corpus, Tokenising, prepare

# Boilerplate is learned from the first texts.
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 2000, 20_000_000


def check_continuable(recipe: Recipe, earlier: Model) -> None:
    """Refuse a recipe whose table or tokeniser is not of the earlier model's kind."""
    if earlier.recipe is None or earlier.encoder.settings.bits:
        raise GemelError("Imported vectors and bits cannot be trained further; start from a model of floats.")
    fixed = {
        "table": ("width", "activation", "ngrams"),
        "preparation": ("tokeniser", "lowercase", "punctuation"),
    }
    for part, names in fixed.items():
        for name in names:
            had, wanted = (getattr(getattr(each, part), name) for each in (earlier.recipe, recipe))
            if had != wanted:
                raise GemelError(f"The model to start from has {name} {had}, not {wanted}; keep its {name}.")


def prepare_corpus(
    texts: Iterator[str], folder: Path, recipe: Recipe, earlier: Model | None, listener: Listener
) -> Corpus:
    settings = recipe.preparation
    if settings.boilerplate:
        sample = next(batches(texts, SAMPLE_CHARACTERS, SAMPLE_TEXTS), [])
        texts = chain(sample, texts)
        if boilerplate := Boilerplate.learn(sample):
            listener(Progress("Leaving out the markup, quoted replies or signatures that many texts have."))
            texts = map(boilerplate.strip, texts)
    tokenising = Tokenising(
        settings.tokeniser == "subwords",
        settings.vocabulary,
        settings.min_count,
        settings.lowercase,
        settings.punctuation,
        settings.only_words,
    )
    sentences = any(
        stage.targets.words and stage.targets.words.context == "sentence" for stage in recipe.stages
    )
    return prepare(
        texts, folder, tokenising, sentences=sentences, earlier=earlier.encoder.tokeniser if earlier else None
    )


def first_model(corpus: Corpus, recipe: Recipe, earlier: Model | None, history: History) -> Model:
    """The model before the first step."""
    table = (corpus.tokeniser, corpus.counts, recipe.table, recipe.similarity, history.seed)
    if earlier is None:
        return Model(starting.untrained(*table), corpus.words, recipe, history)
    words = Counter(earlier.words) + Counter(corpus.words)
    return Model(
        starting.continued(earlier.encoder, *table), dict(words.most_common(KEPT_WORDS)), recipe, history
    )
