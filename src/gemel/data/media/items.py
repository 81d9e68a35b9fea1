"""The records of media: a sound, a crop box, and an item that is not decoded yet."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemel.errors import GemelError

Kind = Literal["text", "image", "sound"]
HIGHEST_RATE = 1_000_000  # above any recorder, those for bats included
MOST_CHANNELS = 64  # of a sound


@dataclass(frozen=True, eq=False)
class Sound:
    """`samples` is `(time,)`, `(time, channels)` or `(channels, time)`, on any scale; `rate` is in hertz."""

    samples: NDArray[Any]
    rate: int

    def __post_init__(self) -> None:
        samples, rate = np.asarray(self.samples), self.rate
        if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2) or not samples.size:
            raise GemelError("A Sound needs samples; give numbers of shape (time,) or (time, channels).")
        if samples.ndim == 2 and min(samples.shape) > MOST_CHANNELS:
            raise GemelError(f"A Sound of shape {samples.shape} has too many channels; give one sound each.")
        if not isinstance(rate, int | float | np.number) or not 1 <= float(rate) <= HIGHEST_RATE:
            raise GemelError(f"A Sound's rate is {rate!r:.40}; give the samples a second, such as 16000.")
        if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
            samples = samples.T
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "rate", round(float(rate)))


Source = Path | NDArray[Any] | Sound


class Box(NamedTuple):
    """Pixels from the top left corner of the upright image. `right` and `bottom` are not included."""

    left: int
    top: int
    right: int
    bottom: int

    @staticmethod
    def parse(value: str | tuple[int, ...] | list[int]) -> Box:
        """Return the box for four numbers, or a text such as `500,0,1264,496`."""
        try:
            box = Box(*map(int, value.replace(",", " ").split() if isinstance(value, str) else value))
            if 0 <= box.left < box.right and 0 <= box.top < box.bottom:
                return box
        except (TypeError, ValueError):
            pass
        raise GemelError(f"The crop box is {value!r:.60}; give left,top,right,bottom, such as 0,0,512,496.")


class Frame(NamedTuple):
    """One upright image. Its channels are grey or RGB, unless it has alpha or stains."""

    pixels: NDArray[Any]
    """`(height, width, channels)` of any numeric type. Larger values are brighter."""
    has_alpha: bool = False
    has_stains: bool = False
    """Whether the channels are separate measurements, of any number, and no colours."""
    padding: NDArray[np.bool_] | None = None
    """`(height, width, 1)`, true where the scanner measured nothing."""


@dataclass(frozen=True, slots=True)
class Header:
    """What a file says of itself before it is decoded. A sound has `height` 1 and its samples as `width`."""

    height: int
    width: int
    frames: int = 1
    """0 for a file that rightly holds no image, such as a DICOM report."""
    rate: int = 0
    """0 for an image."""
    series: str = ""
    instance: int = 0
    positions: tuple[float, ...] = ()
    """Each frame's place along the axis of its scan, where the file states it."""
    by_axes: bool = False
    """Whether the frames follow a TIFF's axes, and are not just its pages."""


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class MediaItem:
    """One image or sound, not decoded yet."""

    source: Source
    origin: str = ""
    """The table and line, or the row in Python, that gave the item. Empty for a file in a folder."""
    header: Header = Header(0, 0)
    frame: int = 0
    """The frame or page, from 0."""

    def __str__(self) -> str:
        name = str(self.source) if isinstance(self.source, Path) else self.origin
        return f"{name}:{self.frame + 1}" if self.header.frames > 1 else name

    @property
    def identity(self) -> str:
        """Equal for the same frame of the same file or array."""
        source = os.path.abspath(self.source) if isinstance(self.source, Path) else id(self.source)  # noqa: PTH100
        return f"{source}:{self.frame}"

    @property
    def place(self) -> str:
        """The file or array, for messages."""
        if not isinstance(self.source, Path):
            return self.origin
        return f"{self.source} ({self.origin})" if self.origin else str(self.source)
