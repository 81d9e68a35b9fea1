"""Exact nearest-neighbour search over a growing array of vectors, and the rankings that searches give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.similarity import FORMULAS, measure_sizes

BLOCK_ROWS = 8192  # bounds what a scan holds beside the vectors
RANK_OFFSET = 60  # the usual value: a first place in one list counts less than good places in both


@dataclass(frozen=True, eq=False)
class Ranking:
    positions: Ints
    scores: NDArray[np.floating[Any]]

    def best(self, k: int) -> Ranking:
        """Return the `k` highest, in order. Of equal scores the earlier position comes first."""
        floor = np.partition(self.scores, -k)[-k] if k < len(self.scores) else -np.inf
        kept = np.flatnonzero((self.scores >= floor) & (self.scores > -np.inf))
        kept = kept[np.lexsort((self.positions[kept], -self.scores[kept]))[:k]]
        return Ranking(self.positions[kept], self.scores[kept])


def fuse_rankings(*rankings: Ranking) -> Ranking:
    """Return the reciprocal rank fusion, scaled so that a first place in every ranking scores 1."""
    shares = [(RANK_OFFSET + 1) / (RANK_OFFSET + 1 + np.arange(len(each.positions))) for each in rankings]
    positions, places = np.unique(np.concatenate([each.positions for each in rankings]), return_inverse=True)
    return Ranking(positions, np.bincount(places, np.concatenate(shares)) / len(rankings))


class FlatIndex:
    """A brute-force index. Each vector is kept with its size, so that a query needs only their overlap."""

    def __init__(self, similarity: str, width: int, *, bits: bool = False) -> None:
        self.similarity, self.width, self.bits = similarity, width, bits
        self._rows = self._as_stored(np.empty((0, width), np.float32))
        self._sizes = np.empty(0, np.float32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> NDArray[Any]:
        """(vectors, width) floats, or packed bits."""
        return self._rows[: self._count]

    def extend(self, blocks: Iterable[Floats], count: int) -> None:
        """Append the `count` vectors that `blocks` give: all of them, or none if they fail."""
        start = self._count
        if start + count > len(self._rows):
            capacity = max(start + count, start * 3 // 2)  # to spare, so that small additions seldom copy
            self._rows, self._sizes = _grow(self.rows, capacity), _grow(self._sizes[:start], capacity)
        for block in blocks:
            self._rows[start : start + len(block)] = self._as_stored(block)
            self._sizes[start : start + len(block)] = measure_sizes(self.similarity, block)
            start += len(block)
        self._count = start

    def nearest(self, query: Floats, k: int, among: Ints | None = None) -> Ranking:
        """Return the exact best of all the vectors, or of those `among`. Zero vectors are never found."""
        chosen = slice(self._count) if among is None else among
        rows, sizes, stored = self._rows[chosen], self._sizes[chosen], self._as_stored(query[None])[0]
        overlaps = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), BLOCK_ROWS):
            overlaps[start : start + BLOCK_ROWS] = self._compute_overlaps(
                rows[start : start + BLOCK_ROWS], stored
            )
        scores = FORMULAS[self.similarity](overlaps, measure_sizes(self.similarity, query), sizes, self.width)
        scores[sizes == 0] = -np.inf
        return Ranking(np.arange(len(rows)) if among is None else among, scores).best(k)

    def _as_stored(self, vectors: Floats) -> NDArray[Any]:
        return _pack_bits(vectors) if self.bits else vectors

    def _compute_overlaps(self, block: NDArray[Any], query: NDArray[Any]) -> Any:
        if self.similarity == "weighted-jaccard":
            return _count_bits(block ^ query) if self.bits else np.einsum("nw->n", np.abs(block - query))
        return _count_bits(block & query) if self.bits else block @ query

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.rows, "sizes": self._sizes[: self._count]}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._rows, self._sizes, self._count = arrays["rows"], arrays["sizes"], len(arrays["rows"])


def _grow(array: NDArray[Any], length: int) -> NDArray[Any]:
    grown = np.empty((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _pack_bits(vectors: Floats) -> NDArray[np.uint64]:
    """Pack vectors of 0 and 1: (n, width) -> (n, width / 64, rounded up)."""
    octets = np.packbits(vectors > 0, axis=1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)


def _count_bits(words: NDArray[np.uint64]) -> Floats:
    """Return how many bits each row has set: (n, words) -> (n,)."""
    counts: Floats = np.bitwise_count(words) @ np.ones(words.shape[1], np.float32)
    return counts
