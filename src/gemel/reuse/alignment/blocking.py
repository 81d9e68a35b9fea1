"""Blocking: only blocks of words that share a rare n-gram, or have near vectors, are aligned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.alignment.kernel import WINDOW
from gemel.reuse.alignment.language_model import Ngrams
from gemel.reuse.ivf import IvfIndex
from gemel.reuse.tokens import Indices, Ints, TokenisedBooks
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

BLOCK_WORDS = 8
BLOCKS_AT_ONCE = 20_000
# The rarest shared phrases are followed up until there are so many pairs for each target word, or in all.
PAIRS_PER_WORD, MIN_PAIRS = 4, 6_000_000
MAX_SOURCE_COUNT = 200  # what the sources say more often than this points to no passage
VECTOR_PAIRS = 2  # for each block


@dataclass(frozen=True, eq=False)
class Blocks:
    """The runs, cut into blocks of a few words. Block `b` reaches from `edges[b]` up to `edges[b + 1]`."""

    edges: Indices
    of_word: Ints
    sources: int  # so many blocks are the sources'

    @staticmethod
    def from_words(words: TokenisedBooks) -> Blocks:
        """A run that fits into a window is one block."""
        steps = np.where(np.diff(words.run_edges) > WINDOW, BLOCK_WORDS, WINDOW)[words.runs]
        opens = (np.arange(len(words)) - words.run_edges[words.runs]) % steps == 0
        edges = np.flatnonzero(np.append(opens, True))
        return Blocks(edges, np.cumsum(opens, dtype=np.int32) - 1, int(opens[: words.source_words].sum()))

    def __len__(self) -> int:
        return len(self.edges) - 1


@dataclass(frozen=True, eq=False)
class BlockPairs:
    """Pairs of blocks, in the order of the targets."""

    sources: Ints
    targets: Ints

    def __getitem__(self, chosen: NDArray[np.bool_] | Indices) -> BlockPairs:
        return BlockPairs(self.sources[chosen], self.targets[chosen])


class BlockIndex:
    """An inverted index of the sources' rare n-grams, and an IVF index of their blocks' vectors."""

    def __init__(
        self, words: TokenisedBooks, blocks: Blocks, kinds: Sequence[Ngrams], vectors: Floats | None
    ) -> None:
        self._words, self._blocks, self._vectors = words, blocks, vectors
        shared = [_index_shared(words, blocks, kind) for kind in kinds]
        postings = sparse.hstack(shared, format="csc")  # (blocks, phrases)
        in_sources = postings[: blocks.sources]
        places = np.diff(in_sources.indptr)
        pairs = np.cumsum(np.bincount(places, places * (np.diff(postings.indptr) - places)))
        affordable = max(MIN_PAIRS, PAIRS_PER_WORD * words.target_words)
        rare = places < max(2, np.searchsorted(pairs, affordable))
        self._postings, self._in_sources = postings[:, rare].tocsr(), in_sources[:, rare].T
        self._ivf = None if vectors is None else IvfIndex(self._block_vectors(0, blocks.sources, vectors))

    def batches(self) -> Iterator[range]:
        """Yield ranges of target blocks."""
        every = range(self._blocks.sources, len(self._blocks))
        return (every[start : start + BLOCKS_AT_ONCE] for start in range(0, len(every), BLOCKS_AT_ONCE))

    def search(self, batch: range) -> BlockPairs:
        """Return the target blocks of `batch`, each paired with the source blocks that it may quote."""
        pairs = self._postings[batch.start : batch.stop] @ self._in_sources
        if self._ivf and self._vectors is not None:
            vectors = self._block_vectors(batch.start, batch.stop, self._vectors)
            queries, rows, cosines = self._ivf.search(vectors, VECTOR_PAIRS)
            pairs = pairs + sparse.csr_array((cosines > 0, (queries, rows)), pairs.shape)
        targets = np.repeat(np.arange(batch.start, batch.stop, dtype=np.int32), np.diff(pairs.indptr))
        found = BlockPairs(pairs.indices.astype(np.int32), targets)
        edges = self._blocks.edges
        return found[self._words.in_different_texts(edges[found.sources], edges[found.targets])]

    def _block_vectors(self, start: int, stop: int, vectors: Floats) -> Floats:
        edges = self._blocks.edges[start : stop + 1]
        stems = self._words.stems[edges[0] : edges[-1]]
        weights = np.where(self._words.is_common[stems], np.float32(0.2), np.float32(1))
        bags = sparse.csr_array((weights, stems, edges - edges[0]), (stop - start, len(vectors)))
        return np.asarray(l2_normalise(bags @ vectors))


def _index_shared(words: TokenisedBooks, blocks: Blocks, ngrams: Ngrams) -> sparse.csc_array:
    """Return which blocks hold the n-grams that both sides have, shape (blocks, n-grams)."""
    of_source = ngrams.firsts < words.source_words
    counts = np.bincount(ngrams.numbers)
    places = np.bincount(ngrams.numbers[of_source], minlength=len(counts))
    wanted = (places > 0) & (places < counts) & (places <= MAX_SOURCE_COUNT)
    kept = wanted[ngrams.numbers]
    rows, columns = blocks.of_word[ngrams.firsts[kept]], (np.cumsum(wanted) - 1)[ngrams.numbers[kept]]
    return sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), (len(blocks), int(wanted.sum())))
