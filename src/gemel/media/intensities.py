"""From a frame's values, of any type and any number of channels, to bytes that compare between images."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Frame
from gemel.data.media.checks import BadItemError, describe_channels, has_channels, usual_stains

Bytes = NDArray[np.uint8]
Doubles = NDArray[np.float64]

BACKGROUND = 128  # behind what is transparent: both black and white strokes show on it
SAMPLE_VALUES = 1_000_000
TRIMMED = 0.0005  # of an image's values at either end, so that a few hot pixels do not flatten the rest
DIMMEST = 1 / 16  # what stays below this share of a scale was not made for that scale
# The range is that of all images but this share, and of those too if they pass it by less than its length.
ODD_SHARE = 0.05
# A new image is reported if it passes the range by this share of its length, or stays in this lowest share.
BEYOND, UNLIT = 0.5, 0.001
# Grey saved as colour has tints and marks. Colour is a larger mean spread of the channels, in levels of 255
# or in a dark image as a share of its brightness, in enough images.
TINT, DARK_TINT, COLOURED_SHARE, TINT_SIDE = 2.0, 0.5, 0.05, 32
BYTES, DEEP, FRACTIONS = "8-bit", "deep", "fractions"
# The colours in which the first stains are shown. More than these are spread round the colour wheel.
STAIN_COLOURS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (0.5, 0.5, 0.5))


@dataclass(frozen=True)
class Intensities:
    """How values become bytes. The defaults know no corpus: 8 bits stay, and others fill their own range."""

    ranges: dict[str, list[list[float]]] = field(default_factory=dict)
    """The values of black and of white, `(2, channels)`, for each depth that the corpus had."""
    stains: int | None = None
    """The channels that every image must have. 0 is for grey and colour images, and None for any."""
    by_image: bool = False
    """Whether every image is stretched to its own range."""

    @staticmethod
    def measure(frames: Iterable[Frame], *, by_image: bool = False) -> tuple[Intensities, int]:
        """Return the intensities of a sample of the corpus, and the channels that it needs."""
        seen = []
        for frame in frames:
            with suppress(BadItemError):  # it is named when all are decoded
                seen.append(_Summary.of(frame))
        stains = _count_stains(seen)
        channels = stains or (3 if sum(each.is_coloured for each in seen) > COLOURED_SHARE * len(seen) else 1)
        groups: dict[str, list[_Summary]] = {}
        for each in seen:
            if has_channels(each.channels, each.has_stains, stains):
                groups.setdefault(each.depth, []).append(each)
        if FRACTIONS in groups and (DEEP not in groups or any(each.is_float for each in groups[DEEP])):
            groups[DEEP] = groups.get(DEEP, []) + groups.pop(FRACTIONS)  # they are the dim ones of one scale
        ranges = {}
        for depth, members in {} if by_image else groups.items():
            ends = np.stack([each.ends_for(stains, channels) for each in members])
            if white := 0 if stains else 255 if depth == BYTES else _usual_white(members):
                ranges[depth], ranges[BYTES] = [[0.0], [float(white)]], [[0.0], [255.0]]
            else:
                ranges[depth] = _common_range(ends).tolist()
        return Intensities(ranges, stains, by_image), channels

    @property
    def is_calibrated(self) -> bool:
        """Whether the values are an instrument's measurements, so that their level has a meaning."""
        return any(each not in ([[0], [1]], [[0], [255]]) for each in self.ranges.values())

    def extended(self, new: Intensities) -> Intensities:
        """Return those for a model that trains further on a corpus with the `new` ones. Its ranges stay."""
        if self.stains is None:
            return new
        if self.by_image or new.by_image:
            return Intensities({}, self.stains, by_image=True)
        is_alike = (new.stains or 3) == (self.stains or 3)
        return replace(self, ranges=new.ranges | self.ranges) if is_alike else self

    def scale(self, frame: Frame) -> tuple[Bytes, bool]:
        """Return `(height, width, channels)` without alpha, and whether the frame lies outside the range."""
        if not has_channels(count := frame.pixels.shape[2], frame.has_stains, self.stains):
            raise BadItemError(describe_channels(count, self.stains))
        values = frame.pixels[..., :-1] if (blends := frame.has_alpha and not self.stains) else frame.pixels
        ends, is_outside = self._range(values, frame)
        pixels = values if ends is None else _stretch(values, *ends)
        if frame.padding is not None:
            pixels = pixels * ~frame.padding
        return _blend(pixels, frame.pixels[..., -1:]) if blends else pixels, is_outside

    def _range(self, values: NDArray[Any], frame: Frame) -> tuple[Doubles | None, bool]:
        """Return black and white, or None for bytes that stay, and whether the saved range does not suit."""
        depth, apart = _depth(values), frame.has_stains or bool(self.stains)
        saved = self.ranges.get(depth) or (self.ranges.get(DEEP) if depth == FRACTIONS else None)
        if depth == BYTES and not self.by_image and saved in (None, [[0], [255]]):
            return None, bool(self.ranges) and not saved
        own = _image_range(values, frame.padding)
        if saved:
            black, white = ends = np.array(saved)
            low, high = (own - black) / (white - black)
            is_unlit = (high < UNLIT).all() and (low < high).any()
            return ends, bool(is_unlit or (high > 1 + BEYOND).any() or (low < -BEYOND).any())
        if not self.by_image and not apart and (usual := _usual_scale(values.dtype, own)):
            return np.array([0, usual]), self.is_calibrated and BYTES not in self.ranges
        return _widen(own if apart else _shared(own)), bool(self.ranges)


