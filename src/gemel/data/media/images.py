"""Everyday images through Pillow, and arrays in memory or in `.npy` files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import MOST_PIXELS
from gemel.data.media.checks import BadItemError, check_channels
from gemel.data.media.items import Frame, Header
from gemel.data.streams import open_seekable
from gemel.errors import needing

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

# Named, because Pillow would also try formats that start other programs, such as EPS.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
DEEP_MODES = ("I", "F")  # and I;16 and its like, which converting would clip at 255
CHANNELS = (1, 3, 4)  # grey, RGB and RGBA
NARROWEST = 16  # a shorter last axis of an array holds channels, and is no width
NUMERIC = "biuf"


def picture_header(path: Path) -> Header:
    with open_seekable(path) as raw, _open_picture(raw) as image:
        return Header(image.height, image.width)


def picture_frames(path: Path, numbers: Sequence[int], least: int | None) -> list[Frame]:
    """Return the image once for each of `numbers`. Of an animation, only the first frame is read."""
    pixels = _decode_picture(path, least)
    return [Frame(pixels, has_alpha=pixels.shape[2] in (2, 4))] * len(numbers)


def _decode_picture(path: Path, least: int | None) -> NDArray[Any]:
    with open_seekable(path) as raw, _open_picture(raw) as image:
        if least:
            image.draft(None, (2 * least, 2 * least))  # twice, so that the resizing still smooths
        if image.format == "PNG" and image.mode in PLAIN_MODES[1:] and ";16" in str(image.tile[0].args):
            with needing("images"):
                from imagecodecs import png_decode

            raw.seek(0)
            return np.atleast_3d(png_decode(raw.read()))  # Pillow keeps only the high byte of colour
        return as_array(image)


def as_array(image: Image) -> NDArray[Any]:
    """Return the upright pixels, shape (height, width, channels)."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if not image.mode.startswith(DEEP_MODES):
        if image.has_transparency_data:
            image = image.convert("RGBA")
        elif image.mode not in PLAIN_MODES:
            image = image.convert("RGB")
    return np.atleast_3d(np.asarray(image))


def _open_picture(raw: IO[bytes]) -> ImageFile:
    with needing("images"):
        from PIL import Image, UnidentifiedImageError
    try:
        return Image.open(raw, formats=FORMATS)
    except Image.DecompressionBombError:
        raise BadItemError(f"its pixels pass the limit of {MOST_PIXELS:,}") from None
    except UnidentifiedImageError:
        raise BadItemError("it is damaged, or no image") from None


def array_header(source: Any) -> Header:
    count, height, width, channels = _stack(source).shape
    check_channels(channels)
    return Header(height, width, count) if count else Header(0, 0)


def array_frames(source: Any, numbers: Sequence[int], least: int | None) -> Iterator[Frame]:
    stack = _stack(source)
    channels = stack.shape[3]
    return (Frame(np.asarray(stack[number]), channels == 4, channels not in CHANNELS) for number in numbers)


def is_one_image(array: Any) -> bool:
    """Whether an array that stands where rows are expected is one image rather than a stack."""
    if array.ndim != 3:
        return bool(array.ndim == 2)
    height, width, last = array.shape
    is_short = 2 * last <= min(height, width) and (last < NARROWEST or height == width)
    return bool(last in CHANNELS or is_short)


def _stack(source: Any) -> NDArray[Any]:
    """Return a view of shape (frames, height, width, channels). The channels may be first, last or absent."""
    array: NDArray[Any] = _load_array(source) if isinstance(source, Path) else source
    if array.dtype.kind not in NUMERIC:
        raise BadItemError(f"it holds {array.dtype}, not real numbers")
    if array.ndim == 2:
        return array[None, ..., None]
    if array.ndim == 3:
        has_channels = is_one_image(array) or array.shape[0] in CHANNELS
        array = array[None] if has_channels else array[..., None]
    if array.ndim == 4:
        _, first, _, last = array.shape
        is_last = last in CHANNELS or (first not in CHANNELS and last <= first)
        return array if is_last else np.moveaxis(array, 1, -1)
    hint = " (a sound is Sound(samples, rate))" if array.ndim == 1 else ""
    raise BadItemError(f"its shape {array.shape} is not frames, height, width and channels{hint}")


def _load_array(path: Path) -> Any:
    """A file on disk is mapped, so that a frame is read only when it is used."""
    if path.is_file() and path.suffix.lower() != ".zip":
        return np.lib.format.open_memmap(path, "r")
    return np.lib.format.read_array(open_seekable(path))
