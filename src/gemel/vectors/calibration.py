"""Temperature scaling (Guo et al., 2017): dividing logits by the number that minimises a held-out loss.

All functions take held-out `logits`, (rows, classes), and each row's true class in `labels`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import softmax

TEMPERATURES = np.geomspace(0.2, 20, 41, dtype=np.float32)
NETWORK_TEMPERATURES = np.geomspace(0.25, 16, 37)
# The prior on the temperature's logarithm is Student's t, of this scale and these degrees of freedom.
PRIOR_SPREAD, PRIOR_DEGREES = 0.4, 6


def fit_temperature(
    logits: Floats, loss: Callable[[Any, Any], Any], temperatures: NDArray[Any] = TEMPERATURES
) -> tuple[float, Any]:
    """Return the temperature with the lowest sum of `loss(probabilities, temperature)`, and that loss."""
    losses = [loss(softmax(logits / each), each) for each in temperatures]
    best = int(np.argmin([np.sum(each) for each in losses]))
    return float(temperatures[best]), losses[best]


def calibrate_confidence(logits: Floats, labels: Ints, expected: float) -> float:
    """Return the temperature with the lowest cross-entropy, under a prior around the `expected` one.

    The prior keeps a few rows that are all right from justifying any confidence. A row whose class has no
    probability at any temperature, since its fold lacked the class, counts only as a wrong answer.
    """
    rows = np.arange(len(labels))
    is_absent = softmax(logits / TEMPERATURES[-1])[rows, labels] == 0

    def loss(proba: Floats, temperature: float) -> Any:
        likelihoods = np.where(is_absent, 1 - proba.max(axis=1), proba[rows, labels])
        deviation = np.log(temperature / expected) / PRIOR_SPREAD
        penalty = (PRIOR_DEGREES + 1) / 2 * np.log1p(deviation**2 / PRIOR_DEGREES)
        return penalty - np.log(likelihoods.clip(1e-9)).sum()

    return fit_temperature(logits, loss)[0]


def calibrate_cross_entropy(logits: Floats, labels: Ints) -> tuple[float, float]:
    """Return the temperature with the lowest mean cross-entropy, and that loss.

    For the same reason as the prior above, the labels are smoothed by one row in all.
    """
    smoothing = 1 / (len(labels) + 2)

    def loss(proba: Floats, temperature: float) -> float:
        logs = np.log(proba.clip(np.finfo(proba.dtype).tiny))
        return float(-(1 - smoothing) * logs[np.arange(len(labels)), labels].mean() - smoothing * logs.mean())

    return fit_temperature(logits, loss, NETWORK_TEMPERATURES)