def scale_as_format_1(frame: Frame) -> Bytes:
    """Return the bytes that a model of format 1 reads: three channels at most, on the image's own range."""
    values = frame.pixels[..., :-1] if frame.has_alpha else frame.pixels[..., :3]
    if values.shape[2] == 2:
        values = np.pad(values, ((0, 0), (0, 0), (0, 1)))
    if values.dtype != np.uint8:
        values = _stretch(values, *_format_1_range(values))
    return _blend(values, frame.pixels[..., -1:]) if frame.has_alpha else values


def to_rgb(pixels: Bytes) -> Bytes:
    """Return `(height, width, 3)`. Other channels than grey or RGB are mixed, each in a colour of its own."""
    count = pixels.shape[2]
    if count in (1, 3):
        return np.broadcast_to(pixels, (*pixels.shape[:2], 3)).copy()
    if count <= len(STAIN_COLOURS):
        colours = np.array(STAIN_COLOURS[:count], np.float32)
    else:
        colours = np.cos(2 * np.pi * (np.arange(count)[:, None] / count - np.arange(3) / 3)).clip(0)
    return np.asarray(np.rint(pixels @ (colours / colours.sum(axis=0).clip(1))), np.uint8)


class _Summary(NamedTuple):
    """What is kept of a sampled frame."""

    depth: str
    dtype: np.dtype[Any]
    ends: Doubles  # (2, channels), those of alpha included
    has_stains: bool
    has_alpha: bool
    is_opacity: bool  # whether the last channel looks like alpha
    is_coloured: bool

    @staticmethod
    def of(frame: Frame) -> _Summary:
        values, count = frame.pixels, frame.pixels.shape[2]
        if values.dtype == np.uint8 and not frame.has_stains and not frame.has_alpha:
            ends = np.repeat([[0.0], [255.0]], count, axis=1)
        else:
            ends = _image_range(values, frame.padding)
        is_coloured = count > 2 and _is_coloured(_stretch(values[..., :3], *_widen(_shared(ends[:, :3]))))
        is_opacity = frame.has_alpha and _is_opacity(values[..., -1])
        return _Summary(
            _depth(values), values.dtype, ends, frame.has_stains, frame.has_alpha, is_opacity, is_coloured
        )

    @property
    def channels(self) -> int:
        return int(self.ends.shape[1])

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    def ends_for(self, stains: int, channels: int) -> Doubles:
        ends = self.ends[:, :-1] if self.has_alpha and not stains else self.ends
        return _shared(ends) if channels == 1 else np.broadcast_to(ends, (2, channels))


def _count_stains(seen: Sequence[_Summary]) -> int:
    """Return the channels of most images, or 0 if they are grey or colour. RGBA may be four stains."""
    if seen and all(each.channels == 4 for each in seen) and not any(each.is_opacity for each in seen):
        return 4
    return usual_stains((each.channels, each.has_stains) for each in seen)


def _is_opacity(values: NDArray[Any]) -> bool:
    """Alpha is even, or else opaque somewhere and mostly opaque or clear."""
    top = values.max()
    is_mask = top in (1, 255, 65_535) and np.mean((values == 0) | (values == top)) >= 0.5
    return bool(is_mask or top == values.min())


