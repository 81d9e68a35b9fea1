"""Held-out rows that nearly repeat a row trained on, and so make the scores too high."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gemel.data import Sets
from gemel.evaluation.classifiers.held_out import Fold

if TYPE_CHECKING:
    from gemel.classify.study import Study, System

CHECKED_ROWS, ROWS_AT_ONCE = 500, 2000
# The cosine from which rows are near-duplicates: of texts' word n-grams, and of other items' vectors.
SAME_WORDS, SAME_VECTORS = 0.85, 0.98
# Any collection of short texts has a few such pairs, and fewer than this move no score by a point.
LEAST_SHARE = 0.02


@dataclass(frozen=True)
class Overlap:
    checked: int
    found: int

    def warning(self) -> str | None:
        if self.found < max(1, LEAST_SHARE * self.checked):
            return None
        return (
            f"Of {self.checked:,} held-out rows checked, {self.found:,} are near-duplicates of rows "
            "trained on, so the scores may be too high; remove them, or keep them together with --group."
        )


def with_test_rows(study: Study, test: Sets) -> Overlap:
    system, name, bar = _measure(study)
    view, sample = study.view(system), test.take(_spread(len(test), CHECKED_ROWS))
    block = view.features.only([name]).transform(sample)[name]
    return Overlap(len(sample), _near(block, view.blocks[name], bar))


def across_folds(study: Study, folds: Sequence[Fold]) -> Overlap:
    system, name, bar = _measure(study)
    block, checked, found = study.view(system).blocks[name], 0, 0
    for fold in folds:
        sample = fold.held_out[_spread(len(fold.held_out), CHECKED_ROWS // len(folds))]
        checked, found = checked + len(sample), found + _near(block[sample], block[fold.training], bar)
    return Overlap(checked, found)


def _measure(study: Study) -> tuple[System, str, float]:
    if study.model.encoder.kind == "text":
        return "tfidf", "words", SAME_WORDS
    return "gemel", next(iter(study.view("gemel").blocks)), SAME_VECTORS


def _spread(rows: int, most: int) -> list[int]:
    return list(range(0, rows, -(-rows // most)))


def _near(held_out: Any, training: Any, bar: float) -> int:
    near = np.zeros(held_out.shape[0], bool)
    for start in range(0, training.shape[0], ROWS_AT_ONCE):
        near |= (training[start : start + ROWS_AT_ONCE] @ held_out.T >= bar).sum(axis=0) > 0
    return int(near.sum())
