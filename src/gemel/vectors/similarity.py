"""The similarities, written once for any array library. A zero vector scores 0 with everything."""

from collections.abc import Callable
from typing import Any

from array_api_compat import array_namespace

Array = Any
TINY = 1e-12


def normalised(vectors: Array) -> Array:
    """`vectors` at unit length along the last axis; zero stays zero."""
    xp = array_namespace(vectors)
    return vectors / xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True) + TINY**2)


def paired(similarity: str, a: Array, b: Array) -> Array:
    """The score of each vector of `a` with the one in its place in `b`: (..., width) twice -> (...)."""
    xp = array_namespace(a, b)
    overlap = xp.sum(xp.abs(a - b) if similarity == "weighted-jaccard" else a * b, axis=-1)
    return FORMULAS[similarity](overlap, size_of(similarity, a), size_of(similarity, b), a.shape[-1])


def crossed(similarity: str, a: Array, b: Array) -> Array:
    """The score of every vector of `a` with every one of `b`: (n, width), (m, width) -> (n, m)."""
    xp = array_namespace(a, b)
    if similarity == "weighted-jaccard" and a.shape[0]:  # no matrix product gives this overlap
        return xp.stack([paired(similarity, a[i, :], b) for i in range(a.shape[0])])
    return FORMULAS[similarity](a @ b.T, size_of(similarity, a)[:, None], size_of(similarity, b), a.shape[-1])


def size_of(similarity: str, vectors: Array) -> Array:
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


FORMULAS: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "dot": _dot,
    "cosine": _cosine,
    "euclidean": _euclidean,
    "jaccard": _jaccard,
    "weighted-jaccard": _weighted_jaccard,
}
