"""`Detector`: a featurizer that learns from the labels what to look for, and gives a score for each class."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from gemel.classify.features.featurizer import Attribution, Blocks, FeatureConfig, Featurizer, Gradients
from gemel.data import Dataset
from gemel.vectors.encoder import Floats, Ints


@dataclass(frozen=True, eq=False)
class Detector(Featurizer):
    """It lets one part of a row decide, which a linear head on the whole row cannot.

    `prepare` and `describe` are slow and see no label, so they are cached. `learn` is quick.
    """

    per_fold = True
    block: ClassVar[str]
    most_classes: ClassVar[float] = np.inf  # with more, it is left out
    weights: Floats = field(kw_only=True)  # (what describes an item, classes)
    offset: Floats = field(kw_only=True)  # (classes,), like the scale; they standardise the scores
    scale: Floats = field(kw_only=True)

    @classmethod
    def prepare(cls, data: Dataset, config: FeatureConfig) -> Self:
        """Return one that can describe rows, but has learned nothing."""
        raise NotImplementedError

    def describe(self, data: Dataset) -> Iterable[Floats]:
        """Return (items, ..., width) for each row."""
        raise NotImplementedError

    def solve(self, rows: Sequence[Floats], targets: Floats) -> Floats:
        """Return the `weights` for these descriptions, and each column of centred `targets`, one a row."""
        raise NotImplementedError

    def pool(self, row: Floats, weights: Floats) -> Floats:
        """Return the score of each class."""
        raise NotImplementedError

    def pool_others(self, row: Floats) -> Floats:
        """Return (items, classes): the scores of a set without each of its items."""
        raise NotImplementedError

    def learn(
        self,
        rows: Sequence[Floats],
        targets: Floats,
        sample_weight: Floats,
        folds: Sequence[tuple[Ints, Ints]],
    ) -> tuple[Self, Floats]:
        """Return what all `rows` teach, and as their block the scores that each fold got from the others.

        So the head weighs the scores as they will be for new rows. A class's are scaled by their correlation
        with its `targets`, (rows, classes), unless that is negative, which is chance.
        """
        by_fit = []  # all fits are columns of one problem, in which a held-out row has no target
        for train in (*(train for train, _ in folds), np.arange(len(rows))):
            known = np.bincount(train, sample_weight[train], len(rows))
            by_fit.append((targets - np.average(targets, 0, known)) * known[:, None])
        weights = self.solve(rows, np.hstack(by_fit, dtype=np.float32))
        *by_fold, found = np.hsplit(np.stack([self.pool(row, weights) for row in rows]), len(by_fit))
        scores = np.zeros_like(targets)
        for each, (train, test) in zip(by_fold, folds, strict=True):
            scores[test] = _standardise(each, each[train])[test]
        gains = np.mean(_standardise(scores, scores) * _standardise(targets, targets), axis=0).clip(0)
        gains /= np.linalg.norm(gains) or 1
        weights = np.hsplit(weights, len(by_fit))[-1].copy()
        learned = replace(self, weights=weights, offset=found.mean(axis=0), scale=gains / _deviation(found))
        return learned, scores * gains

    def score(self, rows: Iterable[Floats]) -> Blocks:
        found = np.reshape([self.pool(row, self.weights) for row in rows], (-1, len(self.scale)))
        return {self.block: ((found - self.offset) * self.scale).astype(np.float32)}

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        return self.score(self.describe(raw))

    @property
    def default_weights(self) -> dict[str, float]:
        return {self.block: 0}

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        return _LeaveOneOut(self, raw)


UNLEARNED: dict[str, Any] = dict.fromkeys(("weights", "offset", "scale"), np.empty(0, np.float32))


def reduce_others(combine: np.ufunc, values: Floats) -> Floats:
    """Return for each of the `values` what all the others `combine` to. Minus infinity must be neutral."""
    padded = np.pad(values, [(1, 1), (0, 0)], constant_values=-np.inf)
    return np.asarray(combine(combine.accumulate(padded)[:-2], combine.accumulate(padded[::-1])[-3::-1]))


class _LeaveOneOut(Attribution):
    def __init__(self, detector: Detector, data: Dataset) -> None:
        self._detector, self._rows = detector, list(detector.describe(data))
        self.blocks = detector.score(self._rows)

    def items(self, gradients: Gradients) -> Any:
        detector, name, effects = self._detector, self._detector.block, []
        for row, scores, gradient in zip(self._rows, self.blocks[name], gradients[name], strict=True):
            others = detector.pool_others(row) if len(row) > 1 else detector.offset[None]
            effects.append((scores - (others - detector.offset) * detector.scale) @ gradient)
        return np.concatenate(effects)


def _standardise(values: Floats, like: Floats) -> Floats:
    return np.asarray((values - like.mean(axis=0)) / _deviation(like))


def _deviation(values: Floats) -> Floats:
    return np.asarray(values.std(axis=0) + np.float32(1e-6))
