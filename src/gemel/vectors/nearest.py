"""A growing collection of vectors, and those of them that score best with a query."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.bits import ones, packed
from gemel.vectors.similarity import FORMULAS, size_of

Floats = NDArray[np.float32]
Positions = NDArray[np.int64]

BLOCK_ROWS = 8192  # bounds what a scan holds beside the collection


@dataclass(frozen=True, eq=False)
class Ranking:
    positions: Positions
    scores: NDArray[np.floating[Any]]

    def best(self, k: int) -> Ranking:
        """The `k` highest, in order. Of equal scores the earlier position comes first."""
        floor = np.partition(self.scores, -k)[-k] if k < len(self.scores) else -np.inf
        kept = np.flatnonzero((self.scores >= floor) & (self.scores > -np.inf))
        kept = kept[np.lexsort((self.positions[kept], -self.scores[kept]))[:k]]
        return Ranking(self.positions[kept], self.scores[kept])


class Collection:
    """Each vector is kept with its size, so that a query needs only its overlap with each."""

    def __init__(self, similarity: str, width: int, *, bits: bool = False) -> None:
        self.similarity, self.width, self.bits = similarity, width, bits
        self._rows = self._stored(np.empty((0, width), np.float32))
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
            room = max(start + count, start * 3 // 2)  # to spare, so that small additions seldom copy
            self._rows, self._sizes = _grown(self.rows, room), _grown(self._sizes[:start], room)
        for block in blocks:
            self._rows[start : start + len(block)] = self._stored(block)
            self._sizes[start : start + len(block)] = size_of(self.similarity, block)
            start += len(block)
        self._count = start

    def nearest(self, query: Floats, k: int, among: Positions | None = None) -> Ranking:
        """The exact best of all the vectors, or of those `among`. Zero vectors are never found."""
        chosen = slice(self._count) if among is None else among
        rows, sizes, stored = self._rows[chosen], self._sizes[chosen], self._stored(query[None])[0]
        overlaps = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), BLOCK_ROWS):
            overlaps[start : start + BLOCK_ROWS] = self._overlaps(rows[start : start + BLOCK_ROWS], stored)
        scores = FORMULAS[self.similarity](overlaps, size_of(self.similarity, query), sizes, self.width)
        scores[sizes == 0] = -np.inf
        return Ranking(np.arange(len(rows)) if among is None else among, scores).best(k)

    def _stored(self, vectors: Floats) -> NDArray[Any]:
        return packed(vectors) if self.bits else vectors

    def _overlaps(self, block: NDArray[Any], query: NDArray[Any]) -> Any:
        if self.similarity == "weighted-jaccard":
            return ones(block ^ query) if self.bits else np.einsum("nw->n", np.abs(block - query))
        return ones(block & query) if self.bits else block @ query

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.rows, "sizes": self._sizes[: self._count]}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._rows, self._sizes, self._count = arrays["rows"], arrays["sizes"], len(arrays["rows"])


def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    grown = np.empty((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
