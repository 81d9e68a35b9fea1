"""From the user's texts to a corpus and the table that training starts from."""

import hashlib
import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gemel.errors import GemelError
from gemel.history import History
from gemel.model import Model
from gemel.pretraining import health
from gemel.pretraining.allowance import default_budget
from gemel.pretraining.engines import Engines, TextEngines
from gemel.pretraining.progress import Listener, Progress
from gemel.read import Document, Reading, read_documents
from gemel.read.table import peek
from gemel.recipes import Recipe
from gemel.table import starting
from gemel.text.batches import batches
from gemel.text.boilerplate import Boilerplate
from gemel.text.corpus import KEPT_WORDS, Corpus, Tokenising, prepare, prepare_with
from gemel.text.groups import Groups

# Boilerplate is learned from the first texts.
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 2000, 20_000_000


@dataclass(frozen=True)
class Prepared:
    model: Model  # before the first step; its history tells of the corpus
    read: str  # the corpus, for people to read
    engines: Callable[[str], Engines]  # for a device


@dataclass(frozen=True)
class TextData:
    documents: Iterable[Document]
    usual_recipe: str

    @staticmethod
    def of(data: Any, reading: Reading, *, labels: bool) -> "TextData":
        head, documents = peek(read_documents(data, reading, labels=labels), 1)
        if head and head[0].set is not None:
            head, documents = peek(documents, SAMPLE_TEXTS)
        sizes = Counter(document.set for document in head if document.set is not None)
        return TextData(documents, "authors" if sum(size > 1 for size in sizes.values()) > 1 else "fast")

    def prepare(
        self, folder: Path, recipe: Recipe, earlier: Model | None, history: History, listener: Listener
    ) -> Prepared:
        earlier = published_start(recipe, earlier, history.seed)
        started = time.perf_counter()
        corpus = prepare_corpus(self.documents, folder, recipe, earlier, listener)
        history = history.model_copy(
            update={
                "documents": len(corpus.documents) - 1,
                "tokens": len(corpus.ids),
                "fingerprint": corpus.fingerprint,
                "budget": (history.budget or default_budget(len(corpus.ids)))
                if history.steps is None
                else None,
                "preparation_seconds": time.perf_counter() - started,
                "notes": tuple(health.corpus_warnings(corpus)),
            }
        )
        return Prepared(
            first_model(corpus, recipe, earlier, history),
            f"{history.documents:,} texts, {history.tokens:,} tokens",
            partial(TextEngines, corpus, history.threads),
        )


def published_start(recipe: Recipe, earlier: Model | None, seed: int) -> Model | None:
    """The published model that the recipe trains, whose tokeniser the corpus needs; else `earlier`."""
    if earlier or not recipe.stages[0].published:
        return earlier
    from gemel.neural.encoder import NeuralEncoder

    return Model(NeuralEncoder.downloaded(recipe.stages[0], seed), {})


def prepare_corpus(
    documents: Iterable[Document], folder: Path, recipe: Recipe, earlier: Model | None, listener: Listener
) -> Corpus:
    sets, labels = _Numbering(), _Numbering()

    def texts() -> Iterator[str]:
        for document in documents:
            sets.add(document.set)
            labels.add(document.label)
            yield document.text

    corpus = _tokenised(texts(), folder, recipe, earlier, listener)
    _check_sentences(corpus, recipe)
    corpus = replace(corpus, sets=sets.numbers(), labels=labels.numbers())
    used = {name for stage in recipe.stages for name in stage.targets.named()} & {"sets", "labels"}
    for name in sorted(used):
        members = Groups.of(getattr(corpus, name), name)
        digest = hashlib.sha256(
            corpus.fingerprint.encode() + members.members.tobytes() + members.offsets.tobytes()
        )
        corpus = replace(corpus, fingerprint=digest.hexdigest())
    return corpus


def _check_sentences(corpus: Corpus, recipe: Recipe) -> None:
    """Now, rather than after the stages before the one that needs them."""
    fewest = max(stage.sentences_a_text for stage in recipe.stages)
    if fewest > 1 and corpus.sentences is not None:
        counts = np.diff(np.searchsorted(np.unique(corpus.sentences), corpus.documents))
        if counts.max() < fewest:
            raise GemelError(
                f"This recipe pairs sentences, but no text has {fewest} of them; give longer texts "
                "(--document says what one text is), or a recipe whose positives are spans."
            )


class _Numbering:
    def __init__(self) -> None:
        self._known: dict[str | None, int] = {None: -1}
        self._numbers = array("q")

    def add(self, name: str | None) -> None:
        self._numbers.append(self._known.setdefault(name, len(self._known) - 1))

    def numbers(self) -> NDArray[np.int64] | None:
        return np.array(self._numbers, np.int64) if len(self._known) > 1 else None


def _tokenised(
    texts: Iterator[str], folder: Path, recipe: Recipe, earlier: Model | None, listener: Listener
) -> Corpus:
    settings = recipe.preparation
    if settings.boilerplate:
        sample = next(batches(texts, SAMPLE_CHARACTERS, SAMPLE_TEXTS), [])
        texts = chain(sample, texts)
        if boilerplate := Boilerplate.learn(sample):
            listener(Progress("Leaving out the markup, quoted replies or signatures that many texts have."))
            texts = map(boilerplate.strip, texts)
    if earlier and not earlier.table:
        return prepare_with(cast(Any, earlier.encoder).tokeniser, texts, folder)
    tokenising = Tokenising(
        settings.tokeniser == "subwords",
        settings.vocabulary,
        settings.min_count,
        settings.lowercase,
        settings.punctuation,
        settings.only_words,
    )
    sentences = any(stage.needs_sentences for stage in recipe.stages)
    tokeniser = earlier.table.tokeniser if earlier and earlier.table else None
    return prepare(texts, folder, tokenising, sentences=sentences, earlier=tokeniser)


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
    from gemel.neural.encoder import NeuralEncoder

    return replace(start, encoder=NeuralEncoder.over(start.table, last, start.history.seed))
