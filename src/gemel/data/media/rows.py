"""Images and sounds as the rows of a classifier: one item each, or a set of them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gemel.data.media.items import Item, Kind
from gemel.data.media.kinds import head_of, kind_of
from gemel.data.media.listing import Listing, list_media
from gemel.data.media.tables import column_kind
from gemel.data.media.values import is_several, rows_of
from gemel.data.media.visits import in_order
from gemel.data.reading import Reading
from gemel.data.rows import Row, gathered_rows
from gemel.data.sets import Sets, as_sets
from gemel.errors import GemelError


def kind_of_rows(X: Any, item: str | Sequence[str] | None = None) -> Kind:
    """Of what a classifier is given, after `peekable`. `item` names a data frame's column."""
    if isinstance(X, Sets):
        return kind_of(X.items)
    if isinstance(X, str) or item is None:
        return "text" if isinstance(X, str) else kind_of(X)
    head = head_of(X)
    if not all(isinstance(row, Mapping) for row in head):
        return kind_of(head)
    return column_kind(item if isinstance(item, str) else next(iter(item), ""), head, Path(), folders=False)


def media_sets(X: Any, item: str | Sequence[str] | None = None) -> Sets:
    """The rows of `X` as listed items. A stack of frames is a set."""
    if isinstance(X, Sets):
        return X
    if item and not isinstance(item, str) and len(item) > 1:
        raise GemelError("Images and sounds come from one column; put several in a cell as a list.")
    values = list(rows_of(X))
    if not values or isinstance(
        values[0][0] if isinstance(values[0], list | tuple) and values[0] else values[0], Item
    ):
        return as_sets(values)
    column = item if isinstance(item, str) else next(iter(item or ()), None)
    listing = list_media(values, Reading(path=column))
    if listing.rows != len(values):
        raise GemelError(
            "A folder or a table stands for one row; give a Path for each file, and a list for a set."
        )
    rows: list[list[Item]] = [[] for _ in values]
    for each in listing:
        rows[each.row].append(each)
    if not all(rows):
        raise GemelError(f"Row {rows.index([])} holds no {listing.kind}; drop the row.")
    cells = (each.cells.values() if each.cells else [values[each.row]] for each in listing)
    are_sets = len(listing) > len(rows) or any(is_several(cell) for row in cells for cell in row)
    return Sets.of(rows) if are_sets else Sets([row[0] for row in rows])


def by_row(listing: Listing) -> list[tuple[Item, list[Item]]]:
    """Each row of the input as an item that stands for it, and those of its items that were not skipped."""
    rows: dict[Hashable, tuple[Item, list[Item]]] = {}
    for item in sorted([*listing, *(bad.item for bad in listing.skipped)], key=lambda item: item.row):
        rows.setdefault(item.row, (item, []))
    for item in listing:
        rows[item.row][1].append(item)
    return list(rows.values())


def holds_sets(listing: Listing) -> bool:
    return any(item.set for item in listing) or len({item.row for item in listing}) < len(listing)


class MediaRows:
    """As `read.Rows`, where a row's `texts` are its items. A folder's files stand in a column `path`."""

    text_columns: tuple[str, ...] = ()
    are_authors = False

    def __init__(self, listing: Listing, until: object = None) -> None:
        self.are_sets, self.set_column = (
            holds_sets(listing),
            listing.reading.set or listing.reading.remembered.set,
        )
        listed = [(item, items, cells_of(item)) for item, items in by_row(listing)]
        self.columns = self.item_columns = tuple(
            dict.fromkeys(name for *_, cells in listed for name in cells)
        )
        self._rows = [
            Row(
                dict.fromkeys(self.columns) | cells,
                tuple(items),
                item.place,
                item.row,
                item.set or item.place,
            )
            for item, items, cells in listed
        ]
        if any(item.set for item in listing):
            self._rows, self.columns = gathered_rows(self._rows, self.columns)
            self._rows = [replace(row, texts=tuple(in_order(row.texts, until))) for row in self._rows]
        elif not self.are_sets:
            self._rows = [replace(row, set=None) for row in self._rows]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)


def cells_of(item: Item) -> dict[str, object]:
    if item.origin:
        return dict(item.cells)
    return {**({"set": item.set} if item.set else {}), "path": str(item.source), **item.cells}
