"""DICOM's JPEG, JPEG-LS and JPEG 2000 frames, through imagecodecs.

pydicom would take GDCM for them, which ends the whole process on a damaged frame and lacks 12-bit JPEG.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.media.bad import BadItemError
from gemel.errors import needing

with needing("images"):
    import imagecodecs
    from pydicom import uid
    from pydicom.encaps import generate_frames
    from pydicom.pixels.processing import convert_color_space
    from pydicom.pixels.utils import iter_pixels

LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
CODED = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
JPEG_2000_START, JPEG_END = b"\xff\x4f\xff\x51", b"\xff\xd9"


def stored_frames(data: Any, count: int, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
    """The stored values of those of the `count` frames, with colour as RGB."""
    if data.file_meta.TransferSyntaxUID not in CODED:
        return iter_pixels(data, indices=numbers)
    streams = list(generate_frames(data.PixelData, number_of_frames=count))
    if len(streams) < count:
        raise BadItemError(f"it holds only {len(streams)} of its {count} frames")
    return (_as_stored(_decoded(streams[number], data), data) for number in numbers)


def _decoded(stream: bytes, data: Any) -> NDArray[Any]:
    """No more than the header states is decoded, whatever size the stream claims."""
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
    if pixels.shape[:2] != (data.Rows, data.Columns):
        raise BadItemError("its frames have another size than it states")
    syntax = data.file_meta.TransferSyntaxUID
    if pixels.ndim == 3:
        is_raw = syntax not in LOSSY_JPEG and data.PhotometricInterpretation == "YBR_FULL"
        return convert_color_space(pixels, "YBR_FULL", "RGB") if is_raw else pixels
    if data.PixelRepresentation and pixels.dtype.kind == "u":
        unused = max(8 * pixels.itemsize - data.BitsStored, 0)
        return np.asarray((pixels << unused).view(f"i{pixels.itemsize}") >> unused)
    return pixels
