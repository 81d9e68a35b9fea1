"""Ordered labels, such as 1 to 5 stars: telling them from class numbers, and scoring how far answers miss."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemel.classify.decision import Doubles
from gemel.data.labels import Label
from gemel.evaluation.classifiers.metrics import RESAMPLES, Estimate, Score
from gemel.vectors.encoder import Ints

GRADE = re.compile(r"([-+]?(?:0|[1-9]\d*)(?:[.,]\d+)?)(?: ?stars?)?", re.IGNORECASE)  # 007 is a code
FEWEST_GRADES, MOST_GRADES, WIDEST_SCALE = 3, 11, 10  # from -1, 0, 1 up to a scale of 0 to 10
DIGITS = list(range(10))  # the numbers of ten classes, far more often than a scale


def is_ordered(classes: Sequence[Label]) -> bool:
    """Return whether the classes are the grades of a short scale. Many or far-flung numbers are only ids."""
    grades = _parse_grades(classes)
    if grades is None or not FEWEST_GRADES <= len(grades) <= MOST_GRADES:
        return False
    return (
        bool(np.ptp(grades) <= WIDEST_SCALE) and len(set(grades)) == len(grades) and sorted(grades) != DIGITS
    )


def add_ordinal_scores(
    score: Score,
    classes: Sequence[Label],
    labels: Sequence[Label],
    predictions: Sequence[Label],
    groups: Ints,
) -> Score:
    """Return `score` with the mean absolute error and Cohen's quadratic weighted kappa, if `is_ordered`.

    The intervals come from the same bootstrap over `groups` as the accuracy's.
    """
    scale, truth, answers = map(_parse_grades, (classes, labels, predictions))
    if scale is None or truth is None or answers is None or not is_ordered(classes):
        return score
    random = np.random.default_rng(0)
    weights = (random.exponential(size=groups.max() + 1)[groups] for _ in range(RESAMPLES))
    lows, highs = np.quantile(
        [_measure(truth, answers, each)[:2] for each in weights], (0.025, 0.975), axis=0
    )
    error, kappa, by_chance = _measure(truth, answers, np.ones(len(truth)))
    # A bootstrap sees no doubt where every answer is right, but so many may be wrong, each by a step or more.
    wrong, step = 1 - score.accuracy.low, np.diff(np.sort(scale)).min()
    least_kappa = max(-1, 1 - wrong * step**2 / by_chance) if by_chance else -1
    return replace(
        score,
        mean_error=Estimate(error, float(min(lows[0], error)), float(max(highs[0], wrong * step))),
        weighted_kappa=Estimate(kappa, float(min(lows[1], least_kappa, kappa)), float(max(highs[1], kappa))),
    )


def _parse_grades(labels: Sequence[Label]) -> Doubles | None:
    """Return the number that each label spells, or None if one spells none."""
    found = [match[1] for label in labels if (match := GRADE.fullmatch(str(label)))]
    return np.array([float(each.replace(",", ".")) for each in found]) if len(found) == len(labels) else None


def _measure(truth: Doubles, answers: Doubles, weights: Doubles) -> tuple[float, float, float]:
    """Return the mean error, kappa, and the mean squared error of the same answers dealt out at random."""
    shares, errors = weights / weights.sum(), truth - answers
    truth, answers = truth - truth[0], answers - truth[0]  # so that one grade throughout gives exactly 0
    by_chance = float(shares @ (truth**2 + answers**2) - 2 * (shares @ truth) * (shares @ answers))
    return (
        float(shares @ abs(errors)),
        float(1 - shares @ errors**2 / by_chance) if by_chance else 0,
        by_chance,
    )
