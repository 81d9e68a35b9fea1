"""Temperature scaling (Guo et al., 2017), and losses that do not depend on how logits are scaled.

All take held-out `logits`, (rows, classes), and each row's true class in `labels`.
"""

import numpy as np

from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import softmax

TEMPERATURES = np.geomspace(0.2, 20, 41, dtype=np.float32)
# The standard deviation of the prior on the temperature's logarithm.
PRIOR_SPREAD = 0.6


def fit_temperature(logits: Floats, labels: Ints, expected: float = 1) -> float:
    """Return the temperature at which the top probability best predicts whether the top class is right.

    The prior around the `expected` one keeps a few rows that are all right from justifying any confidence.
    """
    right = logits.argmax(axis=1) == labels

    def loss(temperature: np.float32) -> float:
        confidence = softmax(logits / temperature).max(axis=1).clip(1e-4, 1 - 1e-4)
        penalty = np.log(temperature / expected) ** 2 / (2 * PRIOR_SPREAD**2)
        return float(penalty - np.log(np.where(right, confidence, 1 - confidence)).sum())

    return float(min(TEMPERATURES, key=loss))


def calibrated_brier_scores(logits: Floats, labels: Ints) -> Floats:
    """Return each row's Brier score, less one, at the best temperature. It is a smoother error rate."""

    def brier_scores(temperature: np.float32) -> Floats:
        proba = softmax(logits / temperature)
        losses: Floats = (proba * proba).sum(axis=1) - 2 * proba[np.arange(len(labels)), labels]
        return losses

    return min(map(brier_scores, TEMPERATURES[::2]), key=lambda losses: float(losses.sum()))


def calibrated_cross_entropy(logits: Floats, labels: Ints) -> float:
    """Return the mean cross-entropy at the best temperature, with the labels smoothed by one row in all."""
    scaled = (logits - logits.max(axis=1, keepdims=True)) / TEMPERATURES[:, None, None].astype(np.float64)
    log_proba = scaled - np.log(np.exp(scaled).sum(axis=2, keepdims=True))  # (temperatures, rows, classes)
    true, smoothing = log_proba[:, np.arange(len(labels)), labels].mean(axis=1), 1 / (len(labels) + 2)
    return float(np.min(-(1 - smoothing) * true - smoothing * log_proba.mean(axis=(1, 2))))
