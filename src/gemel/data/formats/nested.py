"""Columns inside nested objects, named with dots as in `--text data.text`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gemel.data.reading import Reading
from gemel.data.table import Record, Table, peek


def named_columns(reading: Reading) -> list[str]:
    """Return every column name that the user gave, or that a classifier remembers."""
    known = reading.remembered
    names = (*reading.text, *reading.labels, *reading.meta, *known.text, *known.labels)
    return [*names, *filter(None, (reading.set, reading.visit, reading.path, known.set, known.visit))]


def with_nested_columns(table: Table, names: Iterable[str]) -> Table:
    """Add a column for each dotted name that reaches a value. A number counts a list's members from 0."""
    dotted = [name for name in dict.fromkeys(names) if "." in name and name not in table.columns]
    if not dotted or table.plain:
        return table
    head, records = peek(table)
    found = [name for name in dotted if any(_reach(record.cells, name) is not None for record in head)]
    widened = (
        Record({**record.cells, **{name: _reach(record.cells, name) for name in found}}, record.line)
        for record in records
    )
    return replace(table, columns=(*table.columns, *found), records=widened)


def _reach(value: object, name: str) -> object:
    for key in name.split("."):
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value
