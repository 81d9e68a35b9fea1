"""The shape that every item is brought to. It is chosen once from the data, and saved with the model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from gemel.data.media import Box, Item
from gemel.data.media.bad import BadItemError
from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError
from gemel.media.pixels import Resize, square
from gemel.media.spectrograms import hop
from gemel.recipes.settings import Media

STEP = 16  # a chosen side or length can be halved four times
LARGEST_SIDE = 128  # the cost of a step grows with the square of the side
HIGHEST_RATE = 16_000  # holds speech and most everyday sounds
FEWEST_FRAMES, MOST_FRAMES = 32, 128
TELLING_IMAGES, TELLING_SIDE = 64, 32
# Grey saved as colour has tints and marks. Colour is a larger mean spread of the channels, in enough images.
TINT, COLOURED_SHARE = 2.0, 0.05


@dataclass(frozen=True)
class ImageShape:
    """An image becomes `(side, side, channels)`, after it is cut to `crop`.

    It is squeezed in whole, unless a published model brings its own `resize`.
    """

    side: int
    channels: int
    crop: Box | None = None
    resize: Resize | None = field(default=None, repr=False)  # a saved run's fingerprint hashes the repr

    def __post_init__(self) -> None:
        _check("side", self.side, 4, 1024)
        if self.channels not in (1, 3):
            raise GemelError(f"channels is {self.channels!r}; use 1 for grey or 3 for colour.")
        if self.crop is not None:
            object.__setattr__(self, "crop", Box.of(self.crop))
        if isinstance(self.resize, dict):  # as it was saved
            object.__setattr__(self, "resize", Resize(**self.resize))

    def __str__(self) -> str:
        return f"images as {self.side} x {self.side} pixels in {'grey' if self.channels == 1 else 'colour'}"


@dataclass(frozen=True)
class SoundShape:
    """A sound becomes `(its frames, mels)`. `frames` is the length that an encoder reads at once."""

    rate: int
    mels: int
    frames: int

    def __post_init__(self) -> None:
        _check("rate", self.rate, 1, 384_000)
        _check("mels", self.mels, 4, 128)
        _check("frames", self.frames, 4, 4096)

    def __str__(self) -> str:
        return f"sounds as {self.mels} mel bands at {self.rate:,} Hz"


Shape = ImageShape | SoundShape


def choose_shape(items: Sequence[Item], wanted: Media) -> Shape:
    """Return the shape that a recipe's settings ask for. What they leave at 0 follows the items."""
    if items[0].header.rate:
        rate = wanted.hertz or min(HIGHEST_RATE, *(item.header.rate for item in items))
        seconds = float(np.median([item.header.width / item.header.rate for item in items]))
        frames = wanted.frames or _stepped(seconds * rate / hop(rate), FEWEST_FRAMES, MOST_FRAMES)
        return SoundShape(rate, wanted.mels, frames)
    if crop := Box.of(wanted.crop) if wanted.crop else None:
        area = float((crop.right - crop.left) * (crop.bottom - crop.top))
    else:
        area = float(np.median([item.header.height * item.header.width for item in items]))
    side = wanted.side or _stepped(area**0.5, STEP, LARGEST_SIDE)
    return ImageShape(side, wanted.channels or _channels(items, crop), crop)


def _stepped(size: float, least: int, most: int) -> int:
    return min(max(STEP * round(size / STEP), least), most)


def _channels(items: Sequence[Item], crop: Box | None) -> int:
    coloured = []
    for number in np.unique(np.linspace(0, len(items) - 1, TELLING_IMAGES).astype(int)):
        item = items[number]
        with suppress(BadItemError):  # it is named when all are decoded
            for frame in read_frames(item.source, [item.frame], None if crop else TELLING_SIDE):
                coloured.append(np.ptp(square(frame, TELLING_SIDE, 3, crop), axis=2).mean() > TINT)
    return 3 if sum(coloured) > COLOURED_SHARE * len(coloured) else 1


def _check(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise GemelError(f"{name} is {value!r}; use a whole number from {least} to {most}.")
