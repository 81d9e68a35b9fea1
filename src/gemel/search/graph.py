"""Candidates for a query from usearch's graph of near neighbours, in place of a scan of everything."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.errors import needing
from gemel.search.codes import Coding
from gemel.storage.bundle import Bundle
from gemel.vectors.nearest import BLOCK_ROWS, Floats, Positions

# More links or a wider search while building cost more time than the same recall costs a query.
CONNECTIVITY, EXPANSION_ADD = 24, 80
# With fewer vectors a scan is as quick, and a coding learned from them would not suit later ones.
FEWEST_VECTORS = 2000
SAMPLE_VECTORS = 10_000


def usearch_index() -> Any:
    with needing("search"):
        from usearch.index import Index
    return Index


class Graph:
    """Equal vectors share one node, keyed by their digest: many copies would link only to each other."""

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._nodes = usearch_index()(
            ndim=len(coding.centre),
            metric=coding.metric,
            dtype="i8",
            connectivity=CONNECTIVITY,
            expansion_add=EXPANSION_ADD,
        )
        self._keys = np.empty(0, np.uint64)  # of every vector, sorted
        self._positions = np.empty(0, np.int64)  # the vector of each of those

    @staticmethod
    def suited_to(similarity: str, vectors: Floats) -> Graph | None:
        """An empty graph for such vectors, or None while they are too few."""
        sample = vectors[:: max(1, len(vectors) // SAMPLE_VECTORS)]
        if len(sample) < FEWEST_VECTORS or len(sample := sample[sample.any(axis=1)]) < FEWEST_VECTORS:
            return None
        return Graph(Coding.learn(similarity, sample))

    def __len__(self) -> int:
        return len(self._keys)

    def extend(self, vectors: Floats, threads: int) -> None:
        keys = _digests(vectors)
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        for start in range(0, len(firsts), BLOCK_ROWS):  # Ctrl-C is heard between blocks
            block = firsts[start : start + BLOCK_ROWS]
            block = block[vectors[block].any(axis=1) & ~self._nodes.contains(keys[block])]
            if len(block):
                self._nodes.add(keys[block], self._coding.of_vectors(vectors[block]), threads=threads)
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(self._keys, keys[order], side="right")
        self._keys, self._positions = (
            np.insert(self._keys, places, keys[order]),
            np.insert(self._positions, places, order + len(self)),
        )

    def candidates(self, query: Floats, k: int, effort: int) -> Positions:
        """The vectors of the best of the `effort` nodes that a walk keeps; of equal ones, `k` at most."""
        self._nodes.expansion_search = min(effort, len(self))
        count = min(max(2 * k, round(effort * self._coding.rescored_share)), len(self))
        keys = self._nodes.search(self._coding.of_query(query), count, threads=1).keys
        starts = np.searchsorted(self._keys, keys)
        copies = np.minimum(np.searchsorted(self._keys, keys, side="right") - starts, k)
        places = np.repeat(starts - (np.cumsum(copies) - copies), copies) + np.arange(copies.sum())
        positions: Positions = self._positions[places]
        return positions

    def to_bundle(self) -> Bundle:
        coding = dict(vars(self._coding))
        arrays = {"centre": coding.pop("centre"), "keys": self._keys, "positions": self._positions}
        arrays["nodes"] = np.frombuffer(self._nodes.save(), np.uint8)
        return Bundle("graph", {"coding": json.dumps(coding)}, arrays)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Graph | None:
        """None where the usearch here cannot read the nodes, so that they are linked anew."""
        graph = Graph(Coding(centre=bundle.arrays["centre"], **json.loads(bundle.documents["coding"])))
        try:
            graph._nodes.load(bundle.arrays["nodes"].data)
        except RuntimeError:
            return None
        graph._keys, graph._positions = bundle.arrays["keys"], bundle.arrays["positions"]
        return graph


def _digests(vectors: Floats) -> NDArray[np.uint64]:
    joined = b"".join(hashlib.blake2b(vector.data, digest_size=8).digest() for vector in vectors)
    return np.frombuffer(joined, np.uint64) >> np.uint64(1)  # usearch keeps the largest key for itself
