"""The linear head's hyperparameters, and the rule that chooses them: the evidence.

The evidence is the marginal likelihood of a Gaussian-process regression on the one-hot labels (Rasmussen and
Williams, 2006, section 5.4). Its covariance is the weighted sum of the blocks' Gram matrices, plus noise.
No row is held out, so it says something even of 16 labels, and a prior keeps it from saying too much.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.linalg import lapack

from gemel.classify.decision import Doubles
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.splits import ranks_in_class


@dataclass(frozen=True)
class Hyperparameters:
    weights: Mapping[str, float]  # each block's share of the inner product of two rows
    regularisation: float  # 1 / C in scikit-learn's terms
    self_training: float  # the spread of the logits that the unlabelled rows contribute
    # With no label, the descriptions stand in. The last two are of format 1.
    chosen_by: Literal["evidence", "descriptions", "defaults", "cross-validation"] = "evidence"
    merge: str | None = None  # None where the rows are no sets


class Prior(NamedTuple):
    """What is believed of a weight before any label is seen: a Student's t distribution of its logarithm."""

    weight: float  # the median
    spread: float = 2  # the scale; at 1, a factor of e is no surprise
    may_drop: bool = True  # whether a negligible weight becomes 0, which saves the block's work


SETTLED = 0.4  # the spread for a block whose default weight has been measured on many tasks
DEGREES = 8  # of freedom: tails so heavy that plain evidence can overturn any prior
NOISE = Prior(0.4, 0.7)  # of each row, beside blocks whose weights add up to one
FAINT, NEGLIGIBLE = 0.005, 0.015  # the median of a block whose default weight is 0; less than this is dropped
# How far the logarithms of a block's weight and of the noise may lie from their medians, and the limits of a
# row's weight. They keep the covariance invertible in single precision.
FURTHEST, FURTHEST_NOISE, ROW_WEIGHTS = 9, 3.5, (1e-3, 5)
REGULARISATION = 0.04  # a logistic regression's at the usual noise; it grows as the square root of that
# A regression on more classes than these favours n-grams, which alone can fit so many columns, over vectors
# that would classify better. So the evidence is summed over parts of the classes, and a few parts suffice.
CLASSES_A_PART, MOST_PARTS = 20, 6
MOST_ROWS = 600  # of a single part; more take long and change little


def weigh_blocks(
    grams: Mapping[str, Floats],
    priors: Mapping[str, Prior],
    labels: NDArray[Any],
    sample_weight: Floats,
    groups: Ints,
    rng: np.random.Generator,
) -> tuple[dict[str, float], float]:
    """Return the most probable weights of the blocks, which add up to one, and the regularisation.

    `labels` are class numbers, or of tags booleans, (rows, tags).
    """
    total = sum(each.weight for each in priors.values())
    beliefs = [each._replace(weight=each.weight / total or FAINT) for each in priors.values()]
    parts = []
    for rows in _choose_rows(labels, groups, rng) if len(labels) else ():
        targets = labels[rows] if labels.dtype == bool else labels[rows, None] == np.unique(labels[rows])
        matrices = [grams[name][rows][:, rows] for name in priors]
        matrices.append(np.diag(1 / sample_weight[rows].clip(*ROW_WEIGHTS)))
        if (varies := targets.any(axis=0) & ~targets.all(axis=0)).any():
            parts.append((np.array(matrices, np.float32), targets[:, varies].astype(np.float32)))
    found = _maximise(parts, [*beliefs, NOISE])
    weights = {
        name: 0.0 if share < NEGLIGIBLE and prior.may_drop else float(f"{share:.3g}")
        for (name, prior), share in zip(priors.items(), found, strict=False)
    }
    return weights, float(f"{REGULARISATION * (found[-1] / NOISE.weight) ** 0.5:.3g}")


def mix_grams(grams: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * grams[name] for name, weight in weights.items() if weight))


