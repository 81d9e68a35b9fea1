"""Arrays, in memory or in .npy files: one image or a stack, with the channels first, last or absent."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.media.bad import BadItemError
from gemel.data.media.items import Header

CHANNELS = (1, 3, 4)
NUMERIC = "biuf"


def header(source: Any) -> Header:
    count, height, width, _ = _stack(source).shape
    return Header(height, width, count) if count else Header(0, 0)


def frames(source: Any, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
    stack = _stack(source)
    return (np.asarray(stack[number]) for number in numbers)


def is_one_image(array: Any) -> bool:
    """For an array that stands where rows are expected, whose first axis otherwise counts images."""
    return bool(array.ndim == 2 or (array.ndim == 3 and array.shape[2] in CHANNELS))


def _stack(source: Any) -> NDArray[Any]:
    """A view of shape `(frames, height, width, channels)`."""
    array: NDArray[Any] = np.lib.format.open_memmap(source, "r") if isinstance(source, Path) else source
    if array.dtype.kind not in NUMERIC:
        raise BadItemError(f"it holds {array.dtype}, not real numbers")
    if array.ndim == 2:
        return array[None, ..., None]
    if array.ndim == 3:
        has_channels = array.shape[2] in CHANNELS or array.shape[0] in CHANNELS
        array = array[None] if has_channels else array[..., None]
    if array.ndim == 4 and array.shape[3] in CHANNELS:
        return array
    if array.ndim == 4 and array.shape[1] in CHANNELS:
        return np.moveaxis(array, 1, -1)
    hint = " (a sound is Sound(samples, rate))" if array.ndim == 1 else ""
    raise BadItemError(f"its shape {array.shape} is not height, width and 1, 3 or 4 channels{hint}")
