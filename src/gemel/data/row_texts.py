"""Texts that keep their row's metadata and visit, as listed images and sounds do."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from gemel.data.columns import named_column
from gemel.data.labels import cell_label
from gemel.data.reading import Reading
from gemel.data.table import Record, Table
from gemel.errors import GemelError

Keeper = Callable[[Sequence[str], Record], tuple[str, ...]]


class RowText(str):
    cells: Mapping[str, object]
    visit: str | None
    origin: str  # the table and line, or the row in Python

    @staticmethod
    def of(text: str, cells: Mapping[str, object], visit: str | None, origin: str) -> RowText:
        kept = RowText(text)
        kept.cells, kept.visit, kept.origin = cells, visit, origin
        return kept


def in_place_of(old: str, new: str) -> str:
    """`new`, with whatever `old` kept."""
    return RowText.of(new, old.cells, old.visit, old.origin) if isinstance(old, RowText) else new


def visit_in(cells: Mapping[str, object], column: str | None, origin: str) -> str | None:
    if column is None:
        return None
    if (visit := cell_label(cells.get(column), origin)) is None:
        raise GemelError(f"{origin} has nothing in column {column!r}; give every row a visit.")
    return str(visit)


def keeper(table: Table, reading: Reading) -> Keeper | None:
    """What turns a record's texts into `RowText`s; None unless `reading` names metadata or visits."""
    if not (reading.meta or reading.visit):
        return None
    meta = {name: named_column(name, table.columns, table.file, "--meta") for name in reading.meta}
    visits = reading.visit and named_column(reading.visit, table.columns, table.file, "--visit")

    def keep(texts: Sequence[str], record: Record) -> tuple[str, ...]:
        origin = f"{table.file}:{record.line}"
        cells = {name: record.cells.get(column) for name, column in meta.items()}
        visit = visit_in(record.cells, visits, origin) if any(map(str.strip, texts)) else None
        return tuple(RowText.of(text, cells, visit, origin) for text in texts)

    return keep
