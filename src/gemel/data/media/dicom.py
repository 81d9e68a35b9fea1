"""DICOM, as a viewer shows it: rescaled, through the file's window, and with MONOCHROME1 turned round."""

import os
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.limits import FREE_EXPANSION, LARGEST_WHOLE, MOST_EXPANSION
from gemel.data.media.checks import BadItemError, check_bytes
from gemel.data.media.items import Frame, Header
from gemel.data.streams import open_seekable
from gemel.errors import needing

WINDOW = ("WindowCenter", "WindowWidth", "VOILUTFunction")
JPEG_2000_START, JPEG_END = b"\xff\x4f\xff\x51", b"\xff\xd9"
BLOCK = 1 << 14
AXIAL = (1, 0, 0, 0, 1, 0)
POSITION_DIGITS = 3  # of a millimetre, so that the frames of one place keep their order in time


class _Silence:
    """Hides pydicom's warnings, which are about flaws that it reads past, while any thread is inside.

    `warnings.catch_warnings` alone would leave the filter in place if two threads overlapped.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._stack = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._stack.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module="pydicom")
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._stack.close()


_SILENCE = _Silence()


def dicom_header(path: Path) -> Header:
    with _SILENCE:
        return _read_header(path)


def dicom_frames(path: Path, numbers: Sequence[int], least: int | None) -> Iterator[Frame]:
    """Yield those frames as a viewer shows them."""
    frames = _decode_frames(path, numbers)
    for _ in numbers:
        with _SILENCE:  # not across the yield, which hands over to the caller
            frame = next(frames)
        yield frame


def _read_header(path: Path) -> Header:
    with open_seekable(path) as file:
        size = file.seek(0, os.SEEK_END)
        _check_unpacked_size(file, size)
        data = _read(file, stop_before_pixels=True)
    if "Rows" not in data:
        kind = data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID")
        if kind is None or "Image" in getattr(kind, "name", "Image"):
            raise BadItemError("it is damaged, or no DICOM image")
        return Header(0, 0, frames=0)
    if not 0 < (frames := _count(data)) <= size:
        raise BadItemError(f"it cannot hold the {frames} frames that it states")
    if data.get("SamplesPerPixel", 1) not in (1, 3):
        raise BadItemError(f"it has {data.SamplesPerPixel} channels, not 1 or 3")
    check_bytes(data.Rows * data.Columns * data.get("SamplesPerPixel", 1) * data.get("BitsAllocated", 8) // 8)
    instance = 0
    with suppress(ValueError, TypeError):  # it only orders the slices
        instance = int(data.get("InstanceNumber"))
    series = str(data.get("SeriesInstanceUID") or "")
    return Header(
        data.Rows, data.Columns, frames, series=series, instance=instance, positions=_positions(data)
    )


def _positions(data: Any) -> tuple[float, ...]:
    """Return how far each frame lies along the normal of its plane, or nothing if any does not say."""
    positions = []
    with suppress(ValueError, TypeError):
        for number in range(len(data.get("PerFrameFunctionalGroupsSequence") or [data])):
            corner = _settings(data, number, "PlanePositionSequence").get("ImagePositionPatient")
            axes = _settings(data, number, "PlaneOrientationSequence").get("ImageOrientationPatient") or AXIAL
            normal = np.cross(*np.array(axes, float).reshape(2, 3))
            positions.append(round(float(normal @ np.array(corner, float)), POSITION_DIGITS))
    return tuple(positions) if len(positions) == _count(data) and np.isfinite(positions).all() else ()


def _decode_frames(path: Path, numbers: Sequence[int]) -> Iterator[Frame]:
    with open_seekable(path) as file:
        data = _read(file)
    from pydicom.pixels.processing import apply_color_lut

    for number, pixels in zip(numbers, _stored_frames(data, numbers), strict=False):
        if data.PhotometricInterpretation == "PALETTE COLOR":
            yield Frame(colours := apply_color_lut(pixels, data), has_alpha=colours.shape[2] == 4)
        elif pixels.ndim == 3:
            yield Frame(pixels)
        else:
            yield Frame(_grey(pixels, data, number)[..., None], padding=_padding(pixels[..., None], data))


def _padding(stored: NDArray[Any], data: Any) -> NDArray[np.bool_] | None:
    """Return where the stored values are the padding value, or lie between it and its limit."""
    kind = "" if stored.dtype.kind != "f" else "Float" if stored.itemsize == 4 else "DoubleFloat"
    stated = [data.get(f"{kind}PixelPadding{name}") for name in ("Value", "RangeLimit")]
    if stated[0] is None:
        return None
    ends = np.array(
        [
            int.from_bytes(each, "little") if isinstance(each, bytes) else each
            for each in stated
            if each is not None
        ]
    )
    if stored.itemsize == 2:  # writers mistake the sign: 32768 for -32768
        ends = ends.astype(stored.dtype)
    return np.asarray((stored >= ends.min()) & (stored <= ends.max()))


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
    """Apply the first window, or else the first look-up table."""
    from pydicom import Dataset
    from pydicom.pixels.processing import apply_voi, apply_windowing

    if view.get("WindowCenter") is not None and view.get("WindowWidth"):
        to_bytes: Any = Dataset()  # pydicom takes the window's output range from these
        to_bytes.update(
            {"PhotometricInterpretation": "MONOCHROME2", "BitsStored": 8, "PixelRepresentation": 0}
        )
        to_bytes.update({name: view.get(name) for name in WINDOW if view.get(name) not in (None, "")})
        # An exact window may be narrower than 1.
        for function in (to_bytes.get("VOILUTFunction", "LINEAR"), "LINEAR_EXACT"):
            to_bytes.VOILUTFunction = function
            with suppress(ValueError), np.errstate(over="ignore"):
                return np.asarray(np.rint(np.nan_to_num(apply_windowing(pixels, to_bytes))), np.uint8)
    if view.get("VOILUTSequence"):
        entries, first, _ = view.VOILUTSequence[0].LUTDescriptor  # pydicom would wrap values far beyond them
        pixels = apply_voi(pixels.astype(np.int32).clip(first, first + (entries or 2**16) - 1), view)
    return pixels


def _settings(data: Any, number: int, name: str) -> Any:
    """Return a frame's settings of that name. Enhanced files nest them in groups; others do not."""
    own = (data.get("PerFrameFunctionalGroupsSequence") or [])[number : number + 1]
    groups = [*own, *(data.get("SharedFunctionalGroupsSequence") or [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), data)


def _read(file: Any, *, stop_before_pixels: bool = False) -> Any:
    with needing("images"):
        from pydicom import dcmread, uid

    file.seek(0)
    data = dcmread(file, force=True, stop_before_pixels=stop_before_pixels)
    if "TransferSyntaxUID" not in data.file_meta:  # old files start with the data, uncompressed
        implicit, little = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return data


def _check_unpacked_size(file: Any, packed: int) -> None:
    """Refuse a file past the limits: pydicom holds it whole, and inflates it even for its header."""
    with needing("images"):
        from pydicom import errors, filereader, uid

    size = packed
    with suppress(errors.InvalidDicomError):
        file.seek(0)
        filereader.read_preamble(file, force=False)
        meta = filereader.read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            stream, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
            while size <= LARGEST_WHOLE and (block := file.read(BLOCK)):
                size += len(stream.decompress(block))
                if size > max(FREE_EXPANSION, MOST_EXPANSION * packed):
                    raise BadItemError(
                        f"it unpacks to more than the limit of {MOST_EXPANSION} times its size"
                    )
    if size > LARGEST_WHOLE:
        raise BadItemError(f"it holds more than the limit of {LARGEST_WHOLE // 10**6:,} MB")


def _stored_frames(data: Any, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
    """Yield the stored values of those frames, with colour as RGB.

    The JPEG family goes through imagecodecs. pydicom would take GDCM, which ends the whole process on a
    damaged frame and lacks 12-bit JPEG.
    """
    from pydicom import uid
    from pydicom.encaps import generate_frames
    from pydicom.pixels.utils import iter_pixels

    coded = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
    if data.file_meta.TransferSyntaxUID not in coded:
        return iter_pixels(data, indices=numbers)
    count = _count(data)
    streams = list(generate_frames(data.PixelData, number_of_frames=count))
    if len(streams) < count:
        raise BadItemError(f"it holds only {len(streams)} of its {count} frames")
    return (_as_stored(_decode_frame(streams[number], data), data) for number in numbers)


def _decode_frame(stream: bytes, data: Any) -> NDArray[Any]:
    """Return a JPEG frame's pixels. No more than the header states is decoded, whatever it claims."""
    with needing("images"):
        import imagecodecs
    from pydicom import uid

    syntax, samples = data.file_meta.TransferSyntaxUID, data.SamplesPerPixel
    if syntax in uid.JPEG2000TransferSyntaxes:
        right, bottom, left, top = struct.unpack_from(">4I", stream, stream.index(JPEG_2000_START) + 8)
        if (bottom - top, right - left) != (data.Rows, data.Columns):
            raise BadItemError("its frames have another size than it states")
        return np.asarray(imagecodecs.jpeg2k_decode(stream))
    if JPEG_END not in stream:  # libjpeg would fill the rest with grey
        raise BadItemError("it was cut short")
    room: Any = bytearray(2 * data.Rows * data.Columns * samples)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return np.asarray(imagecodecs.jpegls_decode(stream, out=room))
    as_it_is = "RGB" if data.PhotometricInterpretation == "RGB" else None  # libjpeg would guess YCbCr
    return np.asarray(imagecodecs.jpeg8_decode(stream, colorspace=as_it_is, outcolorspace=as_it_is, out=room))


def _as_stored(pixels: NDArray[Any], data: Any) -> NDArray[Any]:
    from pydicom import uid
    from pydicom.pixels.processing import convert_color_space

    if pixels.shape[:2] != (data.Rows, data.Columns):
        raise BadItemError("its frames have another size than it states")
    if pixels.ndim == 3:
        is_lossy = data.file_meta.TransferSyntaxUID in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
        is_raw = not is_lossy and data.PhotometricInterpretation == "YBR_FULL"
        return convert_color_space(pixels, "YBR_FULL", "RGB") if is_raw else pixels
    if data.PixelRepresentation and pixels.dtype.kind == "u":
        unused = max(8 * pixels.itemsize - data.BitsStored, 0)
        return np.asarray((pixels << unused).view(f"i{pixels.itemsize}") >> unused)
    return pixels
