"""What a classifier is given, as rows: texts, images or sounds, and sets of those."""

from collections.abc import Sequence
from typing import Any

from gemel.errors import GemelError
from gemel.read import Sets, as_sets
from gemel.read.media import peekable
from gemel.read.media.rows import kind_of_rows, media_sets
from gemel.read.media.visits import in_order


def as_rows(X: Any, item: str | Sequence[str] | None, kind: str | None, until: object = None) -> Sets:
    """With no `kind`, it is told from `X`. A set's visits are put in order, and end with `until`."""
    X = peekable(X)
    if (kind or kind_of_rows(X, item)) == "text":
        return as_sets(X, item)
    rows = media_sets(X, item)
    if rows.offsets is None and until is None:
        return rows
    sets = [in_order(rows.members(row), until) for row in range(len(rows))]
    if not all(sets):
        raise GemelError(f"Row {sets.index([])} has no visit until {until}; drop it, or allow later visits.")
    return Sets.of(sets)


def are_texts(rows: Sets) -> bool:
    return not rows.items or isinstance(rows.items[0], str)
