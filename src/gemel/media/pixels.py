"""From a decoded frame of any size and depth to a square of bytes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Box
from gemel.data.media.bad import BadItemError
from gemel.errors import needing

BACKGROUND = 128  # behind what is transparent: both black and white strokes show on it
TRIMMED = 0.0005  # of the values at either end, so that a few hot pixels do not flatten the rest
TELLING_VALUES = 1_000_000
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


def square(
    frame: NDArray[Any], side: int, channels: int, crop: Box | None = None, resize: Resize | None = None
) -> NDArray[np.uint8]:
    """Return the frame as `(side, side, channels)`. A `crop` box is shown whole, whatever `resize` says."""
    with needing("images"):
        from PIL import Image

    if crop:
        height, width, _ = frame.shape
        if crop.right > width or crop.bottom > height:
            raise BadItemError(f"its {width} x {height} pixels do not hold the crop box {tuple(crop)}")
        frame = frame[crop.top : crop.bottom, crop.left : crop.right]
    pixels = _opaque(frame)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    resize = resize or Resize()
    image = image.resize((side, side), resize.resample, None if crop else resize.visible(*image.size, side))
    return np.atleast_3d(np.asarray(image.convert("L" if channels == 1 else "RGB")))


def _opaque(frame: NDArray[Any]) -> NDArray[np.uint8]:
    if frame.shape[2] in (1, 3):
        return _as_bytes(frame)
    colours, alpha = _as_bytes(frame[..., :-1]), frame[..., -1:]
    if not alpha.max() > alpha.min():  # also where an export leaves it at zero
        return colours
    weight = alpha.astype(np.float32) / alpha.max()
    return np.asarray(np.rint(colours * weight + BACKGROUND * (1 - weight)), np.uint8)


def _as_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return values
    black, white = _range(values)
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / (white - black)
    return np.asarray(np.rint(np.nan_to_num(scaled, copy=False).clip(0, 255)), np.uint8)


def _range(values: NDArray[Any]) -> tuple[float, float]:
    """The values of black and white: those of a usual scale if the image is on one, and else its own."""
    step = max(1, round((values.size / TELLING_VALUES) ** 0.5))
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
