"""What a `Classifier` refuses, before any long work."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.given import are_texts
from gemel.classify.metadata import FEWEST_ROWS, Metadata, digest
from gemel.data import Sets, as_label_columns, as_labels
from gemel.data.reading import warn
from gemel.data.table import listed
from gemel.errors import GemelError


def labels_by_name(y: Any, names: Sequence[str]) -> list[NDArray[Any]]:
    """The columns of `y` in the order of `names` or, where it has none of those, in its own."""
    columns = as_label_columns(y)
    if set(columns) == set(names):
        return [columns[name] for name in names]
    if len(columns) != len(names) or not columns.keys().isdisjoint(names):
        raise GemelError(f"The classifier predicts the label columns {listed(names)}; give those.")
    return list(columns.values())


def as_groups(groups: Any) -> NDArray[Any] | None:
    try:
        return None if groups is None else as_labels(groups)
    except GemelError:
        raise GemelError(
            "The groups have a gap, or values of mixed or other types; "
            "give each text one, all strings or all integers."
        ) from None


def check_rows(rows: Sets, labels: Mapping[str, NDArray[Any]], groups: NDArray[Any] | None) -> None:
    noun = ("text" if are_texts(rows) else "item") if rows.offsets is None else "set"
    for name, values in (*(("labels", column) for column in labels.values()), ("groups", groups)):
        if values is not None and len(values) != len(rows):
            raise GemelError(
                f"There are {len(rows)} {noun}s but {len(values)} {name}; give one for each {noun}."
            )
    for name, column in labels.items() or [("", np.empty(0))]:
        if len(classes := np.unique(column)) < 2:
            where = f" in column {name!r}" if len(labels) > 1 else ""
            found = f"Every label{where} is {classes[0].item()!r}" if len(classes) else "There are no labels"
            raise GemelError(f"{found}; give examples of two classes or more.")
    if all(isinstance(item, str) and not item.strip() for item in rows.items):
        raise GemelError("Every text is empty; check that the right column was given.")


def check_meta(rows: Sets, meta: Sequence[str]) -> None:
    table = Metadata.learn(rows, meta)
    table.transform(rows)  # refuses a slip among numbers
    by_field = zip(*(table.values(rows.members(row)) for row in range(len(rows))), strict=True)
    columns = [[value for value in values if value] for values in by_field]
    if not any(columns):
        raise GemelError(f"There is nothing in {listed(meta)}; name columns that hold values.")
    for field, values in zip(table.fields, columns, strict=True):
        if field.last or field.scale:
            continue
        unused = [value for value in values if digest(value.category) not in field.categories]
        if not values:
            warn(f"The column {field.column!r} is empty in every labelled row, so it tells nothing.")
        elif len(unused) > len(values) / 2:
            warn(
                f"The column {field.column!r} counts as many separate categories, such as "
                f"{unused[0].category!r:.40}, and those of fewer than {FEWEST_ROWS} rows are not used; "
                "if it holds amounts or dates, write them as bare numbers."
            )
