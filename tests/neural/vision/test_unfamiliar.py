"""Images and sounds unlike the labelled ones."""

import numpy as np
import pytest

import gemel


@pytest.mark.parametrize("finetune", [None, {"steps": 2}], ids=["linear", "fine-tuned"])
def test_static_and_blank_images_get_no_confidence(image_model, gratings, finetune, tmp_path):
    classifier = gemel.Classifier(image_model, finetune=finetune, threads=1)
    classifier.fit(gratings.images[:18], gratings.labels[:18]).save(tmp_path)
    static = np.random.default_rng(0).integers(256, size=(4, 16, 16, 3), dtype=np.uint8)
    loaded = gemel.load(tmp_path)
    assert loaded.confidence([*static, np.zeros_like(static[0])]).max() < 0.4
    assert loaded.decide(gratings.images[18:60])[0].familiarity.mean() > 0.95


def test_hiss_gets_no_confidence(sound_model, sweep):
    rng = np.random.default_rng(0)
    ends = rng.uniform(200, 3000, (30, 2))
    sounds = [sweep(*each) for each in ends]
    classifier = gemel.Classifier(sound_model, threads=1).fit(sounds[:16], ends[:16, 0] < ends[:16, 1])
    assert classifier.confidence([gemel.Sound(rng.uniform(-1, 1, 2400), 8000)]).item() < 0.25
    assert classifier.decide(sounds[16:])[0].familiarity.mean() > 0.9


def test_a_subject_of_the_pile_that_no_class_covers(sound_model, sweep, tmp_path):
    subjects, pitches = np.arange(240) % 4, np.random.default_rng(0).uniform(0.98, 1.02, (240, 2))
    ends = np.array([(400, 900), (900, 400), (1200, 2600), (2600, 1200)])[subjects] * pitches
    sounds, known = [sweep(*each) for each in ends], np.flatnonzero(subjects[:60] < 3)
    classifier = gemel.Classifier(sound_model, unlabelled=sounds[60:200], threads=1)
    classifier.fit([sounds[at] for at in known], subjects[known]).save(tmp_path)
    familiarity = gemel.load(tmp_path).decide(sounds[200:])[0].familiarity
    assert familiarity[subjects[200:] == 3].mean() < 0.2 and familiarity[subjects[200:] < 3].mean() > 0.9
