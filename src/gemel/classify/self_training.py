"""What unlabelled texts say about the classes.

A head fitted on a few labels guesses at the unlabelled texts. A discriminant fitted on those guesses
keeps the directions along which the texts really vary and averages the rest away. The labels then
correct it, and the two take turns. All of it is linear, so the result is one more part of the head.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import CHARACTERS, PUBLISHED, VECTORS, WORDS, Blocks, role
from gemel.classify.head import INTERCEPT, Head, Labels
from gemel.classify.mix import DEFAULT_REGULARISATION, DEFAULT_SELF_TRAINING, DEFAULT_WEIGHTS
from gemel.vectors.logistic import Floats, fit_logistic, softmax

# The commonest n-grams join the vectors. Without them, a task of style is drawn towards topics.
COLUMNS_A_BLOCK = 512
SCALES = {VECTORS: 1.0, PUBLISHED: 2.0, WORDS: 1.4, CHARACTERS: 1.4}
AXES = 512
# Added to every axis's variance, so that faint axes stay faint.
FLOOR = 0.004
# The share of the spread between classes that the discriminant takes out of the covariance.
BETWEEN = 0.9
SHARPNESS = 5
ROUNDS, ITERATIONS_A_ROUND = 8, 8


@dataclass(frozen=True, eq=False)
class Pool:
    """Unlabelled texts, on their principal axes."""

    columns: Mapping[str, NDArray[np.intp]]
    widths: Mapping[str, int]
    mean: Floats
    axes: Floats  # (columns, axes)
    variances: Floats
    points: Floats  # (texts, axes)

    @staticmethod
    def of(blocks: Blocks) -> Pool:
        widths = {name: block.shape[1] for name, block in blocks.items() if role(name) in SCALES}
        columns = {
            name: np.arange(width)
            if isinstance(blocks[name], np.ndarray)
            else np.argsort(-blocks[name].power(2).sum(0))[:COLUMNS_A_BLOCK]
            for name, width in widths.items()
        }
        rows = _gather(blocks, columns)
        mean = rows.mean(axis=0)
        rows -= mean
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        axes = np.ascontiguousarray(axes[:, -AXES:])
        return Pool(columns, widths, mean, axes, variances[-AXES:] + FLOOR, rows @ axes)

    def project(self, blocks: Blocks) -> Floats:
        return (_gather(blocks, self.columns) - self.mean) @ self.axes

    def discriminant(self, points: Floats, labels: Labels, gram: Callable[[Floats], Floats]) -> Floats:
        """(axes + 1, classes): weights and a bias whose scores have a spread of one over the pool."""
        result = np.zeros((len(self.variances) + 1, labels.max() + 1), np.float32)
        centre, coefficients = points.mean(axis=0), None
        for _ in range(ROUNDS):
            prior = np.float32(DEFAULT_SELF_TRAINING) * result
            coefficients = fit_logistic(
                gram, labels, apply(prior, points), DEFAULT_REGULARISATION, coefficients, ITERATIONS_A_ROUND
            )
            correction = DEFAULT_WEIGHTS[VECTORS] * (points - centre).T @ coefficients
            prior += np.vstack([correction, INTERCEPT * coefficients.sum(axis=0) - centre @ correction])
            scores = apply(prior, self.points)
            result = self._fit(softmax(scores * (SHARPNESS / _spread(scores))))
        return result

    def head(self, discriminant: Floats) -> Head:
        """The discriminant as weights on the blocks themselves."""
        joined = self.axes @ discriminant[:-1]
        parts = np.split(joined, np.cumsum([len(columns) for columns in self.columns.values()])[:-1])
        weights = {
            name: np.zeros((width, joined.shape[1]), np.float32) for name, width in self.widths.items()
        }
        for (name, columns), part in zip(self.columns.items(), parts, strict=True):
            weights[name][columns] = SCALES[role(name)] * part
        return Head(weights, discriminant[-1] - self.mean @ joined)

    def _fit(self, guesses: Floats) -> Floats:
        """Fisher's discriminant, with the covariance within classes inverted by Woodbury's identity."""
        sizes = guesses.sum(axis=0) + 1
        means = guesses.T @ self.points / sizes[:, None] / np.sqrt(self.variances)
        between = np.sqrt(BETWEEN * sizes / sizes.sum())[:, None] * means
        within = np.eye(len(sizes), dtype=np.float32) - between @ between.T
        weights = means.T + between.T @ np.linalg.solve(within, between @ means.T)
        result: Floats = np.vstack(
            [weights / np.sqrt(self.variances)[:, None], -(means * weights.T).sum(axis=1) / 2]
        )
        return result / _spread(apply(result, self.points[:2000]))


def apply(discriminant: Floats, points: Floats) -> Floats:
    scores: Floats = points @ discriminant[:-1] + discriminant[-1]
    return scores


def _spread(scores: Floats) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) + 1e-6


def _gather(blocks: Blocks, columns: Mapping[str, NDArray[np.intp]]) -> Floats:
    parts = {
        name: blocks[name] if isinstance(blocks[name], np.ndarray) else blocks[name][:, each].toarray()
        for name, each in columns.items()
    }
    return np.hstack([SCALES[role(name)] * part for name, part in parts.items()])
