"""Multinomial logistic regression, solved in the span of the training rows.

The weights are a combination of the rows, so the unknowns are one number a row and class, however
many columns there are. With a million n-gram columns and a few labels, that takes milliseconds where
a solver over the weights takes minutes. It is the same model.

The solver's arrays are (classes, rows), since NumPy sums over a few classes many times faster that way.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.encoder import Floats, Ints

Precision = TypeVar("Precision", np.float32, np.float64)

MOST_ITERATIONS = 150
MEMORY = 8
# Stop once the gradient is this share of its length at the start. Predictions settle long before.
# With more than so many classes the share grows with them, since each step costs more and does more.
TOLERANCE, MANY_CLASSES = 3e-3, 40
# The inner product that all rows share, which stands for the intercept.
INTERCEPT = 0.1
# A sparse column with values in more than this share of the rows multiplies faster as a dense one.
DENSE_SHARE, DENSE_COLUMNS = 0.04, 4096


def softmax(logits: NDArray[Precision], axis: int = 1) -> NDArray[Precision]:
    """Return probabilities that add up along `axis`. On small arrays, SciPy's takes several times as long."""
    proba: NDArray[Precision] = np.exp(logits - logits.max(axis, keepdims=True))
    proba /= proba.sum(axis, keepdims=True)
    return proba


def multiply(stack: Floats, matrix: Floats) -> Floats:
    """Return `stack @ matrix` by one product, which reads the matrix once however many are stacked."""
    return np.reshape(stack.reshape(-1, len(matrix)) @ matrix, (*stack.shape[:-1], -1))


def gram_matrix(rows: Any) -> Floats:
    """Return `rows @ rows.T` as a dense matrix, for dense or sparse `rows`."""
    if isinstance(rows, np.ndarray):
        return np.asarray(rows @ rows.T)
    common = np.bincount(rows.indices, minlength=rows.shape[1]) > max(DENSE_SHARE * rows.shape[0], 1)
    rare = rows[:, np.flatnonzero(~common)]
    gram: Floats = (rare @ rare.T).toarray()
    del rare
    frequent = rows[:, np.flatnonzero(common)].tocsc()
    for start in range(0, frequent.shape[1], DENSE_COLUMNS):
        dense = frequent[:, start : start + DENSE_COLUMNS].toarray()
        gram += dense @ dense.T
    return gram


def centre_gram(gram: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """Return the `gram` function of the same rows once they are centred and have an intercept."""

    def centred(coefficients: Floats) -> Floats:
        sums = coefficients.sum(axis=-1, keepdims=True)
        products = gram(coefficients - sums / coefficients.shape[-1])
        products += INTERCEPT * sums - products.mean(axis=-1, keepdims=True)
        return products

    return centred


def fit_logistic(
    gram: Callable[[Floats], Floats],
    labels: Ints,
    offsets: Floats,
    regularisation: float,
    start: Floats | None = None,
    iterations: int = MOST_ITERATIONS,
    sample_weight: Floats | None = None,
) -> Floats:
    """Return the (classes, rows) coefficients `a` of the weights `a @ X`; `gram(a)` is `a @ X @ X.T`.

    They minimise the cross-entropy of `offsets + gram(a)`, summed by `sample_weight`, plus `regularisation`
    times half the squared weights. This is L-BFGS on the weights, each vector held as a pair (a, gram(a)).
    With `offsets` of (folds, classes, rows) and a `sample_weight` of (folds, rows), it fits all at once.
    """
    truth = (np.arange(offsets.shape[-2])[:, None] == labels).astype(np.float32)
    row_weights = np.float32(1) if sample_weight is None else sample_weight[..., None, :]

    def errors(logits: Floats) -> Floats:
        return np.asarray(row_weights * (softmax(offsets + logits, -2) - truth))

    point = np.zeros((2, *offsets.shape), np.float32) if start is None else np.stack([start, gram(start)])
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    step = before = point
    goal = 0.0
    for iteration in range(iterations):
        residuals = errors(point[1]) + regularisation * point[0]
        gradient = np.stack([residuals, gram(residuals)])
        length = _dot(gradient, gradient)
        goal = goal or length * (TOLERANCE * max(len(truth) / MANY_CLASSES, 1)) ** 2
        if length <= max(goal, 1e-10):
            break
        if iteration and (curvature := _dot(step, gradient - before)) > 0:
            memory.append((step, gradient - before, curvature))
        direction = -_precondition(gradient, memory)
        step = np.float32(_step_length(point, direction, errors, regularisation)) * direction
        point, before = point + step, gradient
    coefficients: Floats = point[0]
    return coefficients


def _dot(a: Floats, b: Floats) -> float:
    return float(np.vdot(a[0], b[1]))


def _precondition(gradient: Floats, memory: deque[tuple[Floats, Floats, float]]) -> Floats:
    """Multiply by the estimate of the inverse Hessian: the two-loop recursion of L-BFGS."""
    direction, shares = gradient.copy(), []
    for step, change, curvature in reversed(memory):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    if memory:
        _, change, curvature = memory[-1]
        direction *= curvature / max(_dot(change, change), 1e-20)
    for (step, change, curvature), share in zip(memory, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / curvature) * step
    return direction


def _step_length(
    point: Floats, direction: Floats, errors: Callable[[Floats], Floats], regularisation: float
) -> float:
    """Halve the step until the slope along `direction` has not turned far past zero. No product is needed."""
    along, squared = _dot(point, direction), _dot(direction, direction)

    def slope(length: float) -> float:
        there = errors(point[1] + length * direction[1])
        return float(np.vdot(there, direction[1])) + regularisation * (along + length * squared)

    first, length = slope(0), 1.0
    while first < 0 and length > 1e-9 and slope(length) > -0.3 * first:
        length /= 2
    return length
