"""Approximate nearest neighbours by an inverted file (IVF): a query meets only the vectors of its cell."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

Indices = NDArray[np.int64]
Neighbours = tuple[Indices, Indices, Floats]  # for each pair: the query, the vector, and their product

CELL_VECTORS = 400
CELLS_PER_VECTOR = 3  # a vector lies in its nearest few cells, so that a border hides few neighbours
KMEANS_ITERATIONS = 4
SCORES_AT_ONCE = 4_000_000


class IvfIndex:
    """Unit vectors, grouped by spherical k-means."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        count = min(len(vectors) // CELL_VECTORS, 2 * int(len(vectors) ** 0.5))
        self._centroids = vectors[:: len(vectors) // count] if count > CELLS_PER_VECTOR else vectors[:1]
        for _ in range(KMEANS_ITERATIONS):
            self._centroids = l2_normalise(self._assign(vectors, 1) @ vectors)
        self._lists = self._assign(vectors, CELLS_PER_VECTOR)

    def search(self, queries: Floats, k: int) -> Neighbours:
        """Return about the `k` nearest vectors of each query."""
        asked = self._assign(queries, 1)
        found = []
        for own, held in zip(_split_rows(asked), _split_rows(self._lists), strict=True):
            if len(own) and len(held):
                asking, rows, cosines = search_exact(queries[own], self._vectors[held], k)
                found.append((own[asking], held[rows], cosines))
        return _concatenate(found)

    def _assign(self, vectors: Floats, cells: int) -> sparse.csr_array:
        """Return which vectors lie in each cell, shape (centroids, vectors)."""
        members, centroids, _ = search_exact(vectors, self._centroids, cells)
        ones = np.ones(len(members), np.float32)
        return sparse.csr_array((ones, (centroids, members)), (len(self._centroids), len(vectors)))


def search_exact(queries: Floats, vectors: Floats, k: int) -> Neighbours:
    """Return the `k` largest products of each query by brute force, for a small `k`."""
    found = []
    step = max(1, SCORES_AT_ONCE // max(len(vectors), 1))
    for start in range(0, len(queries), step):
        scores = queries[start : start + step] @ vectors.T
        own = np.arange(len(scores))
        for _ in range(min(k, len(vectors))):
            best = scores.argmax(axis=1)
            found.append((own + start, best, scores[own, best]))
            scores[own, best] = -np.inf
    return _concatenate(found)


def _split_rows(members: sparse.csr_array) -> Iterator[Indices]:
    return iter(np.split(members.indices.astype(np.int64), members.indptr[1:-1]))


def _concatenate(parts: list[Neighbours]) -> Neighbours:
    none = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32)
    queries, rows, products = map(np.concatenate, zip(none, *parts, strict=True))
    return queries, rows, products
