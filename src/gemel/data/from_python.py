"""A `Dataset` from Python objects: lists, arrays, generators, data frames and lists of dicts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.batches import build_dataset
from gemel.data.columns import text_columns
from gemel.data.dataset import Cells, Dataset
from gemel.data.files import existing, is_folder
from gemel.data.formats import read_text
from gemel.data.kinds import (
    LONGEST_PATH,
    SAMPLE_ITEMS,
    SAMPLE_ROWS,
    as_media_item,
    cell_items,
    detect_kind,
    item_column_kind,
)
from gemel.data.labels import as_label_columns, as_labels
from gemel.data.media.items import Kind
from gemel.data.probing import read_headers
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.schema import find_schema
from gemel.data.set_rows import warn_if_tokens
from gemel.data.table import encodable, is_gap, joined_text
from gemel.data.values import is_one_item, is_set, iter_rows, members
from gemel.errors import GemelError, warn

ItemColumns = str | Sequence[str] | None


def as_dataset(
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    item: ItemColumns = None,
    meta: Sequence[str] = (),
    until: object = None,
    kind: Kind | None = None,
) -> Dataset:
    """A row for each row of `X`, which is read once. A `Dataset` keeps whatever is not given anew.

    A string is a text, a `Path` a file, an array an image, and a list or a dict of visit -> list a set.
    `item` names the column of items in a data frame or a list of dicts, and `meta` those that are not.
    Visits are put in order, and those after `until` left out. With no `kind`, it is told from `X`.
    """
    data = X if isinstance(X, Dataset) else _from_rows(X, item, tuple(meta), kind)
    data = data.until(until)
    if data.is_sets and not all(sizes := data.sizes):
        raise GemelError(f"Row {sizes.index(0)} has no visit until {until}; drop it, or allow later visits.")
    if y is not None:
        data = replace(data, labels={name: column.tolist() for name, column in as_label_columns(y).items()})
    if groups is not None:
        data = replace(data, groups=_as_groups(groups))
    if sample_weight is not None:
        data = replace(data, weights=_as_weights(sample_weight, len(data)))
    noun = "set" if data.is_sets else "text" if data.kind == "text" else "item"
    given = [("labels", column) for column in data.labels.values()]
    for name, values in given if groups is None else [*given, ("groups", data.groups)]:
        if len(values) != len(data):
            raise GemelError(
                f"There are {len(data)} {noun}s but {len(values)} {name}; give one for each {noun}."
            )
    return data


def as_texts(X: Any, item: ItemColumns = None) -> list[str]:
    """One text for each row of `X`, where sets are refused."""
    data = as_dataset(X, item=item, kind="text")
    if data.is_sets:
        row = next((row for row, size in enumerate(data.sizes) if size > 1), 0)
        raise GemelError(
            f"There are several values in row {row}; give one string a row, not tokens or lists."
        )
    return list(data.items)


def texts_and_paths(data: Any, reading: Reading) -> list[Any]:
    """The files behind one path, or the unchecked value of each row; of a data frame, its text."""
    if isinstance(data, str | os.PathLike):
        return existing([data])
    rows = list(iter_rows(data))
    return as_texts(rows, reading.text) if rows and isinstance(rows[0], Mapping) else rows


def python_batch(rows: Sequence[Any], kind: Kind, schema: Schema | None, start: int = 0) -> Dataset:
    """The `rows` from number `start` on. With a `schema` they are dicts. No media file is opened."""
    locations = [f"row {number}" for number in range(start, start + len(rows))]
    if not schema and kind == "text" and all(type(row) is str for row in rows):
        return replace(Dataset.from_items(list(map(encodable, rows))), locations=locations)
    cells: list[Cells] = []
    if schema:
        cells = [_as_cells(row, location) for row, location in zip(rows, locations, strict=True)]
        rows = [_item_cell(each, schema.text, kind, at) for each, at in zip(cells, locations, strict=True)]
    values = [_checked(row, kind, location) for row, location in zip(rows, locations, strict=True)]
    return build_dataset(kind, values, locations, cells, schema or Schema())


def refuse_file_names(values: Sequence[Any]) -> None:
    """Refuse several strings that all name files. One alone is no evidence, and a server must answer it."""
    head = values[:SAMPLE_ITEMS]
    if (
        len(head) > 1
        and all(names_a_path(each) and Path(each).is_file() for each in head)
        and len(set(head)) > 1
    ):
        raise GemelError(
            f"The strings all name files, such as {head[0]!r}, but a string is a text; "
            "wrap each in pathlib.Path to read the files."
        )


def names_a_path(value: object) -> bool:
    return isinstance(value, str) and len(value) < LONGEST_PATH and os.path.exists(value)  # noqa: PTH110


def not_a_text(value: object, location: str) -> GemelError:
    """Return the error for a row that is no string, with the remedy for its type."""
    if is_gap(value):
        return GemelError(f"There is no text in {location}, only {value}; drop the row or fill it with ''.")
    if isinstance(value, bytes):
        return GemelError(f"There are bytes in {location}; decode them to a string first.")
    if isinstance(value, Iterable):
        return GemelError(
            f"There are several values in {location}; give one string a row, not tokens or lists."
        )
    return GemelError(f"There is a value of type {type(value).__name__} in {location}; make it a string.")


def _from_rows(X: Any, item: ItemColumns, meta: tuple[str, ...], kind: Kind | None) -> Dataset:
    if isinstance(X, str | bytes) or (isinstance(X, os.PathLike) and kind in (None, "text")):
        raise GemelError(f"Expected several items but got one {type(X).__name__}; put it in a list.")
    rows = [X] if kind != "text" and is_one_item(X) else list(iter_rows(X))
    if not rows:
        return Dataset.from_items([], kind or "text")
    columns, head, schema = (item,) if isinstance(item, str) else tuple(item or ()), rows[:SAMPLE_ROWS], None
    is_table = isinstance(rows[0], Mapping)
    if kind is None:
        named = columns and all(isinstance(row, Mapping) for row in head)
        kind = item_column_kind(columns[0], head) if named else detect_kind(head, DEFAULT_READING)
    if is_table:
        schema = _item_columns([_as_cells(row, "The first rows") for row in head], columns, meta, kind)
    data = python_batch(rows, kind, schema)
    if kind != "text":
        return _probed(data)
    refuse_file_names(data.items)
    if data.is_sets:
        warn_if_tokens(data.items, warn)
    return data


def _item_columns(head: Sequence[Cells], item: tuple[str, ...], meta: tuple[str, ...], kind: Kind) -> Schema:
    """Return a schema of the item columns alone, since each row must stay one row to match its label."""
    if kind == "text":
        return Schema(text_columns(list(head[0]), Reading(text=item, meta=meta), "The data frame", "item="))
    if len(item) > 1:
        raise GemelError("Images and sounds come from one column; put several in a cell as a list.")
    reading = Reading(path=next(iter(item), None))
    return Schema(find_schema(list(head[0]), head, "The data frame", Path(), reading, kind).text)


def _probed(data: Dataset) -> Dataset:
    for item in data.items:
        if isinstance(item.source, Path) and not item.header.height and is_folder(item.source):
            raise GemelError(
                f"The folder {item.source} stands for one row; "
                "give a Path for each file, and a list for a set."
            )
    data = read_headers(data, DEFAULT_READING).drop_blank_items()
    if not all(sizes := data.sizes):
        raise GemelError(f"Row {sizes.index(0)} holds no {data.kind}; drop the row.")
    return data


def _as_cells(row: Any, location: str) -> Cells:
    if not isinstance(row, Mapping):
        raise GemelError(f"{location}: dicts and other values are mixed; give every row as a dict.")
    return row if all(isinstance(name, str) for name in row) else {str(name): row[name] for name in row}


def _item_cell(cells: Cells, columns: Sequence[str], kind: Kind, location: str) -> Any:
    if kind != "text":
        return cell_items(cells, columns[0], Path(), location)
    if len(columns) == 1 or all(is_gap(cells.get(column)) for column in columns):
        return cells.get(columns[0])
    try:
        return joined_text(cells, columns)
    except GemelError as error:
        raise GemelError(f"{location.capitalize()}: {error}") from None


def _checked(value: Any, kind: Kind, location: str) -> Any:
    """An item, or a dict of visit -> list of items."""
    as_item = _as_text if kind == "text" else as_media_item
    if not is_set(value):
        return as_item(value, location)
    visits: dict[str | None, list[Any]] = {}
    for visit, member in members(value):
        visits.setdefault(visit, []).append(as_item(member, location))
    if not visits:
        raise GemelError(f"The set in {location} is empty; drop the row or give it an item.")
    return visits


def _as_text(value: object, location: str) -> str:
    if isinstance(value, str):
        return encodable(str(value))
    if not isinstance(value, os.PathLike):
        raise not_a_text(value, location)
    path, *others = existing([value])
    if others or is_folder(path):
        raise GemelError(
            f"{location.capitalize()}, {os.fspath(value)}, is not one file; pass a Path for each file."
        )
    return read_text(path)


def _as_weights(sample_weight: Any, rows: int) -> list[float]:
    try:
        weights = np.broadcast_to(np.asarray(sample_weight, np.float64), rows)
    except (TypeError, ValueError):
        raise GemelError(f"sample_weight is not {rows} numbers; give one for each row.") from None
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise GemelError(f"The weight of row {bad[0]} is {weights[bad[0]]}; give a finite number, 0 or more.")
    if not weights.any():
        raise GemelError("Every sample_weight is zero; give some rows a weight.")
    return list(map(float, weights))


def _as_groups(groups: Any) -> list[Any]:
    try:
        return as_labels(groups).tolist()  # type: ignore[no-any-return]
    except GemelError:
        raise GemelError(
            "The groups have a gap, or values of mixed or other types; "
            "give each text one, all strings or all integers."
        ) from None
