"""What a classifier is given, as rows: texts, images or sounds, and sets of those."""

from collections.abc import Mapping, Sequence
from typing import Any

from gemel.data import Reading, Sets, as_sets
from gemel.data.columns import is_text_name, text_columns
from gemel.data.items import as_text, row_values
from gemel.data.media.kinds import head_of, peekable
from gemel.data.media.rows import kind_of_rows, media_sets
from gemel.data.media.values import is_several, members, rows_of
from gemel.data.media.visits import in_order, visit_of
from gemel.data.row_texts import RowText
from gemel.errors import GemelError

ItemColumn = str | Sequence[str] | None


def as_rows(
    X: Any, item: ItemColumn, kind: str | None, until: object = None, meta: Sequence[str] = ()
) -> Sets:
    """With no `kind`, it is told from `X`. A set's visits are put in order, and end with `until`.

    An image or sound always keeps its row's cells, and a text only beside `meta` or visits.
    """
    X = peekable(X)
    is_text = (kind or kind_of_rows(X, item)) == "text"
    rows = _texts(X, item, meta) if is_text else media_sets(X, item)
    if until is None and (rows.offsets is None or not any(map(visit_of, rows.items))):
        return rows
    sets = [in_order(rows.members(row), until) for row in range(len(rows))]
    if not all(sets):
        raise GemelError(f"Row {sets.index([])} has no visit until {until}; drop it, or allow later visits.")
    return Sets.of(sets)


def are_texts(rows: Sets) -> bool:
    return not rows.items or isinstance(rows.items[0], str)


def _texts(X: Any, item: ItemColumn, meta: Sequence[str]) -> Sets:
    if isinstance(X, Sets) or not _says_more(X, item, meta):
        return as_sets(X, item)
    table = list(rows_of(X))
    if not item and meta:
        item = text_columns(list(map(str, table[0])), Reading(meta=tuple(meta)), "The first row", "item=")
    values, sets = row_values(table, item), []
    for row, (value, cells) in enumerate(zip(values, table, strict=True)):
        sets.append(
            [RowText.of(as_text(text, row), cells, visit, f"row {row}") for visit, text in members(value)]
        )
        if not sets[-1]:
            raise GemelError(f"The set in row {row} is empty; drop the row or give it an item.")
    return Sets.of(sets) if any(map(is_several, values)) else Sets([text for (text,) in sets])


def _says_more(X: Any, item: ItemColumn, meta: Sequence[str]) -> bool:
    """Whether `X` is a table with metadata, or with a dict of visit -> set as its first item."""
    first = next(iter(head_of(X)), None)
    if not isinstance(first, Mapping):
        return False
    names = [item] if isinstance(item, str) else item or [name for name in first if is_text_name(str(name))]
    return bool(meta) or any(isinstance(first.get(name), Mapping) for name in names)
