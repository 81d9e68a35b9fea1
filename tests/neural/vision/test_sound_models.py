import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import gemel
from gemel.neural.device import seeded
from gemel.neural.vision.augmentation import augment
from gemel.recipes.stages import Views


def test_rate_volume_and_silence_around_do_not_matter(sound_model, sweep):
    rising = sweep(300, 2000)
    assert (sound_model.kind, sound_model.recipe.name) == ("sound", "audio")
    padded = gemel.Sound(np.pad(rising.samples / 50, 4000), 8000)
    same = sound_model.similarity(rising, [sweep(300, 2000, rate=44_100), padded])
    assert same.min() > 0.8 > 0.6 > sound_model.similarity(rising, sweep(2000, 300))


def test_all_of_a_long_sound_is_heard(sound_model, sweep):
    low, high = sweep(300, 400, seconds=3), sweep(2000, 2500, seconds=3)
    both = gemel.Sound(np.r_[low.samples, high.samples], 8000)
    assert sound_model.similarity(both, [low, high]).min() > sound_model.similarity(low, high) + 0.2
    parts = sound_model.encode_parts(both)
    assert parts.starts.min(axis=0).tolist() == [0, pytest.approx(0, abs=300)]
    assert parts.ends.max(axis=0).tolist() == [32, pytest.approx(6000, abs=300)]


def test_a_few_long_sounds_fill_a_batch(sweep):
    sounds = [sweep(300, 3000, seconds=20), sweep(3000, 300, seconds=20)]
    model = gemel.pretrain(sounds, steps=1, threads=1, options={"width": 8, "batch": 16, "temperature": 100})
    assert model.history.stages[0].samples[0].losses["crops"] == pytest.approx(np.log(16), abs=0.02)


def test_views_keep_the_order_of_time_and_the_peak():
    rising = 0.7 * torch.eye(32).expand(64, 1, 32, 32)
    with seeded(0):
        views = augment(rising, Views(colour=False), "sound", 0.8)
        filtered = augment(torch.full((64, 1, 32, 32), 0.7), Views(), "sound")
    assert (views[:, 0, :, 8].argmax(dim=1) < views[:, 0, :, 24].argmax(dim=1)).all()
    assert_allclose(filtered.amax(dim=(1, 2, 3)), 0.7, atol=1e-5)
    assert filtered.std(dim=0).min() > 0.02


def test_it_is_saved_and_exported(sound_model, sweep, tmp_path, in_onnx):
    sounds = [sweep(300, 900), sweep(800, 500, seconds=0.2)]
    sound_model.save(tmp_path / "model")
    expected = [sound_model.encode(each) for each in sounds]
    assert_allclose(gemel.load(tmp_path / "model").encode(sounds), expected, atol=1e-5)
    pieces = np.concatenate(sound_model.encoder.decode_pieces(sounds))
    assert_allclose(in_onnx(sound_model, pieces), expected, atol=1e-4)
