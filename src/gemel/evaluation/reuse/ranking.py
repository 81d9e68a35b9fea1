"""Measures of one ranked list. `gains` has a number for each rank, best first, and 0 for a wrong answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def average_precision(gains: ArrayLike, relevant: int | None = None) -> float:
    """The mean of the precision at each right answer. `relevant` also counts those that the list lacks."""
    ranks = np.flatnonzero(gains) + 1
    relevant = len(ranks) if relevant is None else relevant
    return float(np.sum(np.arange(1, len(ranks) + 1) / ranks) / relevant) if relevant else 0.0


def ndcg(gains: ArrayLike, ideal: Sequence[float] | None = None) -> float:
    """Discounted cumulative gain as a share of the best possible. `ideal` has every right answer's gain."""
    found = np.asarray(gains, dtype=np.float64)
    best = _discounted(np.sort(found if ideal is None else np.asarray(ideal, dtype=np.float64))[::-1])
    return _discounted(found) / best if best else 0.0


def _discounted(gains: NDArray[np.float64]) -> float:
    return float(np.sum(gains / np.log2(np.arange(len(gains)) + 2)))
