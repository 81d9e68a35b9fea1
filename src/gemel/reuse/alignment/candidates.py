"""Which blocks of words are worth aligning: those that share something rare, or have near vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.alignment.kernel import WINDOW
from gemel.reuse.alignment.phrases import Phrases
from gemel.reuse.cells import Cells
from gemel.reuse.words.concordance import Concordance, Ints, Places
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import normalised

BLOCK_WORDS = 8
BLOCKS_AT_ONCE = 20_000
# The rarest shared phrases are followed up until there are so many pairs for each target word, or in all.
PAIRS_A_WORD, FEWEST_PAIRS = 4, 6_000_000
MOST_PLACES = 200  # what the sources say more often than this points to no passage
VECTOR_PAIRS = 2  # for each block


@dataclass(frozen=True, eq=False)
class Blocks:
    """The runs, cut into blocks of a few words. Block `b` reaches from `edges[b]` up to `edges[b + 1]`."""

    edges: Places
    of_word: Ints
    sources: int  # so many blocks are the sources'

    @staticmethod
    def of(words: Concordance) -> Blocks:
        """A run that fits into a window is one block."""
        steps = np.where(np.diff(words.run_edges) > WINDOW, BLOCK_WORDS, WINDOW)[words.runs]
        opens = (np.arange(len(words)) - words.run_edges[words.runs]) % steps == 0
        edges = np.flatnonzero(np.append(opens, True))
        return Blocks(edges, np.cumsum(opens, dtype=np.int32) - 1, int(opens[: words.source_words].sum()))

    def __len__(self) -> int:
        return len(self.edges) - 1


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs of blocks, in the order of the targets."""

    sources: Ints
    targets: Ints

    def __getitem__(self, chosen: NDArray[np.bool_] | Places) -> Candidates:
        return Candidates(self.sources[chosen], self.targets[chosen])


class Proposer:
    """An index of the sources' rare phrases and of their blocks' vectors."""

    def __init__(
        self, words: Concordance, blocks: Blocks, kinds: Sequence[Phrases], vectors: Floats | None
    ) -> None:
        self._words, self._blocks, self._vectors = words, blocks, vectors
        shared = [_shared(words, blocks, kind) for kind in kinds]
        holders = sparse.hstack(shared, format="csc")  # (blocks, phrases)
        in_sources = holders[: blocks.sources]
        places = np.diff(in_sources.indptr)
        pairs = np.cumsum(np.bincount(places, places * (np.diff(holders.indptr) - places)))
        affordable = max(FEWEST_PAIRS, PAIRS_A_WORD * (len(words) - words.source_words))
        rare = places < max(2, np.searchsorted(pairs, affordable))
        self._holders, self._in_sources = holders[:, rare].tocsr(), in_sources[:, rare].T
        self._cells = None if vectors is None else Cells(self._block_vectors(0, blocks.sources, vectors))

    def batches(self) -> Iterator[range]:
        every = range(self._blocks.sources, len(self._blocks))
        return (every[start : start + BLOCKS_AT_ONCE] for start in range(0, len(every), BLOCKS_AT_ONCE))

    def candidates(self, batch: range) -> Candidates:
        pairs = self._holders[batch.start : batch.stop] @ self._in_sources
        if self._cells and self._vectors is not None:
            vectors = self._block_vectors(batch.start, batch.stop, self._vectors)
            near = self._cells.nearest(vectors, VECTOR_PAIRS)
            pairs = pairs + sparse.csr_array((near.cosines > 0, (near.queries, near.rows)), pairs.shape)
        targets = np.repeat(np.arange(batch.start, batch.stop, dtype=np.int32), np.diff(pairs.indptr))
        found = Candidates(pairs.indices.astype(np.int32), targets)
        edges = self._blocks.edges
        return found[self._words.apart(edges[found.sources], edges[found.targets])]

    def _block_vectors(self, start: int, stop: int, vectors: Floats) -> Floats:
        edges = self._blocks.edges[start : stop + 1]
        stems = self._words.stems[edges[0] : edges[-1]]
        weights = np.where(self._words.common[stems], np.float32(0.2), np.float32(1))
        bags = sparse.csr_array((weights, stems, edges - edges[0]), (stop - start, len(vectors)))
        return np.asarray(normalised(bags @ vectors))


def _shared(words: Concordance, blocks: Blocks, phrases: Phrases) -> sparse.csc_array:
    """(blocks, phrases) for the phrases that both sides have."""
    of_source = phrases.firsts < words.source_words
    counts = np.bincount(phrases.numbers)
    places = np.bincount(phrases.numbers[of_source], minlength=len(counts))
    wanted = (places > 0) & (places < counts) & (places <= MOST_PLACES)
    kept = wanted[phrases.numbers]
    rows, columns = blocks.of_word[phrases.firsts[kept]], (np.cumsum(wanted) - 1)[phrases.numbers[kept]]
    return sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), (len(blocks), int(wanted.sum())))
