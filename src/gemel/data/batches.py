"""From the records of tables to batches of a `Dataset`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gemel.data.columns import is_text_name
from gemel.data.dataset import Cells, Dataset
from gemel.data.files import is_folder
from gemel.data.kinds import cell_path, media_files_in
from gemel.data.labels import cell_label
from gemel.data.media.images import as_array
from gemel.data.media.items import Item, Kind, Sound
from gemel.data.reading import Reading, Schema
from gemel.data.schema import FILE
from gemel.data.table import Record, Table, is_gap, joined_text, listed
from gemel.data.values import is_image, is_set, members
from gemel.errors import GemelError

BATCH_ROWS, BATCH_CHARACTERS = 2048, 2_000_000  # a batch's features then take some tens of megabytes


def table_texts(
    table: Table, schema: Schema, reading: Reading, *, lists: bool = False
) -> Iterator[tuple[Record, Any]]:
    """Each record with its text. With `lists`, a cell that holds a list gives a list of texts."""
    columns, missing, first = schema.text, 0, 0
    for record in table:
        cell = record.cells.get(columns[0]) if lists and len(columns) == 1 else None
        try:
            text = (
                _listed_texts(cell, columns[0])
                if isinstance(cell, list)
                else joined_text(record.cells, columns)
            )
        except GemelError as error:
            raise GemelError(f"{table.file}, line {record.line}: {error}") from None
        if not text and record.cells.keys().isdisjoint(columns):
            missing, first = missing + 1, first or record.line
        yield record, text
    if missing:
        reading.notify(
            f"{table.file}, line {first}: the key {listed(columns)} is missing "
            f"({missing} such in all), so the text counts as empty."
        )


def table_batches(
    table: Table, schema: Schema, reading: Reading, kind: Kind, *, lists: bool = True
) -> Iterator[Dataset]:
    """A row for each record, in batches. Sets are named but not gathered, and no media file is opened."""
    is_file = kind != "text" and table.plain

    def batch(rows: Sequence[tuple[Record, Any]]) -> Dataset:
        cells = [record.cells for record, _ in rows]
        locations = [table.file if is_file else f"{table.file}:{record.line}" for record, _ in rows]
        if is_file:
            values = [Item(Path(table.file))]
        elif kind == "text":
            values = [text for _, text in rows]
        else:
            base, column = Path(table.file).parent, schema.text[0]
            values = [cell_items(each, column, base, at) for each, at in zip(cells, locations, strict=True)]
        return replace(build_dataset(kind, values, locations, cells, schema), columns=table.columns)

    pending, characters = [], 0
    for row in (
        table_texts(table, schema, reading, lists=lists) if kind == "text" else ((r, "") for r in table)
    ):
        pending.append(row)
        characters += len(row[1]) if isinstance(row[1], str) else sum(map(len, row[1]))
        if characters >= BATCH_CHARACTERS or len(pending) >= BATCH_ROWS:
            yield batch(pending)
            pending, characters = [], 0
    if pending:
        yield batch(pending)


def coalesce(batches: Iterable[Dataset]) -> Iterator[Dataset]:
    """Join small batches, such as those of a folder with one text in each file."""
    pending: list[Dataset] = []
    rows = characters = 0
    for batch in batches:
        pending.append(batch)
        rows, characters = rows + len(batch), characters + count_characters(batch.items)
        if rows >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield Dataset.concat(pending)
            pending, rows, characters = [], 0, 0
    if pending:
        yield Dataset.concat(pending)


def count_characters(items: Sequence[Any]) -> int:
    return sum(map(len, items)) if items and isinstance(items[0], str) else 0


def build_dataset(
    kind: Kind, values: Sequence[Any], locations: Sequence[str], cells: Sequence[Cells], schema: Schema
) -> Dataset:
    """Rows whose `values` are checked items, lists of them, or dicts of visit -> list.

    `schema` says which of the `cells` give the rows' labels, sets and visits.
    """

    def column(name: str) -> list[Any]:
        return [cell_label(each.get(name), at) for each, at in zip(cells, locations, strict=True)]

    def names(name: str | None) -> list[str | None]:
        return [None if value is None else str(value) for value in column(name)] if name else []

    data = replace(
        Dataset.from_items(values, kind),
        locations=locations,
        cells=cells,
        visits=names(schema.visit),
        names=names(schema.set),
        labels={name: column(name) for name in schema.labels},
        schema=schema,
    )
    if any(isinstance(value, list | dict) for value in values):
        data = _flatten(data)
    if schema.set and kind != "text" and schema.set not in cells[0]:
        data = replace(
            data, names=[_set_by_place(data.members(row)[0], schema.set) for row in range(len(data))]
        )
    if schema.visit:
        for item, visit, location in zip(data.items, data.visits, data.locations, strict=True):
            if visit is None and (kind != "text" or item.strip()):
                raise GemelError(
                    f"{location} has nothing in column {schema.visit!r}; give every row a visit."
                )
    return replace(data, is_sets=True) if schema.set else data


def cell_items(cells: Cells, column: str, base: Path, location: str) -> Any:
    """The images or sounds in a cell, where a string names a file or a folder, such as a DICOM series."""
    cell = cells.get(column)
    if (not cell.strip() if isinstance(cell, str) else is_gap(cell)) or not any(members(cell)):
        raise GemelError(f"{location} has nothing in column {column!r}; name a file or drop the row.")
    visits: dict[str | None, list[Item]] = {}
    for visit, value in members(cell):
        source = cell_path(value, base) if isinstance(value, str) else value
        is_series = isinstance(source, os.PathLike) and is_folder(Path(source))
        for each in (is_series and list(media_files_in(Path(source)))) or [source]:
            visits.setdefault(visit, []).append(as_media_item(each, location))
    return visits if is_set(cell) or len(visits[None]) > 1 else visits[None][0]


def as_media_item(value: Any, location: str) -> Item:
    """An image or sound from a `Path`, an array, a Pillow image or a `Sound`."""
    import numpy as np

    if isinstance(value, Item):
        return value
    if isinstance(value, Sound | os.PathLike):
        return Item(value if isinstance(value, Sound) else Path(value), origin=location)
    if is_image(value):
        return Item(as_array(value) if hasattr(value, "getexif") else np.asarray(value), origin=location)
    remedy = (
        "wrap a file's name in pathlib.Path" if isinstance(value, str) else "give an array, Sound or Path"
    )
    raise GemelError(f"There is no image or sound in {location}, only {value!r:.60}; {remedy}.")


def _flatten(data: Dataset) -> Dataset:
    """Turn the items that are lists or dicts into sets. An empty list becomes one blank text."""
    sets = [list(members(value)) or [(None, "")] for value in data.items]
    flat = data.regroup(range(len(sets)), [[row] * len(each) for row, each in enumerate(sets)])
    visits = [visit for each in sets for visit, _ in each]
    return replace(
        flat,
        items=[item for each in sets for _, item in each],
        visits=flat.visits or (visits if any(visits) else ()),
        is_sets=True,
    )


def _set_by_place(item: Item, unit: str) -> str | None:
    if not isinstance(item.source, Path):
        return None
    return (item.source if unit == FILE else item.source.parent).as_posix()


def _listed_texts(values: Sequence[object], column: str) -> list[str]:
    """A member of the list may be an object with a text, as exports of posts have them."""

    def unwrap(value: object) -> object:
        keys = [key for key in value if is_text_name(key)] if isinstance(value, Mapping) else []
        return value[keys[0]] if isinstance(value, Mapping) and len(keys) == 1 else value

    return [joined_text({column: unwrap(value)}, [column]) for value in values]
