"""WAV, FLAC, OGG and the rest of what libsndfile reads, mixed down to one channel."""

from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.limits import MOST_SAMPLES, MOST_SECONDS
from gemel.data.media.checks import BadItemError
from gemel.data.media.items import HIGHEST_RATE, MOST_CHANNELS, Header, Sound
from gemel.data.streams import open_seekable
from gemel.errors import needing

BLOCK_SAMPLES = 1 << 18  # so that the channels of a long file are never all in memory
UNKNOWN_LENGTH = 2**63 - 1


def sound_header(path: Path) -> Header:
    with open_seekable(path) as raw, _open_sound(raw) as file:
        if file.samplerate > HIGHEST_RATE:
            raise BadItemError(f"its rate of {file.samplerate:,} passes the limit of {HIGHEST_RATE:,}")
        if file.channels > MOST_CHANNELS:
            raise BadItemError(f"its {file.channels} channels pass the limit of {MOST_CHANNELS}")
        return Header(1, _count_samples(file), rate=file.samplerate)


def _count_samples(file: Any) -> int:
    """Return the length. A FLAC written to a pipe states none, and is decoded to its end or the limit."""
    if file.frames != UNKNOWN_LENGTH:
        return int(file.frames)
    count, most = 0, min(MOST_SAMPLES, MOST_SECONDS * file.samplerate)
    while count <= most and len(block := file.read(BLOCK_SAMPLES, dtype="int16")):
        count += len(block)
    return count


def decode_sound(path: Any) -> Sound:
    """Return a file's sound as one channel of float32."""
    with open_seekable(path) as raw, _open_sound(raw) as file:
        blocks = []  # libsndfile gives no more samples than the header, which was checked, states
        while len(block := file.read(BLOCK_SAMPLES, dtype="float32", always_2d=True)):
            blocks.append(block.mean(axis=1))
        if not blocks:
            raise BadItemError("it is empty")
        return to_mono(Sound(np.concatenate(blocks), file.samplerate))


def to_mono(sound: Sound) -> Sound:
    samples = np.asarray(sound.samples, np.float32)
    if not np.isfinite(samples).all():
        raise BadItemError("it holds NaN or infinity")
    return Sound(samples.mean(axis=1) if samples.ndim == 2 else samples, sound.rate)


def _open_sound(raw: Any) -> Any:
    with needing("audio"):
        import soundfile
    try:
        file = soundfile.SoundFile(raw)
    except soundfile.LibsndfileError as error:
        raise BadItemError(f"it is damaged, or no sound ({error.error_string.rstrip('.')})") from None
    if file.frames == UNKNOWN_LENGTH:  # soundfile seeks after each read, which fails at such a file's end
        file.seekable = lambda: False
    return file
