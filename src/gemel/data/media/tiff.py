"""TIFF of any depth and compression. A frame is a plane of the file's axes, with all its channels.

The axes are those that ImageJ, OME, tifffile or a microscope's maker state. With none, a page is a frame.
"""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import MOST_FRAMES
from gemel.data.media.checks import BadItemError, check_bytes, check_channels, check_size
from gemel.data.media.images import array_frames, array_header, is_one_image
from gemel.data.media.items import Frame, Header
from gemel.data.streams import open_seekable
from gemel.errors import needing

ORIENTATION_TAG = 274
# By the tag's value: quarter turns against the clock, after mirroring left and right or not.
TURNS = {2: 0, 3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}
MIRRORED = (2, 4, 5, 7)
# What slide scanners call the pictures that they store beside a scan.
BESIDE = re.compile(r"(thumbnail|label|macro|overview|preview)( image)?", re.IGNORECASE)

Pages = list[Any]  # of one frame


def tiff_header(path: Path, as_stored: bool = False) -> Header:
    with open_seekable(path) as raw, _open_tiff(raw, path.name) as file:
        with suppress(IndexError):  # this only follows the pages' offsets, which is quick
            check_size(Header(1, 1, file.pages[MOST_FRAMES].index + 1))
        if not (count := len(file.pages)):
            raise BadItemError("it is damaged, or has no pages")
        file.filehandle.seek(file.pages.next_page_offset)
        if any(file.filehandle.read(file.tiff.offsetsize)):  # tifffile only logs that the next page is lost
            raise BadItemError(f"it is cut short or damaged after page {count}")
        if (stated := (file.imagej_metadata or {}).get("images", 0)) > count:
            raise BadItemError(f"only {count} of its {stated} images have a page")
        frames = _by_page(file) if as_stored else _by_axes(file)
        for pages in frames:
            _check(pages, file.filehandle.size)
        if not as_stored and _is_array(file):
            check_bytes(file.series[0].nbytes)
            return replace(array_header(np.broadcast_to(0, file.series[0].shape)), by_axes=True)
        first = frames[0][0].keyframe
        return Header(first.imagelength, first.imagewidth, len(frames), by_axes=not as_stored)


def tiff_frames(
    path: Path, numbers: Sequence[int], least: int | None, as_stored: bool = False
) -> Iterator[Frame]:
    """Yield those frames, upright."""
    with open_seekable(path) as raw, _open_tiff(raw, path.name) as file:
        frames = _by_page(file, max(numbers) + 1) if as_stored else _by_axes(file)
        if not as_stored and _is_array(file):
            yield from array_frames(file.series[0].asarray(maxworkers=1), numbers, least)
            return
        for number in numbers:
            first, *others = pages = frames[number]
            if others:  # a palette only tells the colour in which a channel is shown
                frame = Frame(np.dstack([*map(_samples, pages)]), has_stains=True)
            else:
                frame = _colours(_samples(first), first.keyframe)
            if not as_stored and frame.pixels.shape[2] > 1 and "C" in file.series[0].axes:
                frame = Frame(frame.pixels, has_stains=True)
            orientation = first.keyframe.tags.valueof(ORIENTATION_TAG, 1)
            pixels = frame.pixels[:, ::-1] if orientation in MIRRORED else frame.pixels
            yield frame._replace(pixels=np.rot90(pixels, TURNS.get(orientation, 0)))


def _by_page(file: Any, most: int | None = None) -> list[Pages]:
    whole = (page for page in file.pages if not page.is_reduced and not page.is_mask)
    return [[page] for page in list(islice(whole, most)) or file.pages]


def _by_axes(file: Any) -> list[Pages]:
    """Return the frames in the file's order, without thumbnails, masks and the levels of a pyramid."""
    planes = 0  # tifffile makes room for every plane that is stated
    for tag in re.findall(r"<(?:\w+:)?Pixels\s[^>]*", file.ome_metadata or ""):
        planes += math.prod(map(int, re.findall(r"Size[CZT]=.(\d+)", tag)))
    check_size(Header(1, 1, planes))
    if planes > 1 and len(file.pages) > 1 and file.series[0].kind == "generic":
        raise BadItemError("its OME description is damaged, so its channels cannot be told from its frames")
    largest = max(file.series, key=lambda series: series.keyframe.imagelength * series.keyframe.imagewidth)
    kept = [series for series in file.series if not _is_beside(series, largest)] or [largest]
    frames = [pages for series in kept for pages in _group_channels(series)]
    return sorted(frames, key=lambda pages: pages[0].treeindex)


