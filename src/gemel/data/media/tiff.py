"""TIFF of any depth and compression. Each page is a frame, apart from thumbnails and masks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import MOST_FRAMES
from gemel.data.media.checks import BadItemError, check_bytes, check_size
from gemel.data.media.items import Header
from gemel.data.streams import open_seekable
from gemel.errors import needing

ORIENTATION_TAG = 274
# By the tag's value: quarter turns against the clock, after mirroring left and right or not.
TURNS = {2: 0, 3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}
MIRRORED = (2, 4, 5, 7)


def tiff_header(path: Path) -> Header:
    with open_seekable(path) as raw, _open_tiff(raw) as file:
        with suppress(IndexError):  # this only follows the pages' offsets, which is quick
            check_size(Header(1, 1, file.pages[MOST_FRAMES].index + 1))
        if not (pages := _pages(file)):
            raise BadItemError("it is damaged, or has no pages")
        for page in pages:
            _check(page, file.filehandle.size)
        file.filehandle.seek(file.pages.next_page_offset)
        if any(file.filehandle.read(file.tiff.offsetsize)):  # tifffile only logs that the next page is lost
            raise BadItemError(f"it is cut short or damaged after page {len(pages)}")
        if (stated := (file.imagej_metadata or {}).get("images", 0)) > len(pages):
            raise BadItemError(f"only {len(pages)} of its {stated} images have a page")
        return Header(pages[0].imagelength, pages[0].imagewidth, len(pages))


def tiff_frames(path: Path, numbers: Sequence[int], least: int | None) -> Iterator[NDArray[Any]]:
    """Yield those pages, upright, as (height, width, channels)."""
    with open_seekable(path) as raw, _open_tiff(raw) as file:
        pages = _pages(file, max(numbers) + 1)
        for number in numbers:
            page = pages[number]
            planes, _, height, width, samples = page.shaped
            pixels = page.asarray(maxworkers=1).reshape(planes, height, width, samples)
            pixels = _colours(np.moveaxis(pixels, 0, -1).reshape(height, width, -1), page)
            orientation = page.tags.valueof(ORIENTATION_TAG, 1)
            yield np.rot90(pixels[:, ::-1] if orientation in MIRRORED else pixels, TURNS.get(orientation, 0))


def _check(page: Any, file_size: int) -> None:
    if page.imagedepth > 1:
        raise BadItemError("a page holds a volume, where each slice needs a page")
    check_size(Header(page.imagelength, page.imagewidth))
    if page.dtype is None or page.dtype.kind == "c":
        raise BadItemError("its values are no real numbers of a usual size")
    check_bytes(max(page.nbytes, math.prod(page.chunks) * page.dtype.itemsize))
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0) > file_size:
        raise BadItemError("it was cut short")


def _colours(pixels: NDArray[Any], page: Any) -> NDArray[Any]:
    from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

    meaning, full = page.photometric, 2 ** int(np.max(page.bitspersample)) - 1
    if meaning == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T  # meant to have 16 bits, but some programs write 8
        return np.asarray((palette >> 8 if palette.max() > 255 else palette)[pixels[..., 0]], np.uint8)
    if meaning == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        light = 1 - pixels.astype(np.float32) / full
        return np.asarray(light[..., :3] * light[..., 3:4])
    if pixels.dtype == np.uint8 and full < 255:
        pixels = pixels * np.uint8(255 // full)
    if meaning == PHOTOMETRIC.MINISWHITE:
        return -pixels[..., :1] if pixels.dtype.kind == "f" else ~pixels[..., :1]
    if meaning == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
        from PIL import Image

        return np.asarray(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
    if meaning not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        raise BadItemError(f"its colours are {getattr(meaning, 'name', meaning)}, not grey, RGB or CMYK")
    if pixels.shape[2] in (2, 4) and {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA} & {*page.extrasamples}:
        return pixels
    if pixels.shape[2] == 2:  # two stains
        return np.pad(pixels, ((0, 0), (0, 0), (0, 1)))
    return pixels[..., :3]


def _pages(file: Any, most: int | None = None) -> list[Any]:
    whole = (page for page in file.pages if not page.is_reduced and not page.is_mask)
    return list(islice(whole, most)) or list(file.pages)


def _open_tiff(raw: Any) -> Any:
    with needing("images"):
        import tifffile

    return tifffile.TiffFile(raw)
