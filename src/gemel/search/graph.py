"""Approximate search: candidates from usearch's HNSW graph over vectors quantised to 8 bits."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.errors import needing
from gemel.search.exact import BLOCK_ROWS
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats, Ints

# More links or a wider search while building cost more time than the same recall costs a query.
CONNECTIVITY, EXPANSION_ADD = 24, 80
# With fewer vectors a scan is as quick, and a quantiser learned from them would not suit later ones.
FEWEST_VECTORS = 2000
SAMPLE_VECTORS = 10_000
LARGEST_CODE = 127
UNCLIPPED_SHARE = 0.9999  # clipping the few outliers leaves finer steps for the rest


def import_usearch() -> Any:
    with needing("search"):
        from usearch.index import Index
    return Index


@dataclass(frozen=True, eq=False)
class Quantiser:
    """A scalar quantiser to bytes, whose distance in usearch roughly follows the model's similarity.

    Plain distance stands in for every similarity but Jaccard, which favours some vectors over near ones.
    Its score, a.b (1/|a| + 1/|b|) / 2, is nearly an inner product if b is scaled for a query of usual size.
    """

    similarity: str
    usual_size: float
    centre: Floats
    scale: float

    @staticmethod
    def fit(similarity: str, sample: Floats) -> Quantiser:
        """Return the quantiser for vectors like `sample`, which holds no zero vector."""
        bare = Quantiser(similarity, float(sample.sum(axis=1).mean()), sample[0], 1)
        points = bare._transform(sample)
        centre = points.mean(axis=0)
        reach = float(np.quantile(np.abs(points - centre), UNCLIPPED_SHARE)) or 1
        return Quantiser(similarity, bare.usual_size, centre, LARGEST_CODE / reach)

    @property
    def by_product(self) -> bool:
        return self.similarity == "jaccard"

    @property
    def rescored_share(self) -> float:
        """The share of a walk's nodes to score exactly. Where distance is the similarity, few need it."""
        return 0.25 if self.similarity in ("cosine", "euclidean") else 1

    @property
    def metric(self) -> str:
        return "ip" if self.by_product else "l2sq"

    def quantise(self, vectors: Floats) -> NDArray[np.int8]:
        return _to_int8((self._transform(vectors) - self.centre) * self.scale)

    def quantise_query(self, query: Floats) -> NDArray[np.int8]:
        if self.by_product:
            return _to_int8(query * (LARGEST_CODE / np.abs(query).max()))
        return self.quantise(query)

    def _transform(self, vectors: Floats) -> Floats:
        if not self.by_product:
            return vectors
        points: Floats = vectors * (1 + self.usual_size / vectors.sum(axis=1, keepdims=True))
        return points


class Graph:
    """Equal vectors share one node, keyed by their digest: many copies would link only to each other."""

    def __init__(self, quantiser: Quantiser) -> None:
        self._quantiser = quantiser
        self._nodes = import_usearch()(
            ndim=len(quantiser.centre),
            metric=quantiser.metric,
            dtype="i8",
            connectivity=CONNECTIVITY,
            expansion_add=EXPANSION_ADD,
        )
        self._keys = np.empty(0, np.uint64)  # of every vector, sorted
        self._positions = np.empty(0, np.int64)  # the vector of each of those

    @staticmethod
    def for_vectors(similarity: str, vectors: Floats) -> Graph | None:
        """Return an empty graph for such vectors, or None while they are too few."""
        sample = vectors[:: max(1, len(vectors) // SAMPLE_VECTORS)]
        if len(sample) < FEWEST_VECTORS or len(sample := sample[sample.any(axis=1)]) < FEWEST_VECTORS:
            return None
        return Graph(Quantiser.fit(similarity, sample))

    def __len__(self) -> int:
        return len(self._keys)

    def extend(self, vectors: Floats, threads: int) -> None:
        keys = _digest(vectors)
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        for start in range(0, len(firsts), BLOCK_ROWS):  # Ctrl-C is heard between blocks
            block = firsts[start : start + BLOCK_ROWS]
            block = block[vectors[block].any(axis=1) & ~self._nodes.contains(keys[block])]
            if len(block):
                self._nodes.add(keys[block], self._quantiser.quantise(vectors[block]), threads=threads)
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(self._keys, keys[order], side="right")
        self._positions = np.insert(self._positions, places, order + len(self))
        self._keys = np.insert(self._keys, places, keys[order])

    def find_candidates(self, query: Floats, k: int, effort: int) -> Ints:
        """Return the positions of the best of the `effort` nodes on a walk; of copies, `k` at most."""
        self._nodes.expansion_search = min(effort, len(self))
        count = min(max(2 * k, round(effort * self._quantiser.rescored_share)), len(self))
        keys = self._nodes.search(self._quantiser.quantise_query(query), count, threads=1).keys
        starts = np.searchsorted(self._keys, keys)
        copies = np.minimum(np.searchsorted(self._keys, keys, side="right") - starts, k)
        places = np.repeat(starts - (np.cumsum(copies) - copies), copies) + np.arange(copies.sum())
        positions: Ints = self._positions[places]
        return positions

    def to_bundle(self) -> Bundle:
        quantiser = dict(vars(self._quantiser))
        arrays = {"centre": quantiser.pop("centre"), "keys": self._keys, "positions": self._positions}
        arrays["nodes"] = np.frombuffer(self._nodes.save(), np.uint8)
        return Bundle("graph", {"coding": json.dumps(quantiser)}, arrays)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Graph | None:
        """Return None where this usearch cannot read the nodes, so that they are linked anew."""
        graph = Graph(Quantiser(centre=bundle.arrays["centre"], **json.loads(bundle.documents["coding"])))
        try:
            graph._nodes.load(bundle.arrays["nodes"].data)
        except RuntimeError:
            return None
        graph._keys, graph._positions = bundle.arrays["keys"], bundle.arrays["positions"]
        return graph


def _digest(vectors: Floats) -> NDArray[np.uint64]:
    joined = b"".join(hashlib.blake2b(vector.data, digest_size=8).digest() for vector in vectors)
    return np.frombuffer(joined, np.uint64) >> np.uint64(1)  # usearch keeps the largest key for itself


def _to_int8(values: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.asarray(np.clip(np.rint(values), -LARGEST_CODE, LARGEST_CODE), np.int8)
