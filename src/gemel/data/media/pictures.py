"""JPEG, PNG and the other everyday formats, through Pillow. Of an animation the first frame is read."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import MOST_PIXELS
from gemel.data.media.bad import BadItemError
from gemel.data.media.items import Header
from gemel.errors import needing

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

# Named, because Pillow would also try formats that start other programs, such as EPS.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
DEEP_MODES = ("I", "F")  # and I;16 and its like, which converting would clip at 255


def header(path: Path) -> Header:
    with _opened(path) as image:
        return Header(image.height, image.width)


def frame(path: Path, least: int | None) -> NDArray[Any]:
    with _opened(path) as image:
        if least:
            image.draft(None, (2 * least, 2 * least))  # twice, so that the resizing still smooths
        if image.format == "PNG" and image.mode in PLAIN_MODES[1:] and ";16" in str(image.tile[0].args):
            with needing("images"):
                from imagecodecs import png_decode

            return np.atleast_3d(png_decode(path.read_bytes()))  # Pillow keeps only the high byte of colour
        return as_array(image)


def as_array(image: Image) -> NDArray[Any]:
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if not image.mode.startswith(DEEP_MODES):
        if image.has_transparency_data:
            image = image.convert("RGBA")
        elif image.mode not in PLAIN_MODES:
            image = image.convert("RGB")
    return np.atleast_3d(np.asarray(image))


def _opened(path: Path) -> ImageFile:
    with needing("images"):
        from PIL import Image, UnidentifiedImageError
    try:
        return Image.open(path, formats=FORMATS)
    except Image.DecompressionBombError:
        raise BadItemError(f"its pixels pass the limit of {MOST_PIXELS:,}") from None
    except UnidentifiedImageError:
        raise BadItemError("it is damaged, or no image") from None
