"""From image files of any size and depth to squares of bytes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import ClassVar

import numpy as np

from gemel.data.limits import MOST_STAINS
from gemel.data.media import Box, Frame, Kind, MediaItem
from gemel.data.media.checks import BadItemError
from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError, needing
from gemel.media.intensities import Bytes, Intensities, scale_as_format_1, to_rgb
from gemel.recipes.settings import Media

STEP = 16  # a chosen side or length can be halved four times
LARGEST_SIDE = 128  # the cost of a step grows with the square of the side
PICTURE_PIXELS = 512**2  # bounds the time and memory of looking for small details
SAMPLE_IMAGES, SAMPLE_SIDE = 128, 32  # on which the channels and their ranges are measured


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
class Picture:
    """An image in its own proportions and channels, cut to `crop`, and with at most `PICTURE_PIXELS`."""

    crop: Box | None
    intensities: Intensities | None = field(hash=False)
    kind: ClassVar[Kind] = "image"

    def decode(self, items: Sequence[MediaItem], outside: list[MediaItem]) -> list[Bytes]:
        """Return `(height, width, channels)` for each of these frames of one file."""
        pictures = []
        for pixels in self.read(items, round(PICTURE_PIXELS**0.5 / 2), outside):
            height, width, channels = pixels.shape
            scale = (PICTURE_PIXELS / (height * width)) ** 0.5
            size = max(round(height * scale), 1), max(round(width * scale), 1), channels
            pictures.append(resample(pixels, size) if scale < 1 else pixels)
        return pictures

    def read(
        self, items: Sequence[MediaItem], least: int | None, outside: list[MediaItem]
    ) -> Iterator[Bytes]:
        """Yield the frames as bytes. A JPEG may come smaller, as `read_frames` says."""
        for item, whole in zip(items, read_frames(items, None if self.crop else least), strict=True):
            frame = _crop(whole, self.crop)
            pixels, is_outside = (
                self.intensities.scale(frame) if self.intensities else (scale_as_format_1(frame), False)
            )
            outside += [item] if is_outside else []
            yield pixels


@dataclass(frozen=True)
class ImageShape:
    """An image becomes `(side, side, channels)`, after it is cut to `crop`. This is saved with the model.

    It is squeezed in whole, unless a published model brings its own `resize`.
    """

    side: int
    channels: int
    crop: Box | None = None
    resize: Resize | None = field(default=None, repr=False)  # a saved run's fingerprint hashes the repr
    intensities: Intensities | None = field(default=Intensities(), repr=False, hash=False)
    """None in a model of format 1."""
    kind: ClassVar[Kind] = "image"

    def __post_init__(self) -> None:
        check_range("side", self.side, 4, 1024)
        check_range("channels", self.channels, 1, MOST_STAINS)
        if self.crop is not None:
            object.__setattr__(self, "crop", Box.parse(self.crop))
        if isinstance(self.resize, dict):  # as it was saved
            object.__setattr__(self, "resize", Resize(**self.resize))
        if isinstance(self.intensities, dict):
            object.__setattr__(self, "intensities", Intensities(**self.intensities))

    def __str__(self) -> str:
        shown, stains = (
            "grey" if self.channels == 1 else "colour",
            self.intensities and self.intensities.stains,
        )
        if stains:
            shown = f"{stains} channels" + (f", mixed into {shown}" if stains != self.channels else "")
        return f"images as {self.side} x {self.side} pixels in {shown}"

    @staticmethod
    def choose(items: Sequence[MediaItem], wanted: Media) -> "ImageShape":
        """Return the shape that a recipe asks for. What it leaves at 0 follows the items."""
        if crop := Box.parse(wanted.crop) if wanted.crop else None:
            area = float((crop.right - crop.left) * (crop.bottom - crop.top))
        else:
            area = float(np.median([item.header.height * item.header.width for item in items]))
        side = wanted.side or round_size(area**0.5, STEP, LARGEST_SIDE)
        intensities, channels = measure_intensities(items, crop, wanted.scaling == "image")
        return ImageShape(side, wanted.channels or channels, crop, intensities=intensities)

    @property
    def is_calibrated(self) -> bool:
        return bool(self.intensities and self.intensities.is_calibrated)

    @property
    def size(self) -> tuple[int, int, int]:
        """The height, width and channels of a piece, which is what an encoder reads at once."""
        return self.side, self.side, self.channels

    @property
    def picture(self) -> Picture:
        return Picture(self.crop, self.intensities)

    def can_use_picture(self, item: MediaItem) -> bool:
        """Whether the square is made from the `picture`, which may be reduced, rather than from the file."""
        if self.resize:  # a published model's own way, which expects every pixel read
            return item.header.height * item.header.width <= PICTURE_PIXELS
        return bool(self.intensities and self.side <= 2 * LARGEST_SIDE)

    def decode(self, items: Sequence[MediaItem], outside: list[MediaItem]) -> list[Bytes]:
        """Return `(side, side, channels)` for each of these frames of one file.

        The items that lie outside the saved range are added to `outside`.
        """
        return list(map(self.squeeze, self.picture.read(items, None if self.resize else self.side, outside)))

    def squeeze(self, pixels: Bytes) -> Bytes:
        """Return `(side, side, channels)`. A crop box is shown whole."""
        resize = Resize(resample=self.resize.resample) if self.crop and self.resize else self.resize
        return square(pixels, self.side, self.channels, resize)

    def pieces(self, image: Bytes) -> Bytes:
        """Return `(pieces, height, width, channels)`, of which an image has one."""
        return image[None]


def square(pixels: Bytes, side: int, channels: int, resize: Resize | None = None) -> Bytes:
    """Return `(side, side, channels)`."""
    resize = resize or Resize()
    box = resize.visible(pixels.shape[1], pixels.shape[0], side)
    return resample(pixels, (side, side, channels), resize.resample, box)


def resample(
    pixels: Bytes,
    size: tuple[int, int, int],
    method: int = Resize.resample,
    box: tuple[float, float, float, float] | None = None,
) -> Bytes:
    """Return an image of this `size`. Stains that are not so many are mixed into colour or grey."""
    with needing("images"):
        from PIL import Image

    height, width, channels = size
    if pixels.shape[2] not in (1, channels):
        pixels = to_rgb(pixels)
    count = pixels.shape[2]
    layers = [pixels] if count == 3 else np.moveaxis(pixels, 2, 0)
    images = [Image.fromarray(each).resize((width, height), method, box) for each in layers]
    if count != channels:
        images = [images[0].convert("L" if channels == 1 else "RGB")]
    return np.dstack([np.asarray(image) for image in images])


def _crop(frame: Frame, box: Box | None) -> Frame:
    if not box:
        return frame
    height, width, _ = frame.pixels.shape
    if box.right > width or box.bottom > height:
        raise BadItemError(f"its {width} x {height} pixels do not hold the crop box {tuple(box)}")
    inside = np.s_[box.top : box.bottom, box.left : box.right]
    return frame._replace(
        pixels=frame.pixels[inside], padding=None if frame.padding is None else frame.padding[inside]
    )


def measure_intensities(
    items: Sequence[MediaItem], crop: Box | None, by_image: bool
) -> tuple[Intensities, int]:
    """Return what `Intensities.measure` finds in a sample of the items."""

    def frames() -> Iterator[Frame]:
        drawn = np.sort(np.random.default_rng(0).permutation(len(items))[:SAMPLE_IMAGES])
        for _, group in groupby((items[at] for at in drawn), key=lambda item: id(item.source)):
            with suppress(BadItemError):  # it is named when all are decoded
                yield from (
                    _crop(each, crop) for each in read_frames(list(group), None if crop else SAMPLE_SIDE)
                )

    return Intensities.measure(frames(), by_image=by_image)


def round_size(size: float, least: int, most: int) -> int:
    """Return the nearest multiple of `STEP`, from `least` to `most`."""
    return min(max(STEP * round(size / STEP), least), most)


def check_range(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise GemelError(f"{name} is {value!r}; use a whole number from {least} to {most}.")
