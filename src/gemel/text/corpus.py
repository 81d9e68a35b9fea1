"""The corpus: text tokenised once, streaming, into memory-mapped ids with their boundaries and groups."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gemel.errors import GemelError
from gemel.recipes.settings import Preparation
from gemel.text.document_frequency import DocumentFrequency
from gemel.text.shards import (
    BATCH_CHARACTERS,
    BATCH_CHUNKS,
    Shard,
    count_words,
    split_sentences,
    write_shards,
)
from gemel.text.tokeniser import (
    MIN_DOCUMENTS,
    Tokens,
    batches,
    blank_tokeniser,
    spell_words,
    tokenise_whole,
    word_pattern,
)
from gemel.text.vocabulary import learn_vocabulary

KEPT_WORDS = 100_000  # a model keeps the counts of this many words at most
NO_TEXT = "There is no text to learn from; give files or texts that hold words."

_REMEDIES = {
    "sets": "give sets, or name their column with --set",
    "labels": "give a label column, or a folder a class",
}


@dataclass(frozen=True)
class Corpus:
    """Token ids end to end, unknown words left out. `documents` and `sentences` are offsets into them."""

    tokeniser: Tokenizer
    ids: NDArray[np.int32]
    documents: NDArray[np.int64]
    sentences: NDArray[np.int64] | None
    counts: NDArray[np.int64]  # (vocabulary,)
    words: dict[str, int]  # the frequent words, most frequent first
    fingerprint: str
    # (documents,): the number of each one's set and label, -1 for none
    sets: NDArray[np.int64] | None = None
    labels: NDArray[np.int64] | None = None
    passages: Sequence[str] = ()  # a sample, for a teacher to read

    def save(self, folder: Path) -> dict[str, Any]:
        """Complete the `folder` in which it was prepared. Return the rest of what `open` needs."""
        arrays = {"counts": self.counts, "sets": self.sets, "labels": self.labels}
        for name, numbers in arrays.items():
            if numbers is not None:
                (folder / name).write_bytes(numbers.data)
        return {
            "tokeniser": self.tokeniser.to_str(),
            "words": self.words,
            "fingerprint": self.fingerprint,
            "sentences": self.sentences is not None,
            "passages": self.passages,
        }

    @staticmethod
    def open(folder: Path, facts: dict[str, Any]) -> Corpus:
        sets, labels = (
            _memory_map(path, np.int64) if path.exists() else None
            for path in (folder / "sets", folder / "labels")
        )
        return Corpus(
            Tokenizer.from_str(facts["tokeniser"]),
            _memory_map(folder / "ids", np.int32),
            _memory_map(folder / "documents", np.int64),
            _memory_map(folder / "pieces", np.int64) if facts["sentences"] else None,
            np.fromfile(folder / "counts", np.int64),
            facts["words"],
            facts["fingerprint"],
            sets,
            labels,
            facts["passages"],
        )


def prepare(
    texts: Iterable[str],
    folder: Path,
    settings: Preparation,
    *,
    sentences: bool = False,
    earlier: Tokenizer | None = None,
    sets: Callable[[], NDArray[np.int64] | None] = lambda: None,
    min_documents: int = MIN_DOCUMENTS,
) -> Corpus:
    """Read `texts` once, learn a tokeniser or extend an `earlier` one, and leave the ids in `folder`.

    Every word and token that is learned stands in `min_documents` different texts, of as many sets.
    `sets` is called once the texts are read, and gives the number of each one's set, -1 for none.
    """
    start = earlier or blank_tokeniser(lowercase=settings.lowercase, punctuation=settings.punctuation)
    pattern, prunes = word_pattern(settings.punctuation), min_documents > 1
    files = write_shards(texts, folder, start, pattern, paragraphs=prunes, sentences=sentences)
    if not (counts := count_words(files)):
        raise GemelError(NO_TEXT)
    frequency = DocumentFrequency.count(files, list(counts), min_documents, sets()) if prunes else None
    tokeniser, words = learn_vocabulary(start, counts, frequency, settings)
    writer = _Writer(folder, tokeniser)
    for path in files:
        shard = Shard.load(path)
        writer.add(shard.pieces.expand(spell_words(tokeniser, shard.words)), shard.documents)
        path.unlink()
    if not writer.counts.any():
        spread = f", in {min_documents} different texts or sets" if prunes else ""
        lower = ", or lower the bar with --option min_count=1" if settings.min_count > min_documents else ""
        raise GemelError(
            f"No {'listed ' if settings.only_words else ''}word occurs {settings.min_count} times or more"
            f"{spread}; give more text{lower}."
        )
    return writer.finish(dict(islice(words.items(), KEPT_WORDS)), sentences=sentences)


def prepare_with(tokeniser: Tokenizer, texts: Iterable[str], folder: Path) -> Corpus:
    """As `prepare`, with a published tokeniser, which is neither changed nor taken apart."""
    writer = _Writer(folder, tokeniser)
    for documents in batches(texts, BATCH_CHARACTERS, BATCH_CHUNKS):
        split = [split_sentences(text) for text in documents]
        tokens = tokenise_whole(tokeniser, [sentence for sentences in split for sentence in sentences])
        writer.add(tokens, np.cumsum([0, *map(len, split)]))
    if not writer.counts.any():
        raise GemelError(NO_TEXT)
    return writer.finish({}, sentences=True)


class _Writer:
    """Appends tokenised documents to the corpus's files, counting the tokens and digesting it all."""

    def __init__(self, folder: Path, tokeniser: Tokenizer) -> None:
        self._folder, self._tokeniser = folder, tokeniser
        self._digest = hashlib.sha256(tokeniser.to_str().encode())
        self.counts = np.zeros(tokeniser.get_vocab_size(), np.int64)
        for name in ("pieces", "documents"):
            self._append(name, np.zeros(1, np.int64))

    def add(self, pieces: Tokens, documents: NDArray[np.int64]) -> None:
        offsets = pieces.offsets + self.counts.sum()
        self._append("ids", pieces.ids)
        self._append("pieces", offsets[1:])
        self._append("documents", offsets[documents[1:]])
        self.counts += np.bincount(pieces.ids, minlength=len(self.counts))

    def finish(self, words: dict[str, int], *, sentences: bool) -> Corpus:
        return Corpus(
            self._tokeniser,
            _memory_map(self._folder / "ids", np.int32),
            _memory_map(self._folder / "documents", np.int64),
            _memory_map(self._folder / "pieces", np.int64) if sentences else None,
            self.counts,
            words,
            self._digest.hexdigest(),
        )

    def _append(self, name: str, numbers: NDArray[Any]) -> None:
        self._digest.update(numbers.data)
        with (self._folder / name).open("ab") as file:
            file.write(numbers.data)


