"""What to label next: rows that are typical of many others of which the classifier is unsure."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import CHARACTERS
from gemel.classify.choices import Choices
from gemel.classify.head import inner_products
from gemel.classify.mix import Mix
from gemel.classify.predictor import Chances
from gemel.classify.study import Study
from gemel.classify.threads import BLAS
from gemel.data import Sets
from gemel.model import Model
from gemel.vectors.encoder import Floats

# All pairs of the candidates are compared. Of more rows, the unsure are the likelier to be among them.
CANDIDATES, CANDIDATES_A_ROW = 4000, 3
MOST_CHARACTERS = 20_000_000
SHARPNESS = 2  # a row's need of a label is its doubt to this power
LEAST_NEED = 1e-6
# Rows this alike are near-duplicates: texts by their character n-grams, and other items by their vectors.
SAME_TEXT, SAME_ITEM = 0.8, 0.98


@dataclass(frozen=True)
class Suggestion:
    """`prediction` and `confidence` are None before any fit, and tuples with several label columns."""

    row: int
    item: Any
    prediction: Any = None
    confidence: Any = None


def suggestions(
    model: Model, rows: Sets, count: int, choices: Choices, chances: Sequence[Chances], classes: Iterable[Any]
) -> list[Suggestion]:
    """`chances` and `classes` hold an array for each label column, and none before any fit."""
    doubt = doubts(chances) if chances else np.ones(len(rows))
    with BLAS.at_most(choices.threads):
        chosen = suggested(model, rows, doubt, count, replace(choices, merge="mean", ngrams="auto"))
    found = [Suggestion(row, item) for row, item in zip(chosen, rows.take(chosen).rows(), strict=True)]
    if not chances:
        return found
    names = [each[ours[chosen].argmax(axis=1)] for each, ours in zip(classes, chances, strict=True)]
    answers = zip(found, _by_row(names), _by_row([each[chosen].max(axis=1) for each in chances]), strict=True)
    return [replace(each, prediction=name, confidence=chance) for each, name, chance in answers]


def _by_row(columns: Sequence[NDArray[Any]]) -> list[Any]:
    """Each row's value or, with several label columns, a tuple of them."""
    values: list[list[Any]] = [column.tolist() for column in columns]
    return values[0] if len(values) == 1 else list(zip(*values, strict=True))


def doubts(chances: Sequence[Chances]) -> NDArray[np.float64]:
    """For each row, one less the lead of its best class, in the label column where that is smallest."""
    return np.asarray(np.max([1 - np.diff(np.sort(each)[:, -2:])[:, 0] for each in chances], axis=0))


def suggested(
    model: Model, rows: Sets, doubt: NDArray[np.float64], count: int, choices: Choices
) -> list[int]:
    """At most `count` rows, the most worth labelling first. With equal `doubt`, they are typical ones."""
    needs = doubt**SHARPNESS + LEAST_NEED
    candidates, needs = _candidates(rows, needs, count, np.random.default_rng(choices.seed))
    if not len(candidates):
        return []
    labels = {"": np.zeros(len(candidates), int)}
    study = Study(model, rows.take(candidates.tolist()), labels, None, (), choices)
    blocks = study.view("gemel").blocks
    weights = Mix.default(blocks, self_training=False).weights
    likeness, same = np.zeros((len(candidates),) * 2, np.float32), None
    for name in (name for name, weight in weights.items() if weight):
        products = inner_products(blocks[name])
        likeness += np.float32(weights[name] / sum(weights.values())) * products
        if name == CHARACTERS and not study.are_sets:
            same = products >= SAME_TEXT
    same = likeness >= SAME_ITEM if same is None else same
    return candidates[_covering(likeness, needs.astype(np.float32), same, count)].tolist()  # type: ignore[no-any-return]


def _candidates(
    rows: Sets, needs: NDArray[np.float64], count: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """A sample in proportion to need, without blank rows, and how much need each of them stands for."""
    sizes = np.array([sum(map(_size, rows.members(row))) for row in range(len(rows))])
    priorities = needs / (1 - rng.random(len(rows))) * (sizes > 0)
    order = np.argsort(-priorities)[: np.count_nonzero(sizes)]
    affordable = min(CANDIDATES, int(np.searchsorted(np.cumsum(sizes[order]), MOST_CHARACTERS)))
    taken = max(affordable, min(CANDIDATES_A_ROW * count, CANDIDATES), count)
    bar = priorities[order[taken]] if taken < len(order) else 0
    return order[:taken], np.maximum(needs[order[:taken]], bar)


def _size(item: object) -> int:
    return len(item.strip()) if isinstance(item, str) else 1


def _covering(likeness: Floats, needs: Floats, same: NDArray[np.bool_], count: int) -> list[int]:
    """Each next row adds most to how near the needy rows are to a chosen one.

    A row's gain only falls, so only that of the seeming best is computed anew.
    """
    covered, barred = np.zeros(len(needs), np.float32), np.zeros(len(needs), bool)
    gains, chosen = [(-np.inf, row) for row in range(len(needs))], list[int]()
    while gains and len(chosen) < count:
        _, row = heapq.heappop(gains)
        if barred[row]:
            continue
        gain = float(np.maximum(likeness[row] - covered, 0) @ needs)
        if gains and gain < -gains[0][0]:
            heapq.heappush(gains, (-gain, row))
        else:
            chosen.append(row)
            covered = np.maximum(covered, likeness[row])
            barred |= same[row]
    return chosen
