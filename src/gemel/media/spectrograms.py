"""Log-mel spectrograms as bytes."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gemel.data.media import Sound

WINDOW_SECONDS, HOP_SECONDS = 0.032, 0.010
SLOWEST_RATE = 8000  # below it windows keep their number of samples, or the bands would outnumber the bins
LOWEST, HIGHEST = (
    0.0025,
    0.43,
)  # shares of the rate; towards one half, resamplers differ in what they let pass
DECIBELS = 80  # from 0 to 255, which is the sound's own peak
BLOCK_FRAMES = 4096  # bounds the memory for a long sound


def hop(rate: int) -> int:
    """The samples from one frame to the next."""
    return round(HOP_SECONDS * max(rate, SLOWEST_RATE))


def spectrogram(sound: Sound, rate: int, mels: int) -> NDArray[np.uint8]:
    """`(frames, mels)` of one channel, low bands first. Frame `i` is centred on sample `i * hop(rate)`."""
    from scipy import fft

    samples = sound.samples - sound.samples.mean()
    samples /= np.abs(samples).max() or 1
    if sound.rate != rate:
        from scipy.signal import resample_poly  # slow to import

        samples = resample_poly(samples, rate, sound.rate, window=("kaiser", 8.0)).astype(np.float32)
    width = 2 * round(WINDOW_SECONDS * max(rate, SLOWEST_RATE) / 2)
    frames = sliding_window_view(np.pad(samples, width // 2), width)[: len(samples) : hop(rate)]
    window, bands = np.hanning(width).astype(np.float32), _bands(rate, 2 * width, mels)
    power = np.concatenate(
        [
            np.abs(fft.rfft(frames[start : start + BLOCK_FRAMES] * window, 2 * width)) ** 2 @ bands
            for start in range(0, len(frames), BLOCK_FRAMES)
        ]
    )
    level = 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-DECIBELS / 10)))
    return np.asarray(np.rint(255 * (1 + level / DECIBELS)), np.uint8)


@cache
def _bands(rate: int, size: int, mels: int) -> NDArray[np.float32]:
    """`(bins, mels)`: triangles, evenly spaced on the mel scale, which is the logarithm of 700 + hertz."""
    edges = np.geomspace(700 + LOWEST * rate, 700 + HIGHEST * rate, mels + 2) - 700
    bins = np.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(mels)]
    return np.stack(triangles, axis=1).astype(np.float32)
