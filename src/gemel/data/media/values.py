"""Media handed over in Python: rows of arrays, sounds, paths and sets, or a data frame of them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.items import python_values
from gemel.data.media.images import NUMERIC, as_array, is_one_image
from gemel.data.media.items import Sound, Source
from gemel.errors import GemelError


def is_image(value: Any) -> bool:
    """A numeric array or tensor, or a Pillow image. Known by attributes, so that no library loads."""
    if hasattr(value, "getexif"):
        return True
    if not hasattr(value, "dtype") or hasattr(value, "iloc") or not getattr(value, "ndim", 0):
        return False
    return getattr(value.dtype, "kind", "f") in NUMERIC


def rows_of(data: Any) -> Iterator[Any]:
    """One value a row; of a data frame, a dict. A bare item is one row."""
    if isinstance(data, str | os.PathLike | Sound) or hasattr(data, "getexif"):
        return iter([data])
    if is_image(data) and (data.ndim == 1 or is_one_image(data)):
        return iter([data])
    if hasattr(data, "column_names") or hasattr(data, "columns") or isinstance(data, Mapping):
        names = list(getattr(data, "column_names", getattr(data, "columns", data)))
        columns = [python_values(data[name]) for name in names]
        if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns):
            raise GemelError("A dict must hold columns; to pass one row, put it in a list.")
        return (dict(zip(map(str, names), cells, strict=True)) for cells in zip(*columns, strict=True))
    if isinstance(data, bytes) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise GemelError(f"Expected images or sounds but got {type(data).__name__}; pass a path or a list.")
    return iter(python_values(data))


def is_several(value: object) -> bool:
    return isinstance(value, list | tuple | Mapping | np.ndarray) and not is_image(value)


def members(value: Any) -> Iterator[tuple[str | None, Any]]:
    """The items of an item, a set, or a dict of visit -> set, each after its visit."""
    visits = value.items() if isinstance(value, Mapping) else [(None, value)]
    for visit, held in visits:
        for member in held if is_several(held) else [held]:
            yield None if visit is None else str(visit), member


def as_source(value: Any, origin: str) -> Source:
    if isinstance(value, Sound):
        return value
    if isinstance(value, os.PathLike):
        return Path(value)
    if is_image(value):
        return as_array(value) if hasattr(value, "getexif") else np.asarray(value)
    remedy = (
        "wrap a file's name in pathlib.Path" if isinstance(value, str) else "give an array, Sound or Path"
    )
    raise GemelError(f"There is no image or sound in {origin}, only {value!r:.60}; {remedy}.")
