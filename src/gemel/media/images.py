"""From image files of any size and depth to squares of bytes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Box, Kind, MediaItem
from gemel.data.media.checks import BadItemError
from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError, needing
from gemel.recipes.settings import Media

Bytes = NDArray[np.uint8]

STEP = 16  # a chosen side or length can be halved four times
LARGEST_SIDE = 128  # the cost of a step grows with the square of the side
SAMPLE_IMAGES, SAMPLE_SIDE, SAMPLE_VALUES = 64, 32, 1_000_000
# Grey saved as colour has tints and marks. Colour is a larger mean spread of the channels, in enough images.
TINT, COLOURED_SHARE = 2.0, 0.05
BACKGROUND = 128  # behind what is transparent: both black and white strokes show on it
TRIMMED = 0.0005  # of the values at either end, so that a few hot pixels do not flatten the rest
DIMMEST = 1 / 16  # an image that stays below this share of a scale was not made for that scale


@dataclass(frozen=True)
class Resize:
    """Resizing and a centre crop. The defaults squeeze in the whole frame, so that no edge is lost."""

    crop_pct: float = 1.0  # the crop's side over that of the resized image
    keep_ratio: bool = False  # whether the shorter side is resized and the longer follows, or both alike
    resample: int = 3  # Pillow's number of the filter; 3 is bicubic

    def visible(self, width: int, height: int, side: int) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom of the part of a frame that a crop of `side` shows."""
        resized = round(side / self.crop_pct)

        def span(size: int) -> tuple[float, float]:
            whole = int(resized * size / min(width, height)) if self.keep_ratio else resized
            start = (whole - side) // 2
            return start * size / whole, (start + side) * size / whole

        (left, right), (top, bottom) = span(width), span(height)
        return left, top, right, bottom


@dataclass(frozen=True)
class ImageShape:
    """An image becomes `(side, side, channels)`, after it is cut to `crop`. This is saved with the model.

    It is squeezed in whole, unless a published model brings its own `resize`.
    """

    side: int
    channels: int
    crop: Box | None = None
    resize: Resize | None = field(default=None, repr=False)  # a saved run's fingerprint hashes the repr
    kind: ClassVar[Kind] = "image"

    def __post_init__(self) -> None:
        check_range("side", self.side, 4, 1024)
        if self.channels not in (1, 3):
            raise GemelError(f"channels is {self.channels!r}; use 1 for grey or 3 for colour.")
        if self.crop is not None:
            object.__setattr__(self, "crop", Box.parse(self.crop))
        if isinstance(self.resize, dict):  # as it was saved
            object.__setattr__(self, "resize", Resize(**self.resize))

    def __str__(self) -> str:
        return f"images as {self.side} x {self.side} pixels in {'grey' if self.channels == 1 else 'colour'}"

    @staticmethod
    def choose(items: Sequence[MediaItem], wanted: Media) -> "ImageShape":
        """Return the shape that a recipe asks for. What it leaves at 0 follows the items."""
        if crop := Box.parse(wanted.crop) if wanted.crop else None:
            area = float((crop.right - crop.left) * (crop.bottom - crop.top))
        else:
            area = float(np.median([item.header.height * item.header.width for item in items]))
        side = wanted.side or round_size(area**0.5, STEP, LARGEST_SIDE)
        return ImageShape(side, wanted.channels or _count_channels(items, crop), crop)

    @property
    def size(self) -> tuple[int, int, int]:
        """The height, width and channels of a piece, which is what an encoder reads at once."""
        return self.side, self.side, self.channels

    def decode(self, items: Sequence[MediaItem]) -> list[Bytes]:
        """Return `(side, side, channels)` for each of these frames of one file."""
        least = None if self.crop or self.resize else self.side  # a published model expects every pixel read
        frames = read_frames(items[0].source, [item.frame for item in items], least)
        return [square(frame, self.side, self.channels, self.crop, self.resize) for frame in frames]

    def pieces(self, image: Bytes) -> Bytes:
        """Return `(pieces, height, width, channels)`, of which an image has one."""
        return image[None]


def square(
    frame: NDArray[Any], side: int, channels: int, crop: Box | None = None, resize: Resize | None = None
) -> Bytes:
    """Return the frame as `(side, side, channels)`. A `crop` box is shown whole, whatever `resize` says."""
    with needing("images"):
        from PIL import Image

    if crop:
        height, width, _ = frame.shape
        if crop.right > width or crop.bottom > height:
            raise BadItemError(f"its {width} x {height} pixels do not hold the crop box {tuple(crop)}")
        frame = frame[crop.top : crop.bottom, crop.left : crop.right]
    pixels = _drop_alpha(frame)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    resize = resize or Resize()
    image = image.resize((side, side), resize.resample, None if crop else resize.visible(*image.size, side))
    return np.atleast_3d(np.asarray(image.convert("L" if channels == 1 else "RGB")))


def _drop_alpha(frame: NDArray[Any]) -> Bytes:
    if frame.shape[2] in (1, 3):
        return _as_bytes(frame)
    colours, alpha = _as_bytes(frame[..., :-1]), frame[..., -1:]
    if not alpha.max() > alpha.min():  # also where an export leaves it at zero
        return colours
    weight = alpha.astype(np.float32) / alpha.max()
    return np.asarray(np.rint(colours * weight + BACKGROUND * (1 - weight)), np.uint8)


def _as_bytes(values: NDArray[Any]) -> Bytes:
    if values.dtype == np.uint8:
        return values
    black, white = _intensity_range(values)
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / (white - black)
    return np.asarray(np.rint(np.nan_to_num(scaled, copy=False).clip(0, 255)), np.uint8)


def _intensity_range(values: NDArray[Any]) -> tuple[float, float]:
    """Return the values of black and white: those of a usual scale if the image is on one, else its own."""
    step = max(1, round((values.size / SAMPLE_VALUES) ** 0.5))
    sample = values[::step, ::step].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        raise BadItemError("it holds only NaN or infinity")
    low, high = float(sample.min()), float(sample.max())
    is_sensor_data = values.dtype.kind in "iu" and values.dtype.itemsize == 2
    for white in () if is_sensor_data else (1, 255):
        if low >= 0 and DIMMEST * white <= high <= white:
            return 0, white
    if low == high:
        return (0, high) if high > 0 else (low, low + max(1, -low))
    inner_low, inner_high = map(float, np.quantile(sample, [TRIMMED, 1 - TRIMMED]))
    return (inner_low, inner_high) if inner_low < inner_high else (low, high)


def _count_channels(items: Sequence[MediaItem], crop: Box | None) -> int:
    coloured = []
    for number in np.unique(np.linspace(0, len(items) - 1, SAMPLE_IMAGES).astype(int)):
        item = items[number]
        with suppress(BadItemError):  # it is named when all are decoded
            for frame in read_frames(item.source, [item.frame], None if crop else SAMPLE_SIDE):
                coloured.append(np.ptp(square(frame, SAMPLE_SIDE, 3, crop), axis=2).mean() > TINT)
    return 3 if sum(coloured) > COLOURED_SHARE * len(coloured) else 1


def round_size(size: float, least: int, most: int) -> int:
    """Return the nearest multiple of `STEP`, from `least` to `most`."""
    return min(max(STEP * round(size / STEP), least), most)


def check_range(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise GemelError(f"{name} is {value!r}; use a whole number from {least} to {most}.")
