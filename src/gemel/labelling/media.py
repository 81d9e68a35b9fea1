"""Images and sounds in forms that every browser shows, whatever their files' formats."""

import io
import wave

import numpy as np

from gemel.data.media import MediaItem
from gemel.data.media.decoding import read_sound
from gemel.media import ImageShape, SoundShape, decode_items
from gemel.report.images import to_png

HIGHEST_RATE, MELS = 16_000, 64  # of a spectrogram


def draw_picture(item: MediaItem, most: int) -> bytes:
    """Return a PNG of an image, squeezed into a square for the page to stretch, or of a spectrogram."""
    if not (rate := item.header.rate):
        side = int(np.clip(max(item.header.width, item.header.height), 4, most))
        ((_, pixels),) = decode_items([item], ImageShape(side, 3))
        return to_png(pixels)
    ((_, bands),) = decode_items([item], SoundShape(min(rate, HIGHEST_RATE), MELS, MELS))
    return to_png(255 - bands[:: 1 + len(bands) // most].T[::-1, :, None])


def encode_wave(item: MediaItem) -> bytes:
    """Return the sound as a WAV file of one channel, at its full loudness."""
    sound = read_sound(item.source)
    samples = sound.samples / (np.abs(sound.samples).max() or 1) * np.iinfo(np.int16).max
    with io.BytesIO() as file:
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, sound.rate, 0, "NONE", ""))
            writer.writeframes(samples.astype("<i2").tobytes())
        return file.getvalue()
