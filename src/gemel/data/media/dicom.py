"""DICOM, as a viewer shows it: rescaled, through the file's window, and with MONOCHROME1 turned round."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import FREE_EXPANSION, LARGEST_WHOLE, MOST_EXPANSION
from gemel.data.media.bad import BadItemError, check_bytes
from gemel.data.media.items import Header
from gemel.errors import needing

WINDOW = ("WindowCenter", "WindowWidth", "VOILUTFunction")
META_START = 144  # after the preamble, "DICM" and the element that states the length of the rest
BLOCK = 1 << 14


def header(path: Path) -> Header:
    data = _read(path, stop_before_pixels=True)
    if "Rows" not in data:
        kind = data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID")
        if kind is None or "Image" in getattr(kind, "name", "Image"):
            raise BadItemError("it is damaged, or no DICOM image")
        return Header(0, 0, frames=0)
    if not 0 < (frames := _count(data)) <= path.stat().st_size:
        raise BadItemError(f"it cannot hold the {frames} frames that it states")
    if data.get("SamplesPerPixel", 1) not in (1, 3):
        raise BadItemError(f"it has {data.SamplesPerPixel} channels, not 1 or 3")
    check_bytes(data.Rows * data.Columns * data.get("SamplesPerPixel", 1) * data.get("BitsAllocated", 8) // 8)
    instance = 0
    with suppress(ValueError, TypeError):  # it only orders the slices
        instance = int(data.get("InstanceNumber"))
    series = str(data.get("SeriesInstanceUID") or "")
    return Header(data.Rows, data.Columns, frames, series=series, instance=instance)


def frames(path: Path, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
    data = _read(path)
    from pydicom.pixels.processing import apply_color_lut

    from gemel.data.media.dicom_codecs import stored_frames

    for number, pixels in zip(numbers, stored_frames(data, _count(data), numbers), strict=False):
        if data.PhotometricInterpretation == "PALETTE COLOR":
            yield apply_color_lut(pixels, data)
        else:
            yield pixels if pixels.ndim == 3 else _grey(pixels, data, number)[..., None]


def _count(data: Any) -> int:
    return int(data.get("NumberOfFrames") or 1)


def _grey(pixels: NDArray[Any], data: Any, number: int) -> NDArray[Any]:
    from pydicom.pixels.processing import apply_modality_lut

    rescale = _settings(data, number, "PixelValueTransformationSequence")
    slope, intercept = rescale.get("RescaleSlope") or 1, rescale.get("RescaleIntercept") or 0
    if rescale.get("ModalityLUTSequence"):
        pixels = apply_modality_lut(pixels.astype(np.int32), rescale)
    elif (slope, intercept) != (1, 0):
        pixels = pixels * np.float32(slope) + np.float32(intercept)
    elif data.get("BitsStored", 8) < 8:
        pixels = pixels * np.uint8(255 // (2**data.BitsStored - 1))
    shown = _viewed(pixels, _settings(data, number, "FrameVOILUTSequence"))
    pixels = shown if shown.max() > shown.min() else pixels  # else the window was made for other values
    if data.PhotometricInterpretation != "MONOCHROME1" and data.get("PresentationLUTShape") != "INVERSE":
        return pixels
    return -pixels if pixels.dtype.kind == "f" else ~pixels


def _viewed(pixels: NDArray[Any], view: Any) -> NDArray[Any]:
    """Through the first window, or else the first look-up table."""
    from pydicom import Dataset
    from pydicom.pixels.processing import apply_voi, apply_windowing

    if view.get("WindowCenter") is not None and view.get("WindowWidth"):
        to_bytes: Any = Dataset()  # pydicom takes the window's output range from these
        to_bytes.update(
            {"PhotometricInterpretation": "MONOCHROME2", "BitsStored": 8, "PixelRepresentation": 0}
        )
        to_bytes.update({name: view.get(name) for name in WINDOW if view.get(name) not in (None, "")})
        for function in (
            to_bytes.get("VOILUTFunction", "LINEAR"),
            "LINEAR_EXACT",
        ):  # the latter may be narrower
            to_bytes.VOILUTFunction = function
            with suppress(ValueError), np.errstate(over="ignore"):
                return np.asarray(np.rint(np.nan_to_num(apply_windowing(pixels, to_bytes))), np.uint8)
    if view.get("VOILUTSequence"):
        entries, first, _ = view.VOILUTSequence[0].LUTDescriptor  # pydicom would wrap values far beyond them
        pixels = apply_voi(pixels.astype(np.int32).clip(first, first + (entries or 2**16) - 1), view)
    return pixels


def _settings(data: Any, number: int, name: str) -> Any:
    """Enhanced files keep settings for each frame or for all in nested groups; others at the top."""
    own = (data.get("PerFrameFunctionalGroupsSequence") or [])[number : number + 1]
    groups = [*own, *(data.get("SharedFunctionalGroupsSequence") or [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), data)


def _read(path: Path, *, stop_before_pixels: bool = False) -> Any:
    with needing("images"):
        from pydicom import dcmread, uid

    if stop_before_pixels:
        _check_whole(path)
    data = dcmread(path, force=True, stop_before_pixels=stop_before_pixels)
    if "TransferSyntaxUID" not in data.file_meta:  # old files start with the data, uncompressed
        implicit, little = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return data


def _check_whole(path: Path) -> None:
    """pydicom holds a file whole, and inflates a deflated one even for its header."""
    from pydicom import errors, filereader, uid

    size = packed = path.stat().st_size
    with suppress(errors.InvalidDicomError), path.open("rb") as file:
        meta = filereader.read_file_meta_info(path)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            file.seek(META_START + meta.FileMetaInformationGroupLength)
            stream, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
            while size <= LARGEST_WHOLE and (block := file.read(BLOCK)):
                size += len(stream.decompress(block))
                if size > max(FREE_EXPANSION, MOST_EXPANSION * packed):
                    raise BadItemError(
                        f"it unpacks to more than the limit of {MOST_EXPANSION} times its size"
                    )
    if size > LARGEST_WHOLE:
        raise BadItemError(f"it holds more than the limit of {LARGEST_WHOLE // 10**6:,} MB")
