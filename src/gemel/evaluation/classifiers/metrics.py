"""Accuracy, macro-F1, AUROC, sensitivity and specificity, with 95% intervals by a bootstrap over groups.

The bootstrap is Bayesian: it reweights groups where the usual one redraws them, so no rare class drops out.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.decision import Bools, Decision, Doubles
from gemel.data import Dataset
from gemel.vectors.encoder import Ints

RESAMPLES = 1000
CHUNK = 200  # resamples at a time; of 100,000 rows they take 160 MB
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
    micro_f1: Estimate | None = None  # of tags alone
    # Of ordered labels alone:
    mean_error: Estimate | None = None
    weighted_kappa: Estimate | None = None


@dataclass(frozen=True)
class Diagnosis:
    """One class against the rest."""

    auroc: Estimate
    sensitivity: Estimate
    specificity: Estimate


def score_predictions(data: Dataset, truth: Ints, predicted: Ints) -> Score:
    """Return accuracy, and macro-F1 over the classes in `truth`. Both arrays hold class numbers."""
    groups, random = data.group_ids, np.random.default_rng(0)
    chunks = (random.exponential(size=(CHUNK, groups.max() + 1)) for _ in range(RESAMPLES // CHUNK))
    resampled = np.vstack([_accuracy_and_f1(truth, predicted, each[:, groups]) for each in chunks])
    values = _accuracy_and_f1(truth, predicted, np.ones((1, len(truth))))[0].tolist()
    distinct = len(set(data.keys))
    return Score(
        *(make_interval(value, draws, distinct) for value, draws in zip(values, resampled.T, strict=True))
    )


def score_tags(data: Dataset, truth: Bools, predicted: Bools) -> tuple[Score, list[Estimate]]:
    """Return the scores of tags, (rows, tags), and each tag's F1.

    Accuracy is the share of rows with exactly their tags, and macro-F1 is over the tags in `truth`.
    """
    groups, random, present = data.group_ids, np.random.default_rng(0), truth.any(axis=0)
    found, both = (truth & predicted).astype(np.float32), truth.astype(np.float32) + predicted
    is_right = (truth == predicted).all(axis=1)

    def measure(weights: Doubles) -> Doubles:
        hits, sizes = (weights.astype(np.float32) @ each for each in (found, both))
        f1, micro = 2 * hits / sizes.clip(1e-9), 2 * hits.sum() / max(sizes.sum(), 1e-9)
        accuracy, macro = np.average(is_right, weights=weights), f1.sum() / max(present.sum(), 1)
        return np.array([accuracy, macro, micro, *f1], np.float64).clip(0, 1)

    resampled = np.array(
        [measure(random.exponential(size=groups.max() + 1)[groups]) for _ in range(RESAMPLES)]
    )
    counts = [len(set(data.keys))] * 3 + [len(np.unique(groups[each])) for each in (truth | predicted).T]
    accuracy, macro, micro, *by_tag = map(
        make_interval, measure(np.ones(len(truth))).tolist(), resampled.T, np.maximum(counts, 1).tolist()
    )
    return Score(accuracy, macro, micro_f1=micro), by_tag


def diagnose(decision: Decision, truth: Ints, positive: int, groups: Ints, folds: Ints) -> Diagnosis | None:
    """Return None unless some fold holds both sides. Rows are ranked within their fold, under one head."""
    is_positive, is_called = truth == positive, decision.predicted == positive
    mixed = [folds == fold for fold in np.intersect1d(folds[is_positive], folds[~is_positive])]
    if not mixed:
        return None
    draws = np.random.default_rng(0).exponential(size=(1 + RESAMPLES, groups.max() + 1))
    draws[0] = 1
    weights, proba = draws[:, groups], decision.probabilities[:, positive]
    wins, pairs = np.sum(
        [_count_wins(proba[rows], is_positive[rows], weights[:, rows]) for rows in mixed], axis=0
    )

    def recall(side: NDArray[np.bool_]) -> Any:
        return weights[:, side & (is_called == is_positive)].sum(axis=1) / weights[:, side].sum(axis=1)

    positives, negatives = (len(np.unique(groups[side])) for side in (is_positive, ~is_positive))
    shares = (
        (wins / pairs, positives + negatives),
        (recall(is_positive), positives),
        (recall(~is_positive), negatives),
    )
    return Diagnosis(*(make_interval(min(float(each[0]), 1), each[1:], count) for each, count in shares))


def _count_wins(scores: Doubles, is_positive: NDArray[np.bool_], weights: Doubles) -> tuple[Doubles, Doubles]:
    """Return by draw the weight of the pairs whose positive row scores higher, ties by half, and of all."""
    order = np.argsort(scores[~is_positive])
    negatives, positives = scores[~is_positive][order], scores[is_positive]
    below = np.pad(weights[:, ~is_positive][:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    under, up_to = (
        np.searchsorted(negatives, positives, "left"),
        np.searchsorted(negatives, positives, "right"),
    )
    wins = (weights[:, is_positive] * (below[:, under] + below[:, up_to]) / 2).sum(axis=1)
    return wins, weights[:, is_positive].sum(axis=1) * below[:, -1]


def _accuracy_and_f1(truth: Ints, predicted: Ints, weights: Doubles) -> Doubles:
    """Return (draws, 2) from the rows' `weights`, (draws, rows)."""
    one_hot = sparse.eye_array(max(truth.max(), predicted.max()) + 1, format="csr")
    present, answered = weights @ one_hot[truth], weights @ one_hot[predicted]
    right = (weights * (truth == predicted)) @ one_hot[truth]
    occurs = np.unique(truth)
    f1 = 2 * right[:, occurs] / (present + answered)[:, occurs]
    return np.column_stack([right.sum(axis=1) / present.sum(axis=1), f1.mean(axis=1)])


def make_interval(value: float, draws: Doubles, count: int) -> Estimate:
    """A bootstrap sees no doubt where every answer is right, so it is never narrower than Wilson's."""
    low, high = np.quantile(draws, (0.025, 0.975)).tolist()
    centre = (value * count + Z**2 / 2) / (count + Z**2)
    margin = Z * sqrt(value * (1 - value) * count + Z**2 / 4) / (count + Z**2)
    return Estimate(
        value, max(0, min(low, centre - margin, value)), min(1, max(high, centre + margin, value))
    )
