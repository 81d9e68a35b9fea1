"""One named class against the rest: AUROC, sensitivity and specificity, with 95% intervals over units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation.classifiers.held_out import Integers
from gemel.evaluation.classifiers.intervals import RESAMPLES, Estimate, estimate

Weights = NDArray[np.float64]  # (draws, rows)


@dataclass(frozen=True)
class Diagnosis:
    auroc: Estimate
    sensitivity: Estimate
    specificity: Estimate


def diagnosis(
    chances: NDArray[Any], truth: Integers, positive: int, units: Integers, folds: Integers
) -> Diagnosis | None:
    """None unless some fold holds both sides. Rows are ranked within their fold, under one classifier."""
    has, said = truth == positive, chances.argmax(axis=1) == positive
    mixed = np.intersect1d(folds[has], folds[~has])
    if not len(mixed):
        return None
    draws = np.random.default_rng(0).exponential(size=(1 + RESAMPLES, units.max() + 1))
    draws[0] = 1
    weights = draws[:, units]
    won, pairs = np.sum(
        [
            _wins(chances[folds == fold, positive], has[folds == fold], weights[:, folds == fold])
            for fold in mixed
        ],
        axis=0,
    )
    ill, well = (len(np.unique(units[side])) for side in (has, ~has))
    shares = [
        (won / pairs, ill + well),
        (weights[:, has & said].sum(axis=1) / weights[:, has].sum(axis=1), ill),
        (weights[:, ~has & ~said].sum(axis=1) / weights[:, ~has].sum(axis=1), well),
    ]
    return Diagnosis(*(estimate(min(float(each[0]), 1), each[1:], count) for each, count in shares))


def _wins(scores: NDArray[Any], has: NDArray[np.bool_], weights: Weights) -> tuple[Weights, Weights]:
    """For each draw, the weight of the pairs whose positive row scores higher, ties by half, and of all."""
    order = np.argsort(scores[~has])
    below = np.pad(weights[:, ~has][:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    negatives = scores[~has][order]
    under, up_to = (
        np.searchsorted(negatives, scores[has], "left"),
        np.searchsorted(negatives, scores[has], "right"),
    )
    won = (weights[:, has] * (below[:, under] + below[:, up_to]) / 2).sum(axis=1)
    return won, weights[:, has].sum(axis=1) * below[:, -1]
