"""Choosing the linear head's hyperparameters and temperature, by cross-validation on Gram matrices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gemel.classify.features.self_training import Discriminant, SelfTraining, apply_discriminant
from gemel.classify.hyperparameters import Hyperparameters, SearchStep, coordinate_search
from gemel.vectors.calibration import calibrate_confidence, calibrated_brier_scores
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import INTERCEPT, centre_gram, fit_logistic
from gemel.vectors.splits import resample, stratified_folds

# Once so many rows have been held out, further folds would add time and little else.
ENOUGH_HELD_OUT = 1200
ABSENT = -1e4  # the logit of a class that training did not see
# Of the pile's margins, the usual standard deviation over the mean; the power of its ratio to that by which
# the expected temperature is scaled; and the limits of that factor. Measured on thirteen tasks.
USUAL_VARIATION, OVERLAP_POWER, OVERLAPS = 0.52, 3, (0.2, 2)


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """Logistic regression on rows that are known by their inner products, so that blocks mix by a sum."""

    grams: Mapping[str, Floats]  # by block
    labels: Ints  # every class from 0 up has a row
    sample_weight: Floats
    self_training: SelfTraining | None
    points: Floats  # the rows on its axes
    self_training_weights: Mapping[str, float]  # of the blocks, while it runs

    def take(self, rows: Ints) -> KernelProblem:
        grams = {name: each[np.ix_(rows, rows)] for name, each in self.grams.items()}
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        return replace(
            self, grams=grams, labels=labels, sample_weight=self.sample_weight[rows], points=self.points[rows]
        )

    def mix(self, weights: Mapping[str, float]) -> Floats:
        """Return the weighted sum of the Gram matrices."""
        return np.asarray(sum(weight * self.grams[name] for name, weight in weights.items() if weight))

    @cached_property
    def discriminant(self) -> Discriminant:
        """What self-training learns from these labels."""
        assert self.self_training
        gram = centre_gram(self.mix(self.self_training_weights).__matmul__)
        return self.self_training.fit_discriminant(self.points, self.labels, self.sample_weight, gram)

    def offsets(self, hyperparameters: Hyperparameters, points: Floats) -> Floats | float:
        """Return the logits that self-training adds at the `points` of other rows."""
        spread = hyperparameters.self_training
        return spread * apply_discriminant(self.discriminant.weights, points) if spread else 0

    def solve(self, hyperparameters: Hyperparameters) -> Floats:
        """Return the dual coefficients, (rows, classes)."""
        gram = centre_gram(self.mix(hyperparameters.weights).__matmul__)
        offsets = np.zeros((len(self.labels), self.labels.max() + 1), np.float32)
        if hyperparameters.self_training:
            offsets += hyperparameters.self_training * self.discriminant.labelled_logits
        return fit_logistic(
            gram, self.labels, offsets, hyperparameters.regularisation, sample_weight=self.sample_weight
        )


def search(
    problem: KernelProblem,
    defaults: Hyperparameters,
    feature_steps: Sequence[SearchStep],
    groups: Ints,
    rng: np.random.Generator,
    adjustment: Floats,
) -> tuple[Hyperparameters, float]:
    """Return the best hyperparameters, and the temperature that their logits are to be divided by.

    The `adjustment` for rare classes is added to the logits before they are scored and calibrated.
    """
    classes = problem.labels.max() + 1
    folds = [(train, test, problem.take(train)) for train, test in _inner_folds(problem.labels, groups, rng)]
    if not folds:
        return defaults, _expected_temperature(defaults, classes)
    held_out = np.concatenate([test for _, test, _ in folds])
    scored = resample(np.arange(len(held_out)), problem.sample_weight[held_out])
    truth = problem.labels[held_out[scored]]

    def cross_val_logits(candidate: Hyperparameters) -> Floats:
        gram = problem.mix(candidate.weights)
        logits = np.vstack([_predict_fold(problem, gram, candidate, *fold) for fold in folds])[scored]
        return np.where(logits > ABSENT, logits + adjustment, logits)

    learnable = np.concatenate(
        [np.isin(problem.labels[test], problem.labels[train]) for train, test, _ in folds]
    )[scored]

    def loss(logits: Floats) -> Floats:
        return calibrated_brier_scores(logits[learnable], truth[learnable])

    steps = [SearchStep(_try_self_training), *feature_steps]
    best, logits = coordinate_search(defaults, steps, cross_val_logits, loss, learnable.sum())
    expected = _expected_temperature(best, classes) * _measure_overlap(problem, best)
    return best, calibrate_confidence(logits, truth, expected)


def _try_self_training(best: Hyperparameters) -> list[Hyperparameters]:
    return [replace(best, self_training=spread) for spread in (best.self_training / 3, 0.0)]


def _inner_folds(labels: Ints, groups: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    held_out = 0
    for train, test in stratified_folds(labels, groups, rng):
        if len(set(labels[train])) > 1 and held_out < ENOUGH_HELD_OUT:
            held_out += len(test)
            yield train, test


def _predict_fold(
    problem: KernelProblem,
    gram: Floats,
    candidate: Hyperparameters,
    train: Ints,
    test: Ints,
    fold: KernelProblem,
) -> Floats:
    """Return the logits of the `test` rows. `fold` is the problem of the `train` rows alone."""
    coefficients = fold.solve(candidate)
    centred = np.zeros((len(gram), coefficients.shape[1]), np.float32)
    centred[train] = coefficients - coefficients.mean(axis=0)
    products = gram @ centred
    seen = products[test] - products[train].mean(axis=0) + INTERCEPT * coefficients.sum(axis=0)
    logits = np.full((len(test), problem.labels.max() + 1), ABSENT, np.float32)
    logits[:, np.unique(problem.labels[train])] = seen + fold.offsets(candidate, problem.points[test])
    return logits


def _expected_temperature(hyperparameters: Hyperparameters, classes: int) -> float:
    """Self-training parts the texts cleanly whether or not it is right, the more so for few classes."""
    return 1 + hyperparameters.self_training / classes


def _measure_overlap(problem: KernelProblem, hyperparameters: Hyperparameters) -> float:
    """Return a factor for the temperature, which a few held-out rows cannot settle, from the pile.

    Where the classes lie apart, its rows lead by like margins. Where they overlap, many are near a tie.
    """
    if not (problem.self_training and hyperparameters.self_training and problem.labels.any()):
        return 1
    margins = np.diff(np.sort(problem.offsets(hyperparameters, problem.self_training.points))[:, -2:])
    variation = margins.std() / (margins.mean() + 1e-9)
    return float(np.clip((variation / USUAL_VARIATION) ** OVERLAP_POWER, *OVERLAPS))
