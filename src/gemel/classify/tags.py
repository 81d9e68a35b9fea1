"""The linear model of tags, and their thresholds. Labels are booleans here, (rows, tags).

Each tag has a ridge regression, whose scores Platt scaling turns into log-odds. All tags share the
hyperparameters, so one Cholesky factor of the Gram matrix serves any number of them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from gemel.classify.decision import Bools, Doubles
from gemel.classify.hyperparameters import Hyperparameters
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.splits import stratified_folds

RIDGE = 30  # its penalty, for each unit of a logistic regression's
# Platt scaling's priors: the usual slope, and the standard deviations of its logarithm, of a tag's own
# departure from that, and of the intercept around the log-odds of the tag's share.
SLOPE, SLOPE_SPREAD, OWN_SLOPE_SPREAD, INTERCEPT_SPREAD = 4, 0.7, 0.3, 1.5
TOLERANCE, MOST_ITERATIONS = 3e-3, 150


class TagSettings(NamedTuple):
    """What held-out rows chose. A tag's log-odds are its slope times its score, plus its intercept."""

    slopes: Doubles
    intercepts: Doubles
    thresholds: Doubles


def calibrate_tags(
    gram: Floats,
    labels: Bools,
    weights: Floats,
    hyperparameters: Hyperparameters,
    groups: Ints,
    rng: np.random.Generator,
) -> TagSettings:
    """Fit the scaling and the thresholds to held-out scores."""
    shares, scores = _smooth_shares(labels, weights), np.zeros(labels.shape)
    spreads = np.sqrt(shares * (1 - shares))  # over these, the scores of rare and common tags are alike
    for train, test in stratified_folds(labels.astype(np.int64), groups, rng):
        columns, own = gram[:, train], weights[train]
        products = columns @ solve_ridge(columns[train], labels[train], own, hyperparameters)
        scores[test] = (products[test] - np.average(products[train], 0, own)) / spreads
    slopes, intercepts = _fit_platt(scores, labels, weights, shares)
    thresholds = choose_thresholds(expit(slopes * scores + intercepts), labels, weights)
    return TagSettings(slopes / spreads, intercepts, thresholds)


def solve_ridge(
    gram: Floats | Callable[[Floats], Floats],
    labels: Bools,
    weights: Floats,
    hyperparameters: Hyperparameters,
) -> Floats:
    """Return the dual coefficients, (rows, tags), of a ridge regression with a free intercept.

    Of many rows, `gram` is a function that multiplies by their Gram matrix, for conjugate gradients.
    """
    targets = np.column_stack([labels, np.ones(len(labels))]).astype(np.float32)
    penalties = (hyperparameters.regularisation / weights.clip(1e-6)).astype(np.float32)
    if callable(gram):

        def multiply(flat: Floats) -> Floats:
            coefficients = flat.reshape(targets.shape)
            return np.ravel(gram(coefficients) + penalties[:, None] * coefficients)

        targets[:, :-1] -= labels.mean(axis=0)  # the intercept takes that up, and the solver ends sooner
        system = LinearOperator((targets.size, targets.size), multiply, dtype=np.float32)
        solved = cg(system, targets.ravel(), rtol=TOLERANCE, maxiter=MOST_ITERATIONS)[0].reshape(
            targets.shape
        )
    else:
        factor = linalg.cho_factor(gram + np.diag(penalties), overwrite_a=True, check_finite=False)
        solved = linalg.cho_solve(factor, targets, check_finite=False)
    own, ones = solved[:, :-1], solved[:, -1:]
    return np.asarray(own - ones * (own.sum(axis=0) / ones.sum()))


def choose_thresholds(probabilities: Doubles, labels: Bools, weights: Floats) -> Doubles:
    """Return each tag's threshold, from held-out `probabilities`.

    For calibrated probabilities, the threshold of the best F1 is half that F1 (Lipton et al., 2014), which is
    far steadier than the best cut of a few rows. A tag's own F1 serves macro-F1, and that of all tags
    together micro-F1, so it takes their mean.
    """
    own = np.array(
        [_best_f1(each, truth, weights) for each, truth in zip(probabilities.T, labels.T, strict=True)]
    )
    micro = _best_f1(probabilities.ravel(), labels.ravel(), weights.repeat(labels.shape[1]))
    # A tag that these rows lack has no F1 of its own. If they lack all, the odds must be even.
    return np.where(own > 0, own + micro, 2 * (micro or 1)) / 4


def _best_f1(probabilities: Doubles, truth: Bools, weights: Floats) -> float:
    order = np.argsort(-probabilities, kind="stable")
    found = np.cumsum((weights * truth)[order])
    f1 = 2 * found / (np.cumsum(weights[order]) + found[-1] + 1e-12)
    return float(f1[np.diff(probabilities[order], append=-1) < 0].max())  # no threshold parts equals


def _smooth_shares(labels: Bools, weights: Floats) -> Doubles:
    """Half a row is added to each side, so that no share is 0 or 1."""
    return np.asarray((weights @ labels + 0.5) / (weights.sum() + 1), np.float64)


def _fit_platt(scores: Doubles, labels: Bools, weights: Floats, shares: Doubles) -> tuple[Doubles, Doubles]:
    """Return each tag's slope and intercept. The priors let a rare tag lean on the others."""
    tags = len(shares)
    spreads = np.repeat([SLOPE_SPREAD, OWN_SLOPE_SPREAD, INTERCEPT_SPREAD], [1, tags, tags])

    def unpack(point: Doubles) -> tuple[Doubles, Doubles]:
        return SLOPE * np.exp(point[0] + point[1 : 1 + tags]), logit(shares) + point[1 + tags :]

    def loss(point: Doubles) -> tuple[float, Doubles]:
        slopes, intercepts = unpack(point)
        logits = slopes * scores + intercepts
        errors = weights[:, None] * (expit(logits) - labels)
        by_slope = (errors * scores).sum(axis=0) * slopes
        value = (weights @ (np.logaddexp(0, logits) - labels * logits)).sum() + np.square(
            point / spreads
        ).sum() / 2
        return value, np.r_[by_slope.sum(), by_slope, errors.sum(axis=0)] + point / spreads**2

    bounds = [(-20, 20)] * len(spreads)
    return unpack(
        optimize.minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", bounds=bounds).x
    )
