"""scikit-learn's `LogisticRegression` objective, minimised for many subsets of the rows at once.

Cross-validation then costs two matrix products a step rather than hundreds of fits. L-BFGS works in the
features' principal axes, each scaled by its curvature, where it needs few steps whatever the features' scale.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from gemel.vectors.encoder import Floats

TYPICAL_CURVATURE = 0.1  # of p (1 - p) at the optimum; it only affects speed
# With unit curvature this is each weight's distance from the optimum, in standard errors.
GRADIENT_TOLERANCE = 2e-3
MOST_STEPS = 500


def logistic_predictions(
    features: Floats, labels: NDArray[np.int64], fitted: NDArray[np.bool_], grid: Sequence[float]
) -> Iterator[NDArray[np.int64]]:
    """For each C of `grid`, every row's class by the fit to each subset of the rows.

    `features` is (rows, width); `fitted`, which marks the subsets, and each result are (subsets, rows).
    """
    used = fitted.any(axis=0)
    design = np.ones((len(features), features.shape[1] + 1), np.float32)  # the last column is the intercept's
    design[:, :-1] = features - features[used].mean(axis=0)
    training, classes = design[used], int(labels.max()) + 1
    variances, axes = np.eye(design.shape[1])[-1] * len(training), np.eye(design.shape[1])
    variances[:-1], axes[:-1, :-1] = np.linalg.eigh((training.T @ training)[:-1, :-1].astype(np.float64))
    free = np.arange(classes) if classes > 2 else np.array([1])  # of two classes, the first has no weights
    targets = (labels[used] == free[:, None, None]).astype(np.float32)
    weights = np.zeros((len(free), len(fitted), design.shape[1]))
    for c in grid:  # each fit starts from the last
        penalties = np.append(np.full(features.shape[1], 1 / c), 0)
        scales = (TYPICAL_CURVATURE * variances.clip(0) + penalties) ** -0.5
        basis = (axes * scales).T.astype(np.float32)
        problem = (training, targets, fitted[:, used].astype(np.float32), basis, penalties * scales**2)
        start, options = weights / scales, {"gtol": GRADIENT_TOLERANCE, "ftol": 0, "maxiter": MOST_STEPS}
        found = minimize(_objective, start.ravel(), problem, "L-BFGS-B", jac=True, options=options)
        scaled = found.x.reshape(weights.shape)
        weights = scaled * scales
        logits = _product(_product(scaled.astype(np.float32), basis), design.T)
        yield logits.argmax(axis=0) if classes > 2 else (logits[0] > 0).astype(np.int64)


def _objective(
    flat: NDArray[np.float64],
    design: Floats,
    targets: Floats,
    fitted: Floats,
    basis: Floats,
    penalties: NDArray[np.float64],
) -> tuple[float, NDArray[np.float64]]:
    """The penalised cross-entropy of all fits, and its gradient. Logits are (classes, subsets, rows)."""
    scaled = flat.reshape(len(targets), len(fitted), -1)
    logits = _product(_product(scaled.astype(np.float32), basis), design.T)
    binary = len(targets) == 1
    top = logits[0].clip(0) if binary else logits.max(axis=0)
    odds = np.exp(logits - top)
    total = odds[0] + np.exp(-top) if binary else odds.sum(axis=0)
    losses = fitted * (np.log(total) + top - (logits * targets).sum(axis=0))
    gradient = _product(_product(fitted * (odds / total - targets), design), basis.T) + penalties * scaled
    return float(losses.sum(dtype=np.float64) + (penalties * scaled**2).sum() / 2), gradient.ravel()


def _product(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one product, which reads `matrix` once."""
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)