def _is_beside(series: Any, largest: Any) -> bool:
    """Outside OME, whose images may differ in size, a thumbnail is also known by its shape alone."""
    page, whole = series.keyframe, largest.keyframe
    if page.is_reduced or page.is_mask or BESIDE.fullmatch(series.name or ""):
        return True
    share = page.imagewidth / whole.imagewidth
    is_small = page.imagewidth <= math.ceil(whole.imagewidth / 2) and page is not whole
    return bool(is_small and abs(page.imagelength - share * whole.imagelength) < 2 and series.kind != "ome")


def _group_channels(series: Any) -> list[Pages]:
    """Return each plane's pages. Those that lie in other files of an OME set are left to those files."""
    if series.is_truncated:
        raise BadItemError("only the first of its images has a page")
    pages, inner = list(series.pages), series.keyframe.size
    outer = [at for at in range(series.ndim) if math.prod(series.shape[at:]) > inner]
    grid = np.arange(len(pages))[:, None]
    if (axis := series.axes.find("C")) in outer:
        grid = np.moveaxis(grid.reshape(series.shape[: len(outer)]), axis, -1).reshape(-1, series.shape[axis])
    frames = [[pages[at] for at in row if pages[at] is not None] for row in grid]
    most = max(map(len, frames))
    if any(0 < len(each) < most for each in frames):
        raise BadItemError("some of its planes lack a channel")
    return [each for each in frames if each]


def _is_array(file: Any) -> bool:
    """Whether it is an array with channels last, which tifffile and scikit-image save as a page a row."""
    series, *others = file.series
    is_folded = series.kind == "shaped" and series.ndim in (3, 4) and series.keyframe.ndim == 2
    return bool(is_folded and not others and (series.axes[-3:-1] == "YX" or is_one_image(series)))


def _check(pages: Pages, file_size: int) -> None:
    first = pages[0].keyframe
    if first.imagedepth > 1:
        raise BadItemError("a page holds a volume, where each slice needs a page")
    check_size(Header(first.imagelength, first.imagewidth))
    check_channels(len(pages) * first.samplesperpixel)
    if first.dtype is None or first.dtype.kind == "c":
        raise BadItemError("its values are no real numbers of a usual size")
    check_bytes(max(len(pages) * first.nbytes, math.prod(first.chunks) * first.dtype.itemsize))
    for page in pages:
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0) > file_size:
            raise BadItemError("it was cut short")


def _samples(page: Any) -> NDArray[Any]:
    """Return (height, width, samples), whether they are stored in planes or side by side."""
    planes, _, height, width, samples = page.keyframe.shaped
    pixels = page.asarray(maxworkers=1).reshape(planes, height, width, samples)
    return np.asarray(np.moveaxis(pixels, 0, -1).reshape(height, width, -1))


def _colours(pixels: NDArray[Any], page: Any) -> Frame:
    from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

    meaning, full = page.photometric, 2 ** int(np.max(page.bitspersample)) - 1
    if meaning == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T  # meant to have 16 bits, but some programs write 8
        return Frame(np.asarray((palette >> 8 if palette.max() > 255 else palette)[pixels[..., 0]], np.uint8))
    if meaning == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        light = 1 - pixels.astype(np.float32) / full
        return Frame(light[..., :3] * light[..., 3:4])
    if pixels.dtype == np.uint8 and full < 255:
        pixels = pixels * np.uint8(255 // full)
    if meaning == PHOTOMETRIC.MINISWHITE:
        return Frame(-pixels[..., :1] if pixels.dtype.kind == "f" else ~pixels[..., :1])
    if meaning == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
        from PIL import Image

        image = Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes())
        return Frame(np.asarray(image.convert("RGB")))
    if meaning not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        raise BadItemError(f"its colours are {getattr(meaning, 'name', meaning)}, not grey, RGB or CMYK")
    if pixels.shape[2] in (2, 4) and {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA} & {*page.extrasamples}:
        return Frame(pixels, has_alpha=True)
    return Frame(pixels, has_stains=pixels.shape[2] > (1 if meaning == PHOTOMETRIC.MINISBLACK else 3))


def _open_tiff(raw: Any, name: str) -> Any:
    """tifffile gets a stream that is no file to it, so that it opens no other file of an OME set."""
    with needing("images"):
        import tifffile

    logging.getLogger("tifffile").addFilter(_is_news)
    stream: Any = SimpleNamespace(read=raw.read, readinto=raw.readinto, seek=raw.seek, tell=raw.tell)
    return tifffile.TiffFile(stream, name=name, is_uniform=False, is_mmstack=False, is_ndtiff=False)


def _is_news(record: logging.LogRecord) -> bool:
    return "Missing data are zeroed" not in record.getMessage()  # here they are left out