def invert(covariance: Floats) -> tuple[Floats, float]:
    """Return the inverse of a positive definite matrix, and the logarithm of its determinant."""
    factor, _ = lapack.spotrf(covariance.T, lower=True)
    lower, _ = lapack.spotri(factor, lower=True)
    inverse = lower + lower.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse, 2 * float(np.log(factor.diagonal(), dtype=np.float64).sum())


def _choose_rows(labels: NDArray[Any], groups: Ints, rng: np.random.Generator) -> list[Ints]:
    """Return the rows of each part.

    A block must earn nothing by recognising a group, or a copy. So a group gives no more rows of one label
    than it has of others, and one.
    """
    cells = np.unique(np.column_stack([groups, labels]), axis=0, return_inverse=True)[1].ravel()
    members = np.unique(groups, return_inverse=True)[1]
    others = np.bincount(members)[members] - np.bincount(cells)[cells]
    rows = rng.permutation(np.flatnonzero(ranks_in_class(cells, rng) <= others))
    if labels.dtype == bool:
        return [rows[:MOST_ROWS]]
    present = rng.permutation(np.unique(labels))
    parts = np.array_split(present, -(-len(present) // CLASSES_A_PART))[:MOST_PARTS]
    return [rows[np.isin(labels[rows], each)][: int(MOST_ROWS / len(parts) ** 0.5)] for each in parts]


def _maximise(parts: list[tuple[Floats, Floats]], priors: list[Prior]) -> Floats:
    """Return the weights of the parts' matrices: the blocks', which add up to one, and last the noise."""
    medians, spreads = np.log([each.weight for each in priors]), np.array([each.spread for each in priors])

    def to_weights(point: Doubles) -> Floats:
        weights = np.exp(medians + spreads * point).astype(np.float32)
        weights[:-1] /= weights[:-1].sum()
        return np.asarray(weights)

    def loss(point: Doubles) -> tuple[float, Doubles]:
        weights, value, slopes = to_weights(point), 0.0, np.zeros_like(point)
        for matrices, targets in parts:
            its_value, its_slopes = _negative_log_evidence(weights, matrices, targets)
            value, slopes = value + its_value, slopes + its_slopes * weights
        slopes[:-1] -= weights[:-1] * slopes[:-1].sum()
        return (
            value + (DEGREES + 1) / 2 * np.log1p(point**2 / DEGREES).sum(),
            slopes * spreads + (DEGREES + 1) * point / (DEGREES + point**2),
        )

    # A faint block starts as strong as all others, since the evidence has no slope where a weight is near 0.
    start = np.where(medians < np.log(3 * NEGLIGIBLE), -medians, 0) / spreads
    limits = np.array([FURTHEST] * (len(priors) - 1) + [FURTHEST_NOISE]) / spreads
    bounds = optimize.Bounds(-limits, limits)
    options = {"gtol": 0.15, "ftol": 1e-6, "maxfun": 25}
    return to_weights(optimize.minimize(loss, start, jac=True, bounds=bounds, options=options).x)


def _negative_log_evidence(weights: Floats, matrices: Floats, targets: Floats) -> tuple[float, Floats]:
    """Return it and its gradient. Each column's mean is integrated out, and so is the scale of all."""
    (rows, columns), flat = targets.shape, matrices.reshape(len(matrices), -1)
    precision, log_determinant = invert((weights @ flat).reshape(rows, rows))
    sums = precision.sum(axis=0)
    precision -= np.outer(sums, sums / sums.sum())
    dual = precision @ targets
    misfit = float(np.vdot(dual, targets))
    precision -= (rows - 1) / misfit * dual @ dual.T
    value = log_determinant + np.log(float(sums.sum())) + (rows - 1) * np.log(misfit)
    # The columns are far from independent, so they count as the square root of their number.
    factor = max(columns - 1, 1) ** 0.5 / 2
    return factor * value, factor * (flat @ precision.ravel())
