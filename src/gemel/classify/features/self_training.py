"""Self-training: what unlabelled texts say about the classes.

A head fitted on a few labels gives the unlabelled texts soft labels. A discriminant fitted on those
keeps the directions along which the texts really vary and averages the rest away. The labels then
correct it, and the two take turns. All of it is linear, so the result is one more part of the head.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gemel.classify.features.featurizer import Blocks
from gemel.classify.hyperparameters import DEFAULT_REGULARISATION, DEFAULT_SELF_TRAINING
from gemel.classify.shares import adjust_for_rarity
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import INTERCEPT, fit_logistic, softmax

FEWEST_UNLABELLED = 200
SPARSE_COLUMNS = 512  # of a sparse block, only the commonest take part
AXES = 512
# Added to every axis's variance, so that faint axes stay faint.
FLOOR = 0.004
# The share of the spread between classes that the discriminant takes out of the covariance.
BETWEEN = 0.9
SHARPNESS = 5  # the spread of the logits that the soft labels come from
CORRECTION = 0.3  # the weight with which the labels correct the discriminant
# In the classes' means, the labelled rows together count for this share of the unlabelled ones. Without
# them, a pile of one class is cut into all classes; with more, a sound pile teaches less.
LABELLED_WEIGHT = 0.1
CHANCE_DRIFT = 0.25  # an offset of this size, relative to the logits' variance, is half put down to chance
ROUNDS, ITERATIONS_A_ROUND = 8, 8


class Discriminant(NamedTuple):
    """Its logits have a spread of at most one over the unlabelled rows."""

    weights: Floats  # (axes + 1, classes), the bias last
    labelled_logits: Floats  # (rows, classes), each without that row's own part in the weights


@dataclass(frozen=True, eq=False)
class SelfTraining:
    """The unlabelled rows on their principal axes. It holds no labels."""

    scales: Mapping[str, float]  # by block
    columns: Mapping[str, Ints]  # those of each block that take part
    widths: Mapping[str, int]
    mean: Floats
    axes: Floats  # (columns, axes)
    variances: Floats
    points: Floats  # (rows, axes)

    @staticmethod
    def fit(blocks: Blocks, scales: Mapping[str, float]) -> SelfTraining:
        """Find the principal axes of the unlabelled rows' `blocks`, each multiplied by its scale."""
        widths = {name: block.shape[1] for name, block in blocks.items()}
        columns = {name: _choose_columns(block) for name, block in blocks.items()}
        rows = _join(blocks, columns, scales)
        mean = rows.mean(axis=0)
        rows -= mean
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        axes = np.ascontiguousarray(axes[:, -AXES:])
        return SelfTraining(scales, columns, widths, mean, axes, variances[-AXES:] + FLOOR, rows @ axes)

    def project(self, blocks: Blocks) -> Floats:
        """Return other rows as points, (rows, axes)."""
        return (_join(blocks, self.columns, self.scales) - self.mean) @ self.axes

    def fit_discriminant(
        self, points: Floats, labels: Ints, sample_weight: Floats, gram: Callable[[Floats], Floats]
    ) -> Discriminant:
        """Take turns between the labelled rows, known by their `points` and `gram`, and the unlabelled."""
        truth = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        anchors = truth * (sample_weight * LABELLED_WEIGHT * len(self.points) / sample_weight.sum())[:, None]
        # Left out of what the labels teach, so that the guesses do not starve the rare classes.
        imbalance = -adjust_for_rarity(labels, truth.shape[1])
        result = Discriminant(np.zeros((len(self.variances) + 1, truth.shape[1]), np.float32), 0 * truth)
        if truth.shape[1] == 1:  # a fold may have one class, and then nothing to tell apart
            return result
        centre, coefficients = points.mean(axis=0), None
        for _ in range(ROUNDS):
            prior, offsets = (np.float32(DEFAULT_SELF_TRAINING) * each for each in result)
            coefficients = fit_logistic(
                gram,
                labels,
                offsets + imbalance,
                DEFAULT_REGULARISATION,
                coefficients,
                ITERATIONS_A_ROUND,
                sample_weight,
            )
            correction = CORRECTION * (points - centre).T @ coefficients
            prior += np.vstack([correction, INTERCEPT * coefficients.sum(axis=0) - centre @ correction])
            logits = apply_discriminant(prior, self.points)
            result = self._fit_fisher(softmax(logits * (SHARPNESS / _spread(logits))), points, anchors)
        return result

    def to_weights(self, discriminant: Floats) -> tuple[dict[str, Floats], Floats]:
        """Return the discriminant as weights on the blocks themselves, and a bias."""
        joined = self.axes @ discriminant[:-1]
        parts = np.split(joined, np.cumsum([len(columns) for columns in self.columns.values()])[:-1])
        weights = {
            name: np.zeros((width, joined.shape[1]), np.float32) for name, width in self.widths.items()
        }
        for (name, columns), part in zip(self.columns.items(), parts, strict=True):
            weights[name][columns] = self.scales[name] * part
        return weights, discriminant[-1] - self.mean @ joined

    def _fit_fisher(self, soft_labels: Floats, labelled: Floats, anchors: Floats) -> Discriminant:
        """Return Fisher's discriminant, inverting the covariance within classes by Woodbury's identity.

        `anchors`, (rows, classes), is the weight of each `labelled` point in the mean of its class.
        """
        deviations, sizes = np.sqrt(self.variances), soft_labels.sum(axis=0) + 1
        sums, totals = soft_labels.T @ self.points / deviations, sizes + anchors.sum(axis=0)
        between = np.sqrt(BETWEEN * sizes / sizes.sum())[:, None] * sums / sizes[:, None]
        within = np.eye(len(sizes), dtype=np.float32) - between @ between.T
        whitened, parts = labelled / deviations, anchors / totals
        means = sums / totals[:, None] + parts.T @ whitened
        weights = means.T + between.T @ np.linalg.solve(within, between @ means.T)
        # A labelled row's noise lengthens the mean of its class, and raises its own logit. Both are undone.
        own = parts * (whitened * whitened).sum(axis=1, keepdims=True)
        bias = ((parts * own).sum(axis=0) - (means * weights.T).sum(axis=1)) / 2
        result = np.vstack([weights / deviations[:, None], bias])
        logits = apply_discriminant(result, labelled) - own
        # Where the pile is unlike the labelled rows, their logits lie off centre. They are moved back,
        # and the discriminant is trusted less.
        offset = (anchors.T @ logits / anchors.sum(axis=0)[:, None]).mean(axis=0)
        drift = (_spread(offset[None]) / _spread(logits - offset)) ** 2
        offset *= drift / (drift + CHANCE_DRIFT)
        result[-1] -= offset
        spread = _spread(apply_discriminant(result, self.points[:2000])) * (1 + drift)
        return Discriminant(result / spread, (logits - offset) / spread)


def apply_discriminant(discriminant: Floats, points: Floats) -> Floats:
    logits: Floats = points @ discriminant[:-1] + discriminant[-1]
    return logits


def _spread(logits: Floats) -> float:
    return float((logits - logits.mean(axis=1, keepdims=True)).std()) + 1e-6


def _choose_columns(block: Any) -> Ints:
    if isinstance(block, np.ndarray):
        return np.arange(block.shape[1])
    return np.argsort(-block.power(2).sum(0))[:SPARSE_COLUMNS]


def _join(blocks: Blocks, columns: Mapping[str, Ints], scales: Mapping[str, float]) -> Floats:
    def dense(name: str) -> Any:
        return (
            blocks[name] if isinstance(blocks[name], np.ndarray) else blocks[name][:, columns[name]].toarray()
        )

    return np.hstack([scales[name] * dense(name) for name in columns])
