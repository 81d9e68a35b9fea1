"""From the user's texts to a corpus, which is prepared once for the same files and settings."""

import hashlib
import os
import time
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gemel.data import Document, Reading, read_documents
from gemel.data.files import STANDARD_INPUT, existing, files_in, is_folder
from gemel.data.table import peek
from gemel.errors import GemelError
from gemel.model import Model
from gemel.progress import Listener, Progress, clock_time
from gemel.recipes import Recipe
from gemel.storage.cache import cache_key, cached_folder
from gemel.text.batches import batches
from gemel.text.boilerplate import Boilerplate
from gemel.text.corpus import Corpus, Tokenising, prepare, prepare_with
from gemel.text.groups import Groups
from gemel.training.config import RunConfig

# Boilerplate is learned from the first texts.
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 2000, 20_000_000


@dataclass(frozen=True)
class TextData:
    documents: Iterable[Document]
    usual_recipe: str
    paths: list[Path]  # none unless all the data lies in files
    reading: Reading
    notices: list[str]  # that reading has given so far

    @staticmethod
    def of(data: Any, reading: Reading, *, labels: bool) -> "TextData":
        notices: list[str] = []

        def notify(message: str) -> None:
            notices.append(message)
            reading.notify(message)

        head, documents = peek(read_documents(data, replace(reading, notify=notify), labels=labels), 1)
        if head and head[0].set is not None:
            head, documents = peek(documents, SAMPLE_TEXTS)
        sizes = Counter(document.set for document in head if document.set is not None)
        recipe = "authors" if sum(size > 1 for size in sizes.values()) > 1 else "fast"
        return TextData(documents, recipe, _paths_of(data), reading, notices)

    @contextmanager
    def prepared(self, recipe: Recipe, earlier: Model | None, config: RunConfig) -> Iterator[Corpus]:
        listener = config.listener
        started = time.perf_counter()

        def fill(folder: Path) -> dict[str, Any]:
            corpus = prepare_corpus(self.documents, folder, recipe, earlier, listener, config.min_documents)
            return {**corpus.saved(folder), "notices": self.notices}

        with cached_folder(self._key(recipe, earlier, config.min_documents), fill) as entry:
            for notice in entry.facts["notices"][len(self.notices) :]:
                self.reading.notify(notice)
            corpus = _checked(Corpus.opened(entry.folder, entry.facts), recipe)
            how = "from the cache" if entry.reused else f"in {clock_time(time.perf_counter() - started)}"
            listener(
                Progress(f"Prepared {len(corpus.documents) - 1:,} texts, {len(corpus.ids):,} tokens, {how}.")
            )
            yield corpus

    def _key(self, recipe: Recipe, earlier: Model | None, min_documents: int) -> str | None:
        if not self.paths or STANDARD_INPUT in self.paths:
            return None
        files = chain.from_iterable(files_in(path) if is_folder(path) else [path] for path in self.paths)
        settings = (
            self.paths,
            vars(self.reading) | {"notify": None},
            recipe.preparation,
            min_documents,
            recipe.needs_labels,
            any(stage.needs_sentences for stage in recipe.stages),
            earlier and (earlier.table or cast(Any, earlier.encoder)).tokeniser.to_str(),
        )
        return cache_key(files, settings)


def _paths_of(data: Any) -> list[Path]:
    if isinstance(data, str | os.PathLike):
        return existing([data])
    are_paths = isinstance(data, list | tuple) and all(isinstance(each, os.PathLike) for each in data)
    return existing(data) if are_paths else []


def prepare_corpus(
    documents: Iterable[Document],
    folder: Path,
    recipe: Recipe,
    earlier: Model | None,
    listener: Listener,
    min_documents: int,
) -> Corpus:
    sets, labels = _Numbering(), _Numbering()

    def texts() -> Iterator[str]:
        for document in documents:
            sets.add(document.set)
            labels.add(document.label)
            yield document.text

    corpus = _tokenised(texts(), sets, folder, recipe, earlier, listener, min_documents)
    return replace(corpus, sets=sets.numbers(), labels=labels.numbers())


def _checked(corpus: Corpus, recipe: Recipe) -> Corpus:
    """Now, rather than after the stages before the one that fails. The groups in use join the fingerprint."""
    fewest = max(stage.sentences_a_text for stage in recipe.stages)
    if fewest > 1 and corpus.sentences is not None:
        counts = np.diff(np.searchsorted(np.unique(corpus.sentences), corpus.documents))
        if counts.max() < fewest:
            raise GemelError(
                f"This recipe pairs sentences, but no text has {fewest} of them; give longer texts "
                "(--document says what one text is), or a recipe whose positives are spans."
            )
    used = {name for stage in recipe.stages for name in stage.targets.named()} & {"sets", "labels"}
    for name in sorted(used):
        members = Groups.of(getattr(corpus, name), name)
        digest = hashlib.sha256(
            corpus.fingerprint.encode() + members.members.tobytes() + members.offsets.tobytes()
        )
        corpus = replace(corpus, fingerprint=digest.hexdigest())
    return corpus


class _Numbering:
    """Each document's name as a number, -1 for none. Documents without any take no memory."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._numbers, self._count = array("q"), 0

    def add(self, name: str | None) -> None:
        if name is not None:
            self._catch_up()
            self._numbers.append(self._known.setdefault(name, len(self._known)))
        self._count += 1

    def numbers(self) -> NDArray[np.int64] | None:
        if not self._known:
            return None
        self._catch_up()
        return np.frombuffer(self._numbers, np.int64)

    def _catch_up(self) -> None:
        self._numbers.extend(repeat(-1, self._count - len(self._numbers)))


def _tokenised(
    texts: Iterator[str],
    sets: _Numbering,
    folder: Path,
    recipe: Recipe,
    earlier: Model | None,
    listener: Listener,
    min_documents: int,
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
        min_documents,
    )
    sentences = any(stage.needs_sentences for stage in recipe.stages)
    tokeniser = earlier.table.tokeniser if earlier and earlier.table else None
    return prepare(texts, folder, tokenising, sentences=sentences, earlier=tokeniser, sets=sets.numbers)
