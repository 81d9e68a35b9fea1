"""What an encoder reads at once: an image, or a stretch of a spectrogram squeezed to a fixed length."""

import numpy as np
from numpy.typing import NDArray

from gemel.media.shapes import ImageShape, Shape, SoundShape

Bytes = NDArray[np.uint8]

LONGEST = 2  # times the shape's `frames`; a longer sound is read in equal pieces
SILENT = 255 - 96  # 30 dB under the peak


def size_of(shape: Shape) -> tuple[int, int, int]:
    """A piece's height, width and channels. A spectrogram has its low bands in the first rows."""
    if isinstance(shape, ImageShape):
        return shape.side, shape.side, shape.channels
    return shape.mels, shape.frames, 1


def pieces(array: Bytes, shape: Shape) -> Bytes:
    """`(pieces, height, width, channels)`: all of one item."""
    if isinstance(shape, ImageShape):
        return array[None]
    edges = edges_of(array, shape)
    return np.stack([_squeezed(part, shape.frames) for part in np.split(array, edges)[1:-1]])


def any_piece(spectrogram: Bytes, edges: NDArray[np.int64], frames: int, rng: np.random.Generator) -> Bytes:
    """As long as one of `pieces`, from anywhere between the `edges`."""
    length = edges[1] - edges[0]
    start = rng.integers(edges[0], edges[-1] - length + 1)
    return _squeezed(spectrogram[start : start + length], frames)


def edges_of(spectrogram: Bytes, shape: SoundShape) -> NDArray[np.int64]:
    """The frames at which the pieces start and end. Silence before and after a sound is left out."""
    loud = spectrogram.max(axis=1) >= SILENT
    start, end = int(loud.argmax()), len(loud) - int(loud[::-1].argmax())
    count = 1 if end - start <= LONGEST * shape.frames else round((end - start) / shape.frames)
    return np.linspace(start, end, count + 1).astype(np.int64)


def _squeezed(part: Bytes, frames: int) -> Bytes:
    places = np.linspace(0, len(part) - 1, frames, dtype=np.float32)
    before, share = places.astype(int), places[:, None] % 1
    values = part[before] * (1 - share) + part[np.minimum(before + 1, len(part) - 1)] * share
    return np.asarray(np.rint(values), np.uint8).T[:, :, None]
