"""Self-training: what unlabelled texts say about the classes.

A head fitted on a few labels gives the unlabelled texts soft labels. A discriminant fitted on those
keeps the directions along which the texts really vary and averages the rest away. The labels then
correct it, and the two take turns. All of it is linear, so the result is one more part of the head.

Several folds take their turns together, so that the pile is read once for all. Logits are
(folds, classes, rows), and a fold's held-out rows have a `sample_weight` of 0.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gemel.classify.features.featurizer import Blocks
from gemel.classify.hyperparameters import REGULARISATION, invert
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import INTERCEPT, fit_logistic, multiply, softmax

FEWEST_UNLABELLED = 200
SPARSE_COLUMNS = 512  # of a sparse block, only the commonest take part
AXES = 192  # of each block
SPREAD = 1.5  # of the logits that it adds to the head, if its blocks have all the weight
# Over a block's weight, this is added to the variance of its axes, so that faint axes and blocks stay faint.
FLOOR = 0.0009
# The share of the spread between classes that the discriminant takes out of the covariance.
BETWEEN = 0.9
SHARPNESS = 5  # the spread of the logits that the soft labels come from
# In the classes' means, the labelled rows together count for this share of the unlabelled ones. Without
# them, a pile of one class is cut into all classes; with more, a sound pile teaches less.
LABELLED_WEIGHT = 0.1
CHANCE_DRIFT = 0.25  # an offset of this size, relative to the logits' variance, is half put down to chance
MOST_EXCESS = 25  # the labelled rows' logits may have so many times the variance of the pile's
ROUNDS, ITERATIONS_A_ROUND = 6, 6


class Discriminant(NamedTuple):
    """Its logits have a spread of at most one over the unlabelled rows."""

    weights: Floats  # (folds, classes, axes)
    bias: Floats  # (folds, classes, 1)
    labelled_logits: Floats  # each without that row's own part in the weights


class _Axes(NamedTuple):
    """The principal axes of one block."""

    columns: Ints  # those that take part
    mean: Floats
    axes: Floats  # (columns, axes)

    @staticmethod
    def fit(block: Any) -> _Axes:
        is_dense, width = isinstance(block, np.ndarray), block.shape[1]
        columns = np.arange(width) if is_dense else np.argsort(-block.power(2).sum(0))[:SPARSE_COLUMNS]
        rows = _dense(block, columns)
        mean = rows.mean(axis=0)
        axes = np.linalg.eigh(rows.T @ rows / len(rows) - np.outer(mean, mean))[1]
        return _Axes(columns, mean, np.ascontiguousarray(axes[:, -AXES:]))

    def project(self, block: Any) -> Floats:
        return np.asarray(_dense(block, self.columns) @ self.axes - self.mean @ self.axes)


@dataclass(frozen=True, eq=False)
class SelfTraining:
    """The unlabelled rows on each block's principal axes. It holds no labels."""

    blocks: Mapping[str, _Axes]
    points: Floats  # (axes, rows)
    covariance: Floats

    @staticmethod
    def fit(blocks: Blocks) -> SelfTraining:
        axes = {name: _Axes.fit(block) for name, block in blocks.items()}
        points = np.ascontiguousarray(
            np.vstack([each.project(blocks[name]).T for name, each in axes.items()])
        )
        return SelfTraining(axes, points, points @ points.T / points.shape[1])

    def project(self, blocks: Blocks) -> Floats:
        """Return other rows as points, (rows, axes)."""
        return np.hstack([each.project(blocks[name]) for name, each in self.blocks.items()])

    def spread(self, weights: Mapping[str, float]) -> float:
        """Return the factor of the discriminant's logits beside blocks of these `weights`."""
        return round(SPREAD * sum(weights[name] for name in self.blocks), 2)

    def fit_discriminant(
        self,
        points: Floats,
        labels: Ints,
        sample_weight: Floats,
        gram: Callable[[Floats], Floats],
        weights: Mapping[str, float],
        adjustment: Floats,
    ) -> Discriminant:
        """Take turns between the labelled rows, known by their `points` and `gram`, and the unlabelled.

        The `adjustment` for rare classes is left out of what the labels teach, so that the guesses have it.
        """
        sizes = [each.axes.shape[1] for each in self.blocks.values()]
        scales = np.repeat(np.array([weights[name] + 1e-9 for name in self.blocks], np.float32), sizes)
        precision = invert(self.covariance + np.diag(FLOOR / scales))[0]
        lengths = np.vecdot(points @ precision, points)
        shares = sample_weight / sample_weight.sum(axis=1, keepdims=True)
        anchors = (np.arange(len(adjustment))[:, None] == labels) * shares[:, None]
        anchors *= LABELLED_WEIGHT * self.points.shape[1]
        result = Discriminant(np.zeros(1, np.float32), np.zeros(1, np.float32), 0 * anchors)
        centre, spread, coefficients = points.mean(axis=0), self.spread(weights), None
        for _ in range(ROUNDS):
            coefficients = fit_logistic(
                gram,
                labels,
                spread * result.labelled_logits - adjustment[:, None],
                REGULARISATION,
                coefficients,
                ITERATIONS_A_ROUND,
                sample_weight,
            )
            correction = scales * multiply(coefficients, points - centre)
            bias = spread * result.bias + (INTERCEPT * coefficients.sum(-1) - correction @ centre)[..., None]
            guess = spread * result.weights + correction
            sharpness = SHARPNESS / np.sqrt(self._measure_variance(guess) + _variance(bias))
            soft_labels = softmax(multiply(sharpness * guess, self.points) + sharpness * bias)
            result = self._fit_fisher(soft_labels, points, anchors, precision, lengths)
        return result

    def add_weights(self, weights: Floats, to: Mapping[str, Floats]) -> Floats:
        """Add (classes, axes) `weights` to those of the blocks, (columns, classes). Return a bias."""
        parts = np.split(weights.T, np.cumsum([each.axes.shape[1] for each in self.blocks.values()])[:-1])
        bias = np.zeros(len(weights), np.float32)
        for (name, each), part in zip(self.blocks.items(), parts, strict=True):
            if name in to:
                to[name][each.columns] += each.axes @ part
                bias -= each.mean @ each.axes @ part
        return bias

    def _fit_fisher(
        self, soft_labels: Floats, labelled: Floats, anchors: Floats, precision: Floats, lengths: Floats
    ) -> Discriminant:
        """Return Fisher's discriminant, inverting the covariance within classes by Woodbury's identity.

        `anchors` is the weight of each `labelled` point in the mean of its class, and `lengths` its squared
        length under the pile's `precision`.
        """
        sizes, anchored = soft_labels.sum(axis=2, keepdims=True) + 1, anchors.sum(axis=2, keepdims=True)
        sums, parts = multiply(soft_labels, self.points.T), anchors / (sizes + anchored)
        between = np.sqrt(BETWEEN * sizes / sizes.sum(axis=1, keepdims=True)) * sums / sizes
        means, solved = sums / (sizes + anchored) + multiply(parts, labelled), multiply(between, precision)
        within = np.eye(sizes.shape[1], dtype=np.float32) - solved @ between.mT
        weights = multiply(means, precision)
        weights += np.linalg.solve(within, solved @ means.mT).mT @ solved
        # A labelled row's noise lengthens the mean of its class, and raises its own logit. Both are undone.
        own = parts * lengths
        bias = (np.vecdot(parts, own) - np.vecdot(means, weights))[..., None] / 2
        logits = multiply(weights, labelled.T) + bias - own
        # Where the pile is unlike the labelled rows, their logits lie off centre. They are moved back,
        # and the discriminant is trusted less.
        balanced = (anchors / anchored.clip(1e-9)).sum(axis=1, keepdims=True)
        offset = logits @ balanced.mT / balanced.sum(axis=2, keepdims=True)
        drift = _variance(offset) / _variance(logits - offset)
        offset *= drift / (drift + CHANCE_DRIFT)
        # So it is where they vary along directions in which the pile does not, as beside another language.
        variance = self._measure_variance(weights)
        excess = np.maximum(_variance(logits - offset) / (MOST_EXCESS * variance), 1)
        spread = np.sqrt(variance + _variance(bias - offset)) * (1 + drift) * excess
        return Discriminant(weights / spread, (bias - offset) / spread, (logits - offset) / spread)

    def _measure_variance(self, weights: Floats) -> Floats:
        """Return for each fold the variance of the pile's logits without their bias, (folds, 1, 1)."""
        centred = weights - weights.mean(axis=1, keepdims=True)
        variances = np.vecdot(multiply(centred, self.covariance), centred).mean(axis=1)
        return np.asarray(variances[:, None, None].clip(1e-12))


def _variance(logits: Floats) -> Floats:
    return np.asarray(logits.var(axis=1, keepdims=True).mean(axis=2, keepdims=True) + 1e-12)


def _dense(block: Any, columns: Ints) -> Any:
    return block if isinstance(block, np.ndarray) else block[:, columns].toarray()
