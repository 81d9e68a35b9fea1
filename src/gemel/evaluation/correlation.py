"""Correlations that are None, rather than NaN and a warning, where one side is constant."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import pearsonr, spearmanr


def pearson(a: ArrayLike, b: ArrayLike) -> float | None:
    return float(pearsonr(a, b).statistic) if _both_vary(a, b) else None


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    return float(spearmanr(a, b).statistic) if _both_vary(a, b) else None


def _both_vary(a: ArrayLike, b: ArrayLike) -> bool:
    return len(np.unique(a)) > 1 and len(np.unique(b)) > 1
