"""Images and sounds in forms that every browser shows, whatever their files' formats."""

import io
import wave

import numpy as np

from gemel.data.media import MediaItem
from gemel.data.media.decoding import read_sound
from gemel.media import ImageShape, decode_items
from gemel.report.images import to_png

BARS = 120  # of a waveform


def draw_image(item: MediaItem, shape: ImageShape, most: int) -> bytes:
    """Return a PNG in the crop and ranges of `shape`, at `most` that side square, for the page to stretch."""
    side = int(np.clip(max(item.header.width, item.header.height), 4, most))
    ((_, pixels),) = decode_items([item], ImageShape(side, 3, shape.crop, intensities=shape.intensities))
    return to_png(pixels)


def draw_waveform(item: MediaItem) -> str:
    """Return an SVG of the sound's peaks."""
    parts = np.array_split(np.abs(read_sound(item.source).samples), BARS)
    peaks = np.array([part.max(initial=0) for part in parts])
    heights = (peaks / (peaks.max() or 1)).clip(0.02)
    path = "".join(f"M{at + 0.5} {-height:.2f}V{height:.2f}" for at, height in enumerate(heights))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -1 {BARS} 2" preserveAspectRatio="none">'
        f'<path d="{path}" stroke="#4a9c7c" stroke-width=".7"/></svg>'
    )


def encode_wave(item: MediaItem) -> bytes:
    """Return the sound as a WAV file of one channel, at its full loudness."""
    sound = read_sound(item.source)
    samples = sound.samples / (np.abs(sound.samples).max() or 1) * np.iinfo(np.int16).max
    with io.BytesIO() as file:
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, sound.rate, 0, "NONE", ""))
            writer.writeframes(samples.astype("<i2").tobytes())
        return file.getvalue()
