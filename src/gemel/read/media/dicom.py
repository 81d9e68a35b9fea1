"""DICOM, as a viewer shows it: rescaled, through the file's window, and with MONOCHROME1 turned round."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.errors import needing
from gemel.read.media.bad import BadItemError
from gemel.read.media.items import Header


def header(path: Path) -> Header:
    data = _read(path, stop_before_pixels=True)
    if "Rows" not in data:
        kind = data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID")
        if kind is None or "Image" in kind.name:
            raise BadItemError("it is damaged, or no DICOM image")
        return Header(0, 0, frames=0)
    frames, instance = int(data.get("NumberOfFrames") or 1), int(data.get("InstanceNumber") or 0)
    if not 0 < frames <= path.stat().st_size:
        raise BadItemError(f"it cannot hold the {frames} frames that it states")
    series = str(data.get("SeriesInstanceUID") or "")
    return Header(data.Rows, data.Columns, frames, series=series, instance=instance)


def frames(path: Path, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
    data = _read(path)
    from pydicom.pixels.processing import apply_color_lut
    from pydicom.pixels.utils import iter_pixels

    for number, pixels in zip(numbers, iter_pixels(data, indices=numbers), strict=False):
        if data.PhotometricInterpretation == "PALETTE COLOR":
            yield apply_color_lut(pixels, data)
        else:
            yield pixels if pixels.ndim == 3 else _grey(pixels, data, number)[..., None]


def _grey(pixels: NDArray[Any], data: Any, number: int) -> NDArray[Any]:
    from pydicom.pixels.processing import apply_modality_lut, apply_voi

    rescale = _settings(data, number, "PixelValueTransformationSequence")
    if rescale.get("ModalityLUTSequence") or rescale.get("RescaleSlope"):
        pixels = apply_modality_lut(pixels, rescale)
    view = _settings(data, number, "FrameVOILUTSequence")
    centre, width = view.get("WindowCenter"), view.get("WindowWidth")
    if centre is not None and width is not None and np.ravel(width)[0] > 0:
        shown = ((pixels - float(np.ravel(centre)[0])) / float(np.ravel(width)[0]) + 0.5).clip(0, 1)
        if np.ptp(shown) > 0:  # else the window was made for other values
            pixels = np.rint(255 * shown).astype(np.uint8)
    elif view.get("VOILUTSequence"):
        pixels = apply_voi(pixels.astype(np.int32), view)
    if data.PhotometricInterpretation != "MONOCHROME1":
        return pixels
    return -pixels if pixels.dtype.kind == "f" else ~pixels


def _settings(data: Any, number: int, name: str) -> Any:
    """Enhanced files keep settings for each frame or for all in nested groups; others at the top."""
    own = (data.get("PerFrameFunctionalGroupsSequence") or [])[number : number + 1]
    groups = [*own, *(data.get("SharedFunctionalGroupsSequence") or [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), data)


def _read(path: Path, *, stop_before_pixels: bool = False) -> Any:
    with needing("images"):
        from pydicom import dcmread, uid

    data = dcmread(path, force=True, stop_before_pixels=stop_before_pixels)
    if "TransferSyntaxUID" not in data.file_meta:  # old files start with the data, uncompressed
        implicit, little = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return data
