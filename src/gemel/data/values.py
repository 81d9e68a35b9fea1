"""Python's many shapes of rows, sets and images. They are known by attributes, so that no library loads."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gemel.data.media.images import NUMERIC, is_one_image
from gemel.data.media.items import Sound
from gemel.errors import GemelError


def is_image(value: Any) -> bool:
    """Whether `value` is a numeric array or tensor, or a Pillow image."""
    if hasattr(value, "getexif"):
        return True
    if not hasattr(value, "dtype") or hasattr(value, "iloc") or not getattr(value, "ndim", 0):
        return False
    return getattr(value.dtype, "kind", "f") in NUMERIC


def is_one_item(value: Any) -> bool:
    """Whether `value` is a bare item where rows are expected."""
    if isinstance(value, str | os.PathLike | Sound) or hasattr(value, "getexif"):
        return True
    return is_image(value) and (value.ndim == 1 or is_one_image(value))


def is_set(value: Any) -> bool:
    """Whether `value` is a list, tuple or set, a data frame's array of objects, or a dict of visits."""
    if isinstance(value, list | tuple | set | frozenset | Mapping):
        return True
    return getattr(value, "ndim", 0) == 1 and getattr(getattr(value, "dtype", None), "kind", "") in set("OUT")


def members(value: Any) -> Iterator[tuple[str | None, Any]]:
    """The visit and the item of each member of a set, or of a dict of visit -> set. An item is its own."""
    for visit, held in value.items() if isinstance(value, Mapping) else [(None, value)]:
        if isinstance(held, set | frozenset):
            held = sorted(held, key=str)
        for item in held if is_set(held) and not isinstance(held, Mapping) else [held]:
            yield None if visit is None else str(visit), item


def frame_columns(data: Any) -> dict[str, Any] | None:
    """The columns of a pandas, Polars, Arrow or Hugging Face table by name; None for anything else."""
    names = getattr(data, "column_names", None) or getattr(data, "columns", None)
    return None if names is None else {str(name): data[name] for name in names}


def iter_values(column: Any) -> Iterable[Any]:
    return column.to_pylist() if hasattr(column, "to_pylist") else column  # type: ignore[no-any-return]


def iter_rows(data: Any) -> Iterator[Any]:
    """One unchecked value for each row. A row of a data frame, or of a dict of columns, is a dict."""
    frame = (
        {str(name): each for name, each in data.items()} if isinstance(data, Mapping) else frame_columns(data)
    )
    if frame is not None:
        for name, column in frame.items():
            is_table = frame_columns(column) is not None  # two columns of one name
            if isinstance(column, str) or not isinstance(column, Iterable) or is_table:
                raise GemelError(
                    f"{name!r} is not one column; pass columns as lists, or rows as a list of dicts."
                )
        rows = zip(*map(iter_values, frame.values()), strict=True)
        return (dict(zip(frame, cells, strict=True)) for cells in rows)
    if getattr(data, "shape", ())[1:] == (1,):
        data = data[:, 0]
    if isinstance(data, bytes) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise GemelError(f"Expected texts, images or sounds but got {type(data).__name__}; pass a list.")
    return iter(iter_values(data))
