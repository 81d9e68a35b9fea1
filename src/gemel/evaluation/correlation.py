"""Correlations that are None, rather than NaN and a warning, where one side has no spread."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def pearson(a: ArrayLike, b: ArrayLike) -> float | None:
    if len(np.unique(a)) < 2 or len(np.unique(b)) < 2:
        return None
    return float(np.corrcoef(np.asarray(a, float), np.asarray(b, float))[0, 1])


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    return pearson(rankdata(a), rankdata(b))
