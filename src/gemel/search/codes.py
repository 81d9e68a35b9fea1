"""Vectors as bytes whose distance in usearch roughly follows the model's similarity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.nearest import Floats

LARGEST_CODE = 127
UNCLIPPED_SHARE = 0.9999  # clipping the few outliers leaves finer steps for the rest


@dataclass(frozen=True, eq=False)
class Coding:
    """Plain distance stands in for every similarity but Jaccard, which favours some vectors over near ones.

    Its score, a.b (1/|a| + 1/|b|) / 2, is nearly an inner product if b is scaled for a query of usual size.
    """

    similarity: str
    usual_size: float
    centre: Floats
    scale: float

    @staticmethod
    def learn(similarity: str, sample: Floats) -> Coding:
        """`sample` holds no zero vector."""
        bare = Coding(similarity, float(sample.sum(axis=1).mean()), sample[0], 1)
        points = bare._points(sample)
        centre = points.mean(axis=0)
        reach = float(np.quantile(np.abs(points - centre), UNCLIPPED_SHARE)) or 1
        return Coding(similarity, bare.usual_size, centre, LARGEST_CODE / reach)

    @property
    def by_product(self) -> bool:
        return self.similarity == "jaccard"

    @property
    def rescored_share(self) -> float:
        """Of a walk's nodes. Where distance is the similarity but for rounding, it can rule out most."""
        return 0.25 if self.similarity in ("cosine", "euclidean") else 1

    @property
    def metric(self) -> str:
        return "ip" if self.by_product else "l2sq"

    def of_vectors(self, vectors: Floats) -> NDArray[np.int8]:
        return _rounded((self._points(vectors) - self.centre) * self.scale)

    def of_query(self, query: Floats) -> NDArray[np.int8]:
        if self.by_product:
            return _rounded(query * (LARGEST_CODE / np.abs(query).max()))
        return self.of_vectors(query)

    def _points(self, vectors: Floats) -> Floats:
        if not self.by_product:
            return vectors
        points: Floats = vectors * (1 + self.usual_size / vectors.sum(axis=1, keepdims=True))
        return points


def _rounded(values: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.asarray(np.clip(np.rint(values), -LARGEST_CODE, LARGEST_CODE), np.int8)