def _is_coloured(pixels: Bytes) -> bool:
    down, across = (max(size // TINT_SIDE, 1) for size in pixels.shape[:2])
    height, width = pixels.shape[0] // down, pixels.shape[1] // across
    cells = (
        pixels[: height * down, : width * across].reshape(height, down, width, across, 3).mean(axis=(1, 3))
    )
    return bool(np.ptp(cells, axis=2).mean() > min(TINT, DARK_TINT * (cells.mean() - cells.min())))


def _depth(values: NDArray[Any]) -> str:
    if values.dtype == np.uint8:
        return BYTES
    return FRACTIONS if values.dtype.kind in "fb" and not (values > 1).any() else DEEP


def _image_range(values: NDArray[Any], padding: NDArray[np.bool_] | None) -> Doubles:
    """Return each channel's lowest and highest value, `(2, channels)`, or NaN if it has none.

    Hot and dead pixels are left out, but no spot of 2 by 2 pixels is, however little of the image it fills.
    """
    ends = np.full((2, values.shape[2]), np.nan)
    step = max(1, round((values[..., 0].size / SAMPLE_VALUES) ** 0.5))
    for channel in range(values.shape[2]):
        plane = values[..., channel].astype(np.float32)
        plane[np.isinf(plane) if padding is None else padding[..., 0] | np.isinf(plane)] = np.nan
        if (sample := (sample := plane[::step, ::step])[~np.isnan(sample)]).size:
            trimmed = int(TRIMMED * sample.size + 0.5)
            low, high = np.partition(sample, [trimmed, -1 - trimmed])[[trimmed, -1 - trimmed]]
            rows = np.minimum(plane[1:], plane[:-1])
            high = np.fmax.reduce(np.minimum(rows[:, 1:], rows[:, :-1]), axis=None, initial=high)
            ends[:, channel] = (low, high) if low < high else (sample.min(), sample.max())
    if padding is None and np.isnan(ends).all():
        raise BadItemError("it holds only NaN or infinity")
    return ends


def _common_range(ends: Doubles) -> Doubles:
    """Return the range of images with these `(images, 2, channels)`, which a few odd ones do not widen."""
    common = np.zeros(ends.shape[1:])
    for channel in range(ends.shape[2]):
        lows, highs = ends[ends[:, 0, channel] < ends[:, 1, channel], :, channel].T  # blanks tell nothing
        if not len(lows):
            lows = highs = np.nan_to_num(ends[:, 0, channel])
        low, high = (
            np.quantile(lows, ODD_SHARE, method="higher"),
            -np.quantile(-highs, ODD_SHARE, method="higher"),
        )
        if len(lows) < 3:  # none is the odd one
            low, high = lows.min(), highs.max()
        common[:, channel] = lows[lows >= 2 * low - high].min(), highs[highs <= 2 * high - low].max()
    return _widen(common)


def _shared(ends: Doubles) -> Doubles:
    """Return one range for all channels, `(2, 1)`."""
    return np.array([[np.fmin.reduce(ends[0])], [np.fmax.reduce(ends[1])]])


def _widen(ends: Doubles) -> Doubles:
    """Give a range of one value some length, so that it is white if it is positive and else black."""
    low, high = np.nan_to_num(ends)
    return np.where(
        low < high, [low, high], np.where(high > 0, [0 * low, high], [low, low + np.fmax(1, -low)])
    )


def _usual_white(members: Sequence[_Summary]) -> int:
    """Return 1 or 255 if all these images lie on that scale, and else 0."""
    ends = np.hstack([each.ends for each in members])
    return min(_usual_scale(dtype, ends) for dtype in {each.dtype for each in members})


def _usual_scale(dtype: np.dtype[Any], ends: Doubles) -> int:
    """Return 1 or 255 if that is the white of a picture with this range, and else 0. 16 bits have none."""
    (low,), (high,) = _shared(ends)
    whites = () if dtype.kind in "iu" and dtype.itemsize == 2 else (1, 255)
    return next((white for white in whites if low >= 0 and DIMMEST * white <= high <= white), 0)


def _format_1_range(values: NDArray[Any]) -> tuple[float, float]:
    step = max(1, round((values.size / SAMPLE_VALUES) ** 0.5))
    sample = values[::step, ::step].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        raise BadItemError("it holds only NaN or infinity")
    whole = np.array([[sample.min()], [sample.max()]])
    if white := _usual_scale(values.dtype, whole):
        return 0, white
    inner = np.quantile(sample, [TRIMMED, 1 - TRIMMED])
    black, white = inner if inner[0] < inner[1] else _widen(whole)[:, 0]
    return float(black), float(white)


def _stretch(values: NDArray[Any], black: Any, white: Any) -> Bytes:
    """NaN becomes black."""
    scaled = np.subtract(values, black, dtype=np.float32)
    with np.errstate(over="ignore"):
        scaled *= np.float32(255 / (white - black))
    return np.asarray(np.rint(np.nan_to_num(scaled, copy=False).clip(0, 255)), np.uint8)


def _blend(colours: Bytes, alpha: NDArray[Any]) -> Bytes:
    if not alpha.max() > alpha.min():  # also where an export leaves it at zero
        return colours
    weight = alpha.astype(np.float32) / alpha.max()
    return np.asarray(np.rint(colours * weight + BACKGROUND * (1 - weight)), np.uint8)