def _memory_map(path: Path, dtype: type[np.generic]) -> NDArray[Any]:
    return np.asarray(np.memmap(path, dtype, mode="r"))


@dataclass(frozen=True)
class Groups:
    """The items that share a set or a label, two or more each: `members[offsets[i]:offsets[i + 1]]`."""

    members: NDArray[np.int64]
    offsets: NDArray[np.int64]

    @staticmethod
    def from_ids(numbers: NDArray[np.int64] | None, target: str) -> Groups:
        """Gather the items by their group's number, -1 for none. An error names the `target`."""
        numbers = np.empty(0, np.int64) if numbers is None else numbers
        sizes = np.bincount(numbers + 1, minlength=1)
        sizes[0], sizes[sizes < 2] = 0, 0
        if np.count_nonzero(sizes) < 2:
            raise GemelError(
                f"The {target} target needs two {target} or more with two items each; {_REMEDIES[target]}."
            )
        order = np.argsort(numbers, kind="stable")
        return Groups(order[sizes[numbers[order] + 1] > 0], np.cumsum([0, *sizes[sizes > 0]]))

    def draw(self, rng: np.random.Generator, pairs: int, items: int) -> tuple[NDArray[np.int64], ...]:
        """Return each pair's group, (pairs,), and its members, (2, pairs, items), none on both sides."""
        groups = rng.integers(len(self.offsets) - 1, size=pairs)
        first, count = self.offsets[groups, None], np.diff(self.offsets)[groups, None]
        within = rng.integers(count // 2, size=(2, pairs, items))
        within[1] += count // 2
        return groups, self.members[first + (rng.integers(count) + within) % count]
