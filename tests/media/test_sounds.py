import numpy as np
import pytest
import soundfile

from gemel import Sound
from gemel.data import as_dataset
from gemel.errors import GemelError
from gemel.media import ImageShape, SoundShape, decode_items
from gemel.recipes.settings import Media

SHAPE = SoundShape(8000, 64, 32)


def chord(rate):
    time = np.arange(rate // 2) / rate
    return sum(np.sin(2 * np.pi * pitch * time * (1 + time / 4)) for pitch in range(200, 2800, 130)) / 30


def heard(source):
    ((_, array),) = decode_items(as_dataset([source]).items, SHAPE)
    return array.astype(int)


@pytest.mark.parametrize(
    ("name", "rate", "channels"), [("a.wav", 44_100, 2), ("a.flac", 16_000, 6), ("a.ogg", 22_050, 1)]
)
def test_any_format_rate_and_channels_sound_alike(name, rate, channels, tmp_path):
    soundfile.write(tmp_path / name, np.tile(chord(rate)[:, None], channels), rate)
    # Vorbis is lossy, so there the samples to match are those that it gives back.
    expected = heard(Sound(*soundfile.read(tmp_path / name)) if name == "a.ogg" else Sound(chord(8000), 8000))
    difference = abs(heard(tmp_path / name) - expected)
    assert expected.shape == (50, 64)
    assert difference[expected > 160].mean() * 80 / 255 < 0.15  # in dB


def test_a_tone_lies_in_its_band_at_any_volume():
    tone = np.sin(2 * np.pi * 1000 * np.arange(4000) / 8000)
    centres = np.geomspace(720, 4140, 66)[1:-1] - 700
    assert heard(Sound(tone, 8000))[25].argmax() == abs(centres - 1000).argmin()
    loud = Sound((np.stack([tone, tone]) * 30_000).astype(np.int16), 8000)
    assert abs(heard(loud) - heard(Sound(tone / 100, 8000))).mean() < 1


def test_silence_a_single_sample_and_nan():
    assert not heard(Sound(np.zeros(800), 8000)).any()
    assert heard(Sound(np.ones(1), 44_100)).shape == (1, 64)
    with pytest.raises(GemelError, match="NaN"):
        heard(Sound(np.array([0, np.nan]), 8000))


def test_the_rate_is_no_higher_than_that_of_the_data():
    sounds = as_dataset([Sound(chord(rate), rate) for rate in (48_000, 8000)]).items
    assert SoundShape.choose(sounds, Media()) == SoundShape(8000, 64, 48)
    assert SoundShape.choose(sounds[:1], Media()).rate == 16_000
    with pytest.raises(GemelError, match="for images"):
        next(decode_items(sounds, ImageShape(16, 1)))
