"""From sound files to log-mel spectrograms as bytes, which an encoder reads as one-channel images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gemel.data.media import Kind, MediaItem, Sound
from gemel.data.media.decoding import read_sound
from gemel.media.images import check_range, round_size
from gemel.media.intensities import Bytes
from gemel.recipes.settings import Media

HIGHEST_RATE = 16_000  # holds speech and most everyday sounds
FEWEST_FRAMES, MOST_FRAMES = 32, 128
LONGEST = 2  # times the shape's `frames`; a longer sound is read in equal pieces
SILENT = 255 - 96  # 30 dB under the peak
WINDOW_SECONDS, HOP_SECONDS = 0.032, 0.010
SLOWEST_RATE = 8000  # below it windows keep their number of samples, or the bands would outnumber the bins
# The bands' ends, as shares of the rate. Towards one half, resamplers differ in what they let pass.
LOWEST, HIGHEST = 0.0025, 0.43
DECIBELS = 80  # from 0 to 255, which is the sound's own peak
BLOCK_FRAMES = 4096  # bounds the memory for a long sound


@dataclass(frozen=True)
class SoundShape:
    """A sound becomes `(its frames, mels)`, and is read `frames` at a time. This is saved with the model."""

    rate: int
    mels: int
    frames: int
    kind: ClassVar[Kind] = "sound"

    def __post_init__(self) -> None:
        check_range("rate", self.rate, 1, 384_000)
        check_range("mels", self.mels, 4, 128)
        check_range("frames", self.frames, 4, 4096)

    def __str__(self) -> str:
        return f"sounds as {self.mels} mel bands at {self.rate:,} Hz"

    @staticmethod
    def choose(items: Sequence[MediaItem], wanted: Media) -> "SoundShape":
        """Return the shape that a recipe asks for. What it leaves at 0 follows the items."""
        rate = wanted.hertz or min(HIGHEST_RATE, *(item.header.rate for item in items))
        seconds = float(np.median([item.header.width / item.header.rate for item in items]))
        frames = wanted.frames or round_size(seconds * rate / hop(rate), FEWEST_FRAMES, MOST_FRAMES)
        return SoundShape(rate, wanted.mels, frames)

    @property
    def size(self) -> tuple[int, int, int]:
        """The height, width and channels of a piece. Its first rows are the low bands."""
        return self.mels, self.frames, 1

    def decode(self, items: Sequence[MediaItem], outside: list[MediaItem]) -> list[Bytes]:
        """Return the spectrogram, `(frames, mels)`, for each of these items of one file."""
        return [_spectrogram(read_sound(items[0].source), self.rate, self.mels)] * len(items)

    def pieces(self, spectrogram: Bytes) -> Bytes:
        """Return `(pieces, height, width, channels)`: equal stretches, each resampled to `frames`."""
        return np.stack(
            [self._resample(part) for part in np.split(spectrogram, self.edges(spectrogram))[1:-1]]
        )

    def random_piece(self, spectrogram: Bytes, edges: NDArray[np.int64], rng: np.random.Generator) -> Bytes:
        """Return a stretch as long as one of `pieces`, from anywhere between the `edges`."""
        length = edges[1] - edges[0]
        start = rng.integers(edges[0], edges[-1] - length + 1)
        return self._resample(spectrogram[start : start + length])

    def edges(self, spectrogram: Bytes) -> NDArray[np.int64]:
        """Return the frames at which the pieces start and end. Silence before and after is left out."""
        loud = spectrogram.max(axis=1) >= SILENT
        start, end = int(loud.argmax()), len(loud) - int(loud[::-1].argmax())
        count = 1 if end - start <= LONGEST * self.frames else round((end - start) / self.frames)
        return np.linspace(start, end, count + 1).astype(np.int64)

    def _resample(self, part: Bytes) -> Bytes:
        places = np.linspace(0, len(part) - 1, self.frames, dtype=np.float32)
        before, share = places.astype(int), places[:, None] % 1
        values = part[before] * (1 - share) + part[np.minimum(before + 1, len(part) - 1)] * share
        return np.asarray(np.rint(values), np.uint8).T[:, :, None]


def hop(rate: int) -> int:
    """Return the samples from one frame to the next."""
    return round(HOP_SECONDS * max(rate, SLOWEST_RATE))


def _spectrogram(sound: Sound, rate: int, mels: int) -> Bytes:
    """Return `(frames, mels)`, low bands first. Frame `i` is centred on sample `i * hop(rate)`."""
    from scipy import fft

    samples = sound.samples - sound.samples.mean()
    samples /= np.abs(samples).max() or 1
    if sound.rate != rate:
        from scipy.signal import resample_poly  # slow to import

        samples = resample_poly(samples, rate, sound.rate, window=("kaiser", 8.0)).astype(np.float32)
    width = 2 * round(WINDOW_SECONDS * max(rate, SLOWEST_RATE) / 2)
    frames = sliding_window_view(np.pad(samples, width // 2), width)[: len(samples) : hop(rate)]
    window, bands = np.hanning(width).astype(np.float32), _mel_filters(rate, 2 * width, mels)
    power = np.concatenate(
        [
            np.abs(fft.rfft(frames[start : start + BLOCK_FRAMES] * window, 2 * width)) ** 2 @ bands
            for start in range(0, len(frames), BLOCK_FRAMES)
        ]
    )
    level = 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-DECIBELS / 10)))
    return np.asarray(np.rint(255 * (1 + level / DECIBELS)), np.uint8)


@cache
def _mel_filters(rate: int, size: int, mels: int) -> NDArray[np.float32]:
    """Return `(bins, mels)`: triangles, evenly spaced in the logarithm of 700 + hertz."""
    edges = np.geomspace(700 + LOWEST * rate, 700 + HIGHEST * rate, mels + 2) - 700
    bins = np.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(mels)]
    return np.stack(triangles, axis=1).astype(np.float32)
