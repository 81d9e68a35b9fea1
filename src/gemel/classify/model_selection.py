"""Fitting one label column on its Gram matrix, together with the folds that set its temperature."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gemel.classify.features.self_training import SelfTraining
from gemel.classify.hyperparameters import Hyperparameters
from gemel.vectors.calibration import calibrate_confidence
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import MOST_ITERATIONS, fit_logistic
from gemel.vectors.splits import resample, stratified_folds, stratified_split

# Once so many rows have been held out, further folds would add time and little else.
ENOUGH_HELD_OUT = 200
# A large problem holds out so many rows, or this share if that is fewer, and then learns them in a few steps.
LARGE_HELD_OUT, LARGEST_SHARE, LAST_ITERATIONS = 600, 0.1, 5
ABSENT = -1e4  # the logit of a class that training did not see
# Of the pile's margins, the usual standard deviation over the mean; the power of its ratio to that by which
# the expected temperature is scaled; and the limits of that factor. Measured on thirteen tasks.
USUAL_VARIATION, OVERLAP_POWER, OVERLAPS = 0.52, 3, (0.2, 2)


class Solution(NamedTuple):
    coefficients: Floats  # of the centred rows, (classes, rows)
    discriminant: tuple[Floats, Floats] | None  # what self-training adds: (classes, axes), and a bias
    temperature: float  # what the logits are to be divided by


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """Logistic regression on rows that are known by their inner products."""

    gram: Callable[[Floats], Floats]  # multiplies (..., classes, rows) by that of the centred rows
    labels: Ints  # every class from 0 up has a row
    sample_weight: Floats
    groups: Ints  # of the first rows; the others are never held out
    adjustment: Floats  # for rare classes; it is added to the logits before they are calibrated
    self_training: SelfTraining | None
    points: Floats  # the rows on its axes

    def solve(self, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Solution:
        """The fit on all rows is the first of the folds, so that each product serves them all."""
        held_out, spread = self._hold_out(rng), hyperparameters.self_training
        sample_weight = np.tile(self.sample_weight, (1 + len(held_out), 1))
        for fold, rows in enumerate(held_out, 1):
            sample_weight[fold, rows] = 0
        offsets = np.zeros((len(sample_weight), len(self.adjustment), len(self.labels)), np.float32)
        discriminant, expected = None, 1.0
        if self.self_training and spread:
            weights, bias, logits = self.self_training.fit_discriminant(
                self.points, self.labels, sample_weight, self.gram, hyperparameters.weights, self.adjustment
            )
            offsets, discriminant = spread * logits, (spread * weights[0], spread * bias[0, :, 0])
            expected = _expect_temperature(spread, weights[0] @ self.self_training.points + bias[0])
        coefficients = fit_logistic(
            self.gram, self.labels, offsets, hyperparameters.regularisation, sample_weight=sample_weight
        )
        if held_out:
            logits = offsets[1:] + self.gram(coefficients[1:]) + self.adjustment[:, None]
            expected = self._calibrate(logits, held_out, expected)
        return Solution(coefficients[0], discriminant, expected)

    def solve_large(self, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Solution:
        """As `solve`, without self-training and in about the time of one fit."""
        labels, penalty = self.labels[: len(self.groups)], hyperparameters.regularisation
        test = stratified_split(labels, self.groups, min(LARGE_HELD_OUT / len(labels), LARGEST_SHARE), rng)[1]
        offsets = np.zeros((len(self.adjustment), len(self.labels)), np.float32)
        sample_weight = self.sample_weight.copy()
        sample_weight[test] = 0
        start = fit_logistic(self.gram, self.labels, offsets, penalty, sample_weight=sample_weight)
        if not len(test):
            return Solution(start, None, 1.0)
        temperature = self._calibrate(self.gram(start)[None] + self.adjustment[:, None], [test], 1.0)
        iterations = LAST_ITERATIONS if len(test) <= 2 * LARGE_HELD_OUT else MOST_ITERATIONS  # of big groups
        whole = fit_logistic(self.gram, self.labels, offsets, penalty, start, iterations, self.sample_weight)
        return Solution(whole, None, temperature)

    def _hold_out(self, rng: np.random.Generator) -> list[Ints]:
        folds: list[Ints] = []
        labels = self.labels[: len(self.groups)]
        for _, test in stratified_folds(labels, self.groups, rng) if len(labels) else ():
            if np.ptp(np.delete(self.labels, test)) and sum(map(len, folds)) < ENOUGH_HELD_OUT:
                folds.append(test)
        return folds

    def _calibrate(self, logits: Floats, held_out: list[Ints], expected: float) -> float:
        parts = []
        for each, test in zip(logits, held_out, strict=True):
            is_seen = np.bincount(np.delete(self.labels, test), minlength=len(each)) > 0
            parts.append(np.where(is_seen, each[:, test].T, ABSENT))
        rows = np.concatenate(held_out)
        scored = resample(np.arange(len(rows)), self.sample_weight[rows])
        return calibrate_confidence(np.vstack(parts)[scored], self.labels[rows[scored]], expected)


def _expect_temperature(spread: float, on_pile: Floats) -> float:
    """Return the prior's temperature, which a few held-out rows cannot settle, from the pile's logits.

    Self-training parts the texts cleanly whether or not it is right, the more so for few classes. But where
    the classes lie apart, the pile's rows lead by like margins, and where they overlap, many are near a tie.
    """
    margins = np.diff(np.partition(on_pile, -2, axis=0)[-2:], axis=0)
    overlap = (margins.std() / (margins.mean() + 1e-9) / USUAL_VARIATION) ** OVERLAP_POWER
    return (1 + spread / len(on_pile)) * float(np.clip(overlap, *OVERLAPS))
