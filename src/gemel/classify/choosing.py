"""Choosing the mix and calibrating the confidence, by cross-validation on the rows' inner products."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.head import INTERCEPT, Labels, centred_gram
from gemel.classify.mix import DIALS, Mix, with_boilerplate
from gemel.classify.self_training import Pool, apply
from gemel.vectors.logistic import Floats, fit_logistic, softmax

FOLDS = 5
# Once so many rows have been held out, further folds would add time and little else.
ENOUGH_HELD_OUT = 1200
ABSENT = -1e4  # the score of a class that training did not see
TEMPERATURES = np.geomspace(0.2, 20, 41, dtype=np.float32)
# The spread of the logarithm of the temperature, as believed before any row is seen.
TEMPERATURE_SPREAD = 0.6


@dataclass(frozen=True)
class Evidence:
    """What another mix needs to displace the best so far."""

    rows: int  # with fewer held out, the defaults are surer than any choice
    errors: float  # less so many standard errors, its gain in Brier score
    gain: float  # must still exceed this


LIKELY = Evidence(rows=30, errors=1, gain=0)
# Boilerplate nearly always misleads, but where it does hold the label, a few rows show that plainly.
PLAIN = Evidence(rows=10, errors=3, gain=0.05)


@dataclass(frozen=True, eq=False)
class Problem:
    """Labelled rows, known by their inner products in each block and by their points in the pool's space."""

    products: Mapping[str, Floats]
    labels: Labels  # every class from 0 up has a row
    pool: Pool | None
    points: Floats
    merge: str | None  # the one to start from

    def part(self, rows: NDArray[np.intp]) -> Problem:
        products = {name: each[np.ix_(rows, rows)] for name, each in self.products.items()}
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        return replace(self, products=products, labels=labels, points=self.points[rows])

    def mixed(self, mix: Mix) -> Floats:
        return np.asarray(sum(weight * self.products[name] for name, weight in mix.weights.items() if weight))

    @cached_property
    def discriminant(self) -> Floats:
        assert self.pool
        usual = Mix.default(self.products, self_training=True, merge=self.merge)
        gram = centred_gram(self.mixed(usual).__matmul__)
        return self.pool.discriminant(self.points, self.labels, gram)

    def offsets(self, mix: Mix, points: Floats) -> Floats:
        if mix.self_training:
            return mix.self_training * apply(self.discriminant, points)
        return np.zeros((len(points), self.labels.max() + 1), np.float32)

    def fit(self, mix: Mix) -> Floats:
        gram = centred_gram(self.mixed(mix).__matmul__)
        return fit_logistic(gram, self.labels, self.offsets(mix, self.points), mix.regularisation)


def choose(
    problem: Problem, mix: Mix, groups: NDArray[Any], allowed: Callable[[Mix], bool], rng: np.random.Generator
) -> tuple[Mix, float]:
    """The best mix, starting from `mix`, and the temperature that its scores are to be divided by."""
    folds = [(train, test, problem.part(train)) for train, test in _folds(problem.labels, groups, rng)]
    if not folds:
        return mix, _usual_temperature(mix, problem.labels.max() + 1)
    truth = problem.labels[np.concatenate([test for _, test, _ in folds])]

    def held_out(mix: Mix) -> Floats:
        products = problem.mixed(mix)
        return np.vstack([_held_out_scores(problem, products, mix, *fold) for fold in folds])

    scores, tried = held_out(mix), [mix]
    learnable = scores[np.arange(len(truth)), truth] > ABSENT
    for dial, needed in [*((dial, LIKELY) for dial in DIALS), (with_boilerplate, PLAIN)]:
        if learnable.sum() < needed.rows:
            continue
        bar, lead = _losses(scores[learnable], truth[learnable]), needed.gain
        for other in list(dial(mix)):
            if other in tried or not any(other.weights.values()) or not allowed(other):
                continue
            tried.append(other)
            other_scores = held_out(other)
            gains = bar - _losses(other_scores[learnable], truth[learnable])
            if (sure_gain := gains.mean() - needed.errors * gains.std() / len(gains) ** 0.5) > lead:
                mix, scores, lead = other, other_scores, sure_gain
    if learnable.sum() >= LIKELY.rows or mix != tried[0]:
        mix = replace(mix, chosen_by="cross-validation")
    return mix, _temperature(mix, scores, truth)


def _folds(
    labels: Labels, groups: NDArray[Any], rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Deal whole groups to the folds, class by class. scikit-learn's splitters refuse classes of one row."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first)), labels[first]))
    fold_of = (np.argsort(order) % FOLDS)[group_of]
    held_out = 0
    for fold in np.unique(fold_of):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        if len(set(labels[train])) > 1 and held_out < ENOUGH_HELD_OUT:
            held_out += len(test)
            yield train, test


def _held_out_scores(
    problem: Problem,
    products: Floats,
    mix: Mix,
    train: NDArray[np.intp],
    test: NDArray[np.intp],
    part: Problem,
) -> Floats:
    coefficients = part.fit(mix)
    centred = np.zeros((len(products), coefficients.shape[1]), np.float32)
    centred[train] = coefficients - coefficients.mean(axis=0)
    raw = products @ centred
    known = raw[test] - raw[train].mean(axis=0) + INTERCEPT * coefficients.sum(axis=0)
    scores = np.full((len(test), problem.labels.max() + 1), ABSENT, np.float32)
    scores[:, np.unique(problem.labels[train])] = known + part.offsets(mix, problem.points[test])
    return scores


def _losses(scores: Floats, truth: Labels) -> Floats:
    """Each row's Brier score at the best temperature. It moves with accuracy, but more smoothly."""

    def brier(temperature: np.float32) -> Floats:
        chances = softmax(scores / temperature)
        losses: Floats = (chances * chances).sum(axis=1) - 2 * chances[np.arange(len(truth)), truth]
        return losses

    return min(map(brier, TEMPERATURES[::2]), key=lambda losses: float(losses.sum()))


def _usual_temperature(mix: Mix, classes: int) -> float:
    """Self-training parts the texts cleanly whether or not it is right, the more so for few classes."""
    return 1 + mix.self_training / classes


def _temperature(mix: Mix, scores: Floats, truth: Labels) -> float:
    """The temperature at which the top probability best foretells whether the top class is right."""
    right, usual = scores.argmax(axis=1) == truth, _usual_temperature(mix, scores.shape[1])

    def surprise(temperature: np.float32) -> float:
        confidence = softmax(scores / temperature).max(axis=1).clip(1e-4, 1 - 1e-4)
        belief = np.log(temperature / usual) ** 2 / (2 * TEMPERATURE_SPREAD**2)
        return float(belief - np.log(np.where(right, confidence, 1 - confidence)).sum())

    return float(min(TEMPERATURES, key=surprise))
