"""Near vectors without comparing all pairs: each is compared only with those in its own cell."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import normalised

Rows = NDArray[np.int64]

CELL_VECTORS = 400
HOMES = 3  # a vector lies in its nearest few cells, so that a border hides few neighbours
ROUNDS = 4
SCORES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Nearest:
    queries: Rows
    rows: Rows
    cosines: Floats


class Cells:
    """Unit vectors, grouped by spherical k-means."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        count = min(len(vectors) // CELL_VECTORS, 2 * int(len(vectors) ** 0.5))
        self._centres = vectors[:: len(vectors) // count] if count > HOMES else vectors[:1]
        for _ in range(ROUNDS):
            self._centres = normalised(self._members(vectors, 1) @ vectors)
        self._held = self._members(vectors, HOMES)

    def nearest(self, queries: Floats, k: int) -> Nearest:
        """About the `k` nearest vectors of each query."""
        asked = self._members(queries, 1)
        found = [Nearest(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
        for own, held in zip(_rows(asked), _rows(self._held), strict=True):
            if len(own) and len(held):
                near = exactly_nearest(queries[own], self._vectors[held], k)
                found.append(Nearest(own[near.queries], held[near.rows], near.cosines))
        return _joined(found)

    def _members(self, vectors: Floats, homes: int) -> sparse.csr_array:
        near = exactly_nearest(vectors, self._centres, homes)
        ones = np.ones(len(near.rows), np.float32)
        return sparse.csr_array((ones, (near.rows, near.queries)), (len(self._centres), len(vectors)))


def exactly_nearest(queries: Floats, vectors: Floats, k: int) -> Nearest:
    """The `k` largest products of each query, for a small `k`."""
    found = [Nearest(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
    step = max(1, SCORES_AT_ONCE // max(len(vectors), 1))
    for start in range(0, len(queries), step):
        scores = queries[start : start + step] @ vectors.T
        own = np.arange(len(scores))
        for _ in range(min(k, len(vectors))):
            best = scores.argmax(axis=1)
            found.append(Nearest(own + start, best, scores[own, best]))
            scores[own, best] = -np.inf
    return _joined(found)


def _rows(members: sparse.csr_array) -> Iterator[Rows]:
    return iter(np.split(members.indices.astype(np.int64), members.indptr[1:-1]))


def _joined(parts: list[Nearest]) -> Nearest:
    return Nearest(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))
