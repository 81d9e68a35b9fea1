"""Which words and tokens stand in several different documents, so that a saved vocabulary may show them.

Copies of a text are one document, and so are all the texts of a set. Where a few long texts make up the
corpus, each of their paragraphs is one.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gemel.text.shards import Shard
from gemel.text.tokeniser import Tokens

# Paragraphs count if so few texts, each of a page or more, hold this share of the words.
FEW_TEXTS, PAGE_WORDS, MOST_OF_THE_CORPUS = 8, 500, 0.9
BLOCK = 200_000  # words tallied at once; most of a block are known to be frequent from the blocks before

Keys = NDArray[np.uint64]  # of documents; zero is none


@dataclass(frozen=True, eq=False)
class DocumentFrequency:
    """For each word, the keys of up to `limit` different texts and sets that hold it.

    Keys are kept in place of counts because a token stands in the union of its words' documents.
    """

    texts: Keys  # (limit, words)
    sets: Keys | None  # likewise; a text in no set is a set of its own

    @staticmethod
    def count(
        files: Sequence[Path], words: Sequence[str], limit: int, sets: NDArray[np.int64] | None
    ) -> DocumentFrequency:
        """Tally `words` in the shards' `files`. `sets` has the number of each text's set, -1 for none."""
        known, shape = pa.array(words, pa.large_string()), (limit, len(words) + 1)
        by_text, by_set = np.zeros(shape, np.uint64), None if sets is None else np.zeros(shape, np.uint64)
        hashes = np.random.default_rng(0).integers(2**64, size=shape[1], dtype=np.uint64)
        first, long_from = 0, _find_long_length(map(Shard.load, files))
        for shard in map(Shard.load, files):
            numbers = pc.index_in(pa.array(shard.words, pa.large_string()), known).fill_null(len(words))
            ids, texts = numbers.to_numpy()[shard.pieces.ids], shard.pieces.offsets[shard.documents]
            offsets = _cut_documents(shard, long_from)
            keys = np.add.reduceat(hashes[ids], offsets[:-1]) | np.uint64(1)  # odd, and the same for copies
            _record(by_text, ids, offsets, keys)
            if sets is not None and by_set is not None:
                owners = sets[first + np.searchsorted(texts, offsets[:-1], "right") - 1]
                even = (2 * owners + 2).astype(np.uint64)
                _record(by_set, ids, offsets, np.where(owners < 0, keys, even))
            first += len(texts) - 1
        return DocumentFrequency(by_text[:, :-1], None if by_set is None else by_set[:, :-1])

    @property
    def limit(self) -> int:
        return len(self.texts)

    @property
    def is_frequent(self) -> NDArray[np.bool_]:
        """(words,): whether each stands in `limit` different texts, of as many sets."""
        enough: NDArray[np.bool_] = self.texts[-1] != 0
        return enough if self.sets is None else enough & (self.sets[-1] != 0)

    def pass_to_parts(self, parts: Tokens, size: int) -> DocumentFrequency:
        """Return the frequency of `size` tokens, where row `i` of `parts` lists those within word `i`."""

        def inherit(keys: Keys) -> Keys:
            found = np.zeros((len(keys), size), np.uint64)
            for row in keys:
                held = np.flatnonzero(row)
                within = Tokens(held.astype(np.int32), np.arange(len(held) + 1)).expand(parts)
                _record(found, within.ids, within.offsets, row[held])
            return found

        return DocumentFrequency(inherit(self.texts), None if self.sets is None else inherit(self.sets))


def _find_long_length(shards: Iterable[Shard]) -> float:
    """Return the length from which a text counts by paragraph: infinite unless a few make up the corpus."""
    total, longest = 0, list[int]()
    for shard in shards:
        lengths = np.diff(shard.pieces.offsets[shard.documents])
        total += int(lengths.sum())
        longest = heapq.nlargest(FEW_TEXTS, [*longest, *lengths[lengths >= PAGE_WORDS].tolist()])
    return longest[-1] if sum(longest) > MOST_OF_THE_CORPUS * total else np.inf


def _cut_documents(shard: Shard, long_from: float) -> NDArray[np.int64]:
    """Return where each text starts, or each paragraph of a long one, then the end. None is empty."""
    texts, paragraphs = shard.pieces.offsets[shard.documents], shard.pieces.offsets[shard.paragraphs]
    cuts = [texts]
    for text in np.flatnonzero(np.diff(texts) >= long_from):
        own = paragraphs[(paragraphs >= texts[text]) & (paragraphs <= texts[text + 1])]
        # A file without blank lines would be one paragraph, so none runs on beyond a page.
        running_on = np.flatnonzero(np.diff(own) > PAGE_WORDS)
        cuts += [own, *(np.arange(own[each], own[each + 1], PAGE_WORDS) for each in running_on)]
    return np.unique(np.concatenate(cuts))


def _record(found: Keys, ids: NDArray[np.int32], offsets: NDArray[np.int64], keys: Keys) -> None:
    """Add to the column of each of `ids` its document's key, if that is new and the column has room."""
    for start in range(0, len(ids), BLOCK):
        places = start + np.flatnonzero(found[-1][ids[start : start + BLOCK]] == 0)
        words, documents = ids[places], keys[np.searchsorted(offsets, places, "right") - 1]
        for row in found:
            free = row[words] == 0
            row[words[free]] = documents[free]  # whichever of a word's documents is written last
            other = row[words] != documents
            words, documents = words[other], documents[other]
