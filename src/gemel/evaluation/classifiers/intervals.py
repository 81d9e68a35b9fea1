"""Accuracy and macro-F1, with 95% intervals that treat the rows of a unit as one observation."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation.classifiers.examples import Examples
from gemel.evaluation.classifiers.held_out import Integers, essence, units_of

RESAMPLES = 1000
Z = 1.96  # standard deviations that hold 95%


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    accuracy: Estimate
    macro_f1: Estimate


def score(examples: Examples, truth: Integers, predicted: Integers) -> Score:
    """`truth` and `predicted` are class numbers. Macro-F1 is the mean over the classes in `truth`.

    The bootstrap reweights units where the usual one redraws them, so that no rare class drops out.
    It sees no doubt where every answer is right, so an interval is never narrower than Wilson's.
    """
    units, random = units_of(examples), np.random.default_rng(0)
    weights = (random.exponential(size=units.max() + 1)[units] for _ in range(RESAMPLES))
    resampled = np.array([_measure(truth, predicted, each) for each in weights])  # (resamples, 2)
    distinct = len(set(map(essence, examples.texts)))
    values = _measure(truth, predicted, np.ones(len(truth)))
    return Score(
        *(estimate(value, draws, distinct) for value, draws in zip(values, resampled.T, strict=True))
    )


def _measure(truth: Integers, predicted: Integers, weights: NDArray[np.float64]) -> tuple[float, float]:
    classes = max(truth.max(), predicted.max()) + 1
    right = np.bincount(truth, weights * (truth == predicted), classes)
    present, answered = np.bincount(truth, weights, classes), np.bincount(predicted, weights, classes)
    f1 = 2 * right[present > 0] / (present + answered)[present > 0]
    return float(right.sum() / present.sum()), float(f1.mean())


def estimate(value: float, draws: NDArray[np.float64], count: int) -> Estimate:
    low, high = np.quantile(draws, (0.025, 0.975)).tolist()
    centre = (value * count + Z**2 / 2) / (count + Z**2)
    margin = Z * sqrt(value * (1 - value) * count + Z**2 / 4) / (count + Z**2)
    return Estimate(
        value, max(0, min(low, centre - margin, value)), min(1, max(high, centre + margin, value))
    )
