"""The similarities, written once for any array library. A zero vector scores 0 with everything."""

from collections.abc import Callable
from typing import Any

from array_api_compat import array_namespace

Array = Any
TINY = 1e-12


def l2_normalise(vectors: Array) -> Array:
    """Return `vectors` at unit length along the last axis; zero stays zero."""
    xp = array_namespace(vectors)
    return vectors / xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True) + TINY**2)


def score_pairs(similarity: str, a: Array, b: Array) -> Array:
    """Score each vector of `a` with the one in its place in `b`: (..., width) twice -> (...)."""
    xp = array_namespace(a, b)
    overlap = xp.sum(xp.abs(a - b) if similarity == "weighted-jaccard" else a * b, axis=-1)
    return FORMULAS[similarity](
        overlap, measure_sizes(similarity, a), measure_sizes(similarity, b), a.shape[-1]
    )


def score_matrix(similarity: str, a: Array, b: Array) -> Array:
    """Score every vector of `a` with every one of `b`: (n, width), (m, width) -> (n, m)."""
    xp = array_namespace(a, b)
    if similarity == "weighted-jaccard" and a.shape[0]:  # no matrix product gives this overlap
        return xp.stack([score_pairs(similarity, a[i, :], b) for i in range(a.shape[0])])
    return FORMULAS[similarity](
        a @ b.T, measure_sizes(similarity, a)[:, None], measure_sizes(similarity, b), a.shape[-1]
    )


def measure_sizes(similarity: str, vectors: Array) -> Array:
    """Return what `FORMULAS` take as a vector's size: its sum for Jaccard, else its squared length."""
    xp = array_namespace(vectors)
    return xp.sum(vectors, axis=-1) if "jaccard" in similarity else xp.vecdot(vectors, vectors)


def _dot(overlap: Array, size: Array, other: Array, width: int) -> Array:
    return overlap


def _cosine(overlap: Array, size: Array, other: Array, width: int) -> Array:
    return overlap / (size * other + TINY**2) ** 0.5


def _euclidean(overlap: Array, size: Array, other: Array, width: int) -> Array:
    """One minus the distance, scaled so that opposite corners of the unit cube score 0."""
    xp = array_namespace(overlap)
    score = 1 - (xp.clip(size + other - 2 * overlap, min=TINY**2) / width) ** 0.5
    return xp.where((size > 0) & (other > 0), score, xp.zeros_like(score))


def _jaccard(overlap: Array, size: Array, other: Array, width: int) -> Array:
    """The dissertation's formula 3.3: the mean share of each vector that the other covers."""
    return overlap / (2 * size + TINY) + overlap / (2 * other + TINY)


def _weighted_jaccard(overlap: Array, size: Array, other: Array, width: int) -> Array:
    """The sum of the minima over the sum of the maxima."""
    return (size + other - overlap) / (size + other + overlap + TINY)


# Each takes a pair's overlap (the dot product; for weighted Jaccard the L1 distance), sizes and width.
FORMULAS: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "dot": _dot,
    "cosine": _cosine,
    "euclidean": _euclidean,
    "jaccard": _jaccard,
    "weighted-jaccard": _weighted_jaccard,
}
