"""Texts handed over in Python: lists, arrays, generators, data frames and lists of dicts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gemel.data.columns import text_columns
from gemel.data.files import existing, is_folder
from gemel.data.formats import read_text
from gemel.data.reading import Reading
from gemel.data.table import encodable, is_gap, joined_text, peek
from gemel.errors import GemelError

LONGEST_PATH = 1024  # longer strings are texts, without asking the disk


def as_texts(X: object, item: str | Sequence[str] | None = None) -> list[str]:
    """One text for every row of `X`. `item` names the text columns of a data frame or a list of dicts."""
    return [as_text(value, row) for row, value in enumerate(row_values(X, item))]


def row_values(X: object, item: str | Sequence[str] | None) -> list[object]:
    if isinstance(X, str | bytes | os.PathLike):
        raise GemelError(f"Expected several texts but got one {type(X).__name__}; put it in a list.")
    columns = (item,) if isinstance(item, str) else tuple(item or ())
    values = list(elements(X, Reading(text=columns)))
    # One text that happens to be a file's name is no evidence, and a server must be able to answer it.
    if len(values) > 1 and all(map(_names_a_file, values)) and len(set(values)) > 1:
        raise GemelError(
            f"The strings all name files, such as {values[0]!r}, but a string is a text; "
            "wrap each in pathlib.Path to read the files."
        )
    return values


def elements(data: Any, reading: Reading) -> Iterator[object]:
    """One unchecked value a row. Frames are known by their shape, so that none of their libraries loads."""
    if hasattr(data, "column_names") or hasattr(data, "columns"):
        names = list(data.column_names if hasattr(data, "column_names") else data.columns)
        return _from_columns({str(name): data[name] for name in names}, reading)
    if isinstance(data, Mapping):
        return _from_columns({str(name): column for name, column in data.items()}, reading)
    if getattr(data, "shape", ())[1:] == (1,):
        data = data[:, 0]
    if isinstance(data, bytes) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise GemelError(f"Expected texts but got {type(data).__name__}; pass a list of strings.")
    head, values = peek(python_values(data), 1)
    if not head or not isinstance(head[0], Mapping):
        return values
    keys = {str(key): key for key in head[0]}
    columns = text_columns(list(keys), reading, "The first row", "item=")
    return (
        _joined({name: cells.get(keys[name]) for name in columns}, row)
        if isinstance(cells, Mapping)
        else cells
        for row, cells in enumerate(values)
    )


def python_values(column: Any) -> Iterable[Any]:
    return column.to_pylist() if hasattr(column, "to_pylist") else column  # type: ignore[no-any-return]


def _from_columns(frame: Mapping[str, Any], reading: Reading) -> Iterator[object]:
    columns = text_columns(list(frame), reading, "The data frame", "item=")
    for name in columns:
        column = frame[name]
        if isinstance(column, str) or not isinstance(column, Iterable) or getattr(column, "ndim", 1) != 1:
            raise GemelError(f"{name!r} is not one column of texts; pass a list of texts or of dicts.")
    rows = zip(*(python_values(frame[name]) for name in columns), strict=True)
    return (_joined(dict(zip(columns, values, strict=True)), row) for row, values in enumerate(rows))


def _joined(cells: Mapping[str, object], row: int) -> object:
    if len(cells) == 1 or all(map(is_gap, cells.values())):
        return next(iter(cells.values()))
    try:
        return joined_text(cells, list(cells))
    except GemelError as error:
        raise GemelError(f"Row {row}: {error}") from None


def names_a_path(value: object) -> bool:
    return isinstance(value, str) and len(value) < LONGEST_PATH and os.path.exists(value)  # noqa: PTH110


def _names_a_file(value: object) -> bool:
    return names_a_path(value) and Path(str(value)).is_file()


def as_text(value: object, row: int) -> str:
    if isinstance(value, str):
        return encodable(str(value))
    if not isinstance(value, os.PathLike):
        raise not_a_text(value, row)
    path, *others = existing([value])
    if others or is_folder(path):
        raise GemelError(f"Row {row}, {os.fspath(value)}, is not one file; pass a Path for each file.")
    return read_text(path)


def not_a_text(value: object, row: int) -> GemelError:
    if is_gap(value):
        return GemelError(f"There is no text in row {row}, only {value}; drop the row or fill it with ''.")
    if isinstance(value, bytes):
        return GemelError(f"There are bytes in row {row}; decode them to a string first.")
    if isinstance(value, Iterable):
        return GemelError(
            f"There are several values in row {row}; give one string a row, not tokens or lists."
        )
    return GemelError(f"There is a value of type {type(value).__name__} in row {row}; make it a string.")
