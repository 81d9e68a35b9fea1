"""Heat maps: a head's logits for one row, divided among the places of its deciding image or sound."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logsumexp, softmax

from gemel.classify.decision import Doubles
from gemel.classify.explanation import Explanation, Heat
from gemel.classify.heads import Head
from gemel.data import Dataset
from gemel.media import Bytes, decode_items
from gemel.model import Model

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps

SMALLEST_CELL, MOST_CELLS = 4, 4096  # in pixels a side; of a map


def add_heat(
    explanation: Explanation,
    row: Dataset,
    column: int,
    head: Head,
    model: Model,
    attention: AttentionMaps | None = None,
) -> Explanation:
    """Return the `explanation` of a `row`, whose class is still a number, with its deciding item's heat.

    A classifier of format 1 has an `attention` layer, which draws its maps instead.
    """
    first, *others = explanation.items
    picture, overall, classes = (
        attention.compute(first.item, column) if attention else _draw(row, first.index, column, head, model)
    )
    heat = Heat(picture, overall, classes, explanation.prediction)
    return replace(explanation, items=(replace(first, heat=heat), *others))


def _draw(row: Dataset, item: int, column: int, head: Head, model: Model) -> tuple[Bytes, Any, Any]:
    picture = _show(model.encoder.members[0], row.items[item])
    cell = max(math.sqrt(picture[..., 0].size / MOST_CELLS), SMALLEST_CELL)
    rows, columns = (max(round(size / cell), 1) for size in picture.shape[:2])
    source, logits, slopes = _select_classes(row, column, head)
    maps = np.zeros((len(logits), rows, columns))
    for regions in head.locate(row, item, source, slopes.astype(np.float32)):
        maps += regions.draw(rows, columns)
    signs = (maps - np.median(maps, axis=(1, 2), keepdims=True)).clip(0).max(axis=0) + 1e-9
    maps += (logits - maps.sum(axis=(1, 2)))[:, None, None] / (rows * columns)  # what has no place
    return picture, np.float32(signs / signs.sum()), np.float32(maps)


def _select_classes(row: Dataset, column: int, head: Head) -> tuple[int, Doubles, Doubles]:
    """Return the head's label column behind this one or this tag, our logits, and their slopes in its."""
    by_column, _ = head.forward(row, row)
    if head.thresholds is not None:
        slopes = np.outer(np.arange(len(head.thresholds)) == column, [0.0, 1.0])
        return 0, by_column[0][0] @ slopes, slopes
    if not (hierarchy := head.hierarchies.get(column)):
        return column, by_column[column][0], np.eye(by_column[column].shape[1])
    is_member = np.eye(hierarchy.classes, dtype=bool)[list(hierarchy.parents)]
    fine = np.where(is_member, by_column[hierarchy.fine].T, -1e6)
    return hierarchy.fine, logsumexp(fine, axis=0), softmax(fine, axis=0)


def _show(encoder: Any, item: Any) -> Bytes:
    """Return an image's picture, or a sound's pieces side by side with the low bands at the bottom."""
    if encoder.kind == "sound":
        return np.hstack([*encoder.decode_pieces([item])[0]])[::-1]
    ((_, picture),) = decode_items([item], encoder.inputs.picture)
    return picture.copy()
