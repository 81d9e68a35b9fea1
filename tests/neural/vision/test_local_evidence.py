"""One small patch, or one scan of many, decides; and the heat maps hold what the classifier summed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import expit, softmax

import gemel
from gemel.classify import FeatureCache, fit_head
from gemel.classify.features.patches import PatchFeatures
from gemel.classify.heads import HeadConfig
from gemel.data import as_dataset, load_dataset
from gemel.data.media import images as formats
from gemel.evaluation import assess


class Strips:
    """Wide, grainy and unevenly lit. Class 1 has a bright dot somewhere, and class 2 a dark one."""

    def __init__(self, count=48, size=(24, 160)):
        rng = np.random.default_rng(0)
        self.labels, self.places = np.arange(count) % 3, rng.integers(4, np.subtract(size, 4), (count, 2))
        light = gaussian_filter(rng.normal(128, 300, (count, *size)), 8, axes=(1, 2))
        pixels = light + rng.normal(0, 6, light.shape)
        for image, label, (y, x) in zip(pixels, self.labels, self.places, strict=True):
            image[y - 1 : y + 2, x - 1 : x + 2] += (0, 50, -50)[label]
        self.images = pixels.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def strips():
    return Strips()


@pytest.fixture(scope="module")
def model(strips):
    options = {"filters": 8, "width": 16, "batch": 4, "side": 16}
    return gemel.pretrain(strips.images, options=options, steps=1, threads=1)


@pytest.fixture(scope="module")
def classifier(strips, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strips")
    gemel.Classifier(model, threads=1).fit(strips.images[:30], strips.labels[:30]).save(folder)
    return gemel.load(folder)


def heat_of(classifier, rows, **settings):
    return [each.items[0].heat for each in classifier.explain(rows, heat=True, **settings)]


def peak(heat):
    cells = heat.classes[heat.predicted]
    return np.add(np.unravel_index(cells.argmax(), cells.shape), 0.5) * heat.picture.shape[:2] / cells.shape


def test_a_dot_of_nine_pixels_decides_at_any_size_of_export(strips, classifier):
    assert classifier.score(strips.images[30:], strips.labels[30:]) == 1
    doubled = strips.images[30:].repeat(2, axis=1).repeat(2, axis=2)
    assert classifier.score(doubled, strips.labels[30:]) > 0.9


def test_the_heat_that_lies_on_the_dot_is_what_the_dot_added(strips, classifier):
    for row in (31, 32, 34, 35):
        image, (y, x) = strips.images[row], strips.places[row]
        mended = image.copy()
        mended[y - 1 : y + 2, x - 1 : x + 2] -= np.array((0, 50, -50))[strips.labels[row]].astype(np.uint8)
        flawed, sound = heat_of(classifier, [image, mended])
        assert np.array_equal(flawed.picture[..., 0], image) and np.hypot(*peak(flawed) - (y, x)) < 6
        own, without = (each.classes[flawed.predicted] for each in (flawed, sound))
        near = (own - np.median(own))[:, max(x // 4 - 4, 0) : x // 4 + 5].sum()
        assert 0.3 < near / (own.sum() - without.sum()) < 1.2  # the rest is the absence of the other's dot


@pytest.mark.parametrize(
    "settings", [{}, {"merge": "minmax"}, {"merge": "attention"}, {"finetune": {"steps": 2}}]
)
def test_each_classs_map_adds_up_to_its_logit(gratings, image_model, settings):
    rows, labels = [list(gratings.images[at : at + 9 : 3]) for at in range(18)], gratings.labels[:18]
    classifier = gemel.Classifier(image_model, threads=1, **settings).fit(rows, labels)
    heats = heat_of(classifier, rows[:3])
    logits = [each.classes.sum(axis=(1, 2)) for each in heats]
    assert_allclose(softmax(logits, axis=1), classifier.predict_proba(rows[:3]), atol=1e-4)
    assert all(each.classes.std(axis=(1, 2)).all() and np.isclose(each.overall.sum(), 1) for each in heats)


def test_so_do_those_of_a_tag_and_of_a_coarse_class(strips, model):
    images, labels = strips.images[:18], strips.labels[:18]
    tagger = gemel.Classifier(model).fit(images, [{"dot", f"dot {y}"} if y else set() for y in labels])
    logits = [each.classes[1].sum() for each in heat_of(tagger, images[:3], label="dot 2")]
    assert_allclose(expit(logits), tagger.predict_proba(images[:3])[:, 2], atol=1e-4)
    both = gemel.Classifier(model).fit(images, np.column_stack([labels, labels > 0]))
    logits = [each.classes.sum(axis=(1, 2)) for each in heat_of(both, images[:3], label="2")]
    assert_allclose(softmax(logits, axis=1), both.predict_proba(images[:3])[1], atol=1e-4)


def test_the_dot_of_one_scan_decides_for_its_set(strips, model):
    sound, dotted = strips.images[::3], strips.images[1::3]
    rows = [[sound[at % 16], (dotted if at % 2 else sound)[at // 2], sound[at // 3]] for at in range(32)]
    classifier = gemel.Classifier(model, threads=1).fit(rows[:24], np.arange(24) % 2)
    found = classifier.explain(rows[25::2], heat=True)
    assert [(each.prediction, each.items[0].index) for each in found] == [(1, 1)] * 4
    assert np.hypot(*peak(found[0].items[0].heat) - strips.places[37]) < 6


def test_one_image_of_many_decides_by_attention(gratings, image_model, tmp_path):
    rng, usual, rare = np.random.default_rng(0), gratings.images[gratings.labels != 1], gratings.images[1::3]
    bags = [[*usual[rng.choice(80, 11)], rare[at // 2] if at % 2 else usual[at]] for at in range(80)]
    fitted = gemel.Classifier(image_model, threads=1).fit(bags[:40], np.arange(40) % 2)
    fitted.save(tmp_path)
    assert_allclose(gemel.load(tmp_path).predict_proba(bags), fitted.predict_proba(bags), atol=1e-4)
    mean = gemel.Classifier(image_model, merge="mean", threads=1).fit(bags[:40], np.arange(40) % 2)
    assert fitted.score(bags[40:], np.arange(40) % 2) > 0.9 > mean.score(bags[40:], np.arange(40) % 2)


def test_labels_that_mean_nothing_gain_no_confidence(strips, model):
    """Among thousands of responses, some fit any labels."""
    features, rng = FeatureCache(model, as_dataset(list(strips.images))), np.random.default_rng(0)
    draws = [rng.permutation(48)[:, None] % 2 for _ in range(10)]

    def confidence(view):
        heads = (fit_head(view, labels, HeadConfig(), np.arange(30)) for labels in draws)
        return np.mean([each.predict_cached(view, np.arange(30, 48))[0].confidence for each in heads])

    assert confidence(features) < confidence(features.select(["embeddings"])) + 0.05


def test_blank_and_thin_images_are_no_fault(strips, model, classifier):
    odd = [np.zeros((24, 160), np.uint8), np.full((1, 4000), 9, np.uint8), strips.images[0].T]
    assert all(np.isfinite(each.classes).all() for each in heat_of(classifier, odd))
    blanks = [np.full((48, 48), level, np.uint8) for level in range(12)]
    assert np.isfinite(gemel.Classifier(model).fit(blanks, np.arange(12) % 2).predict_proba(odd)).all()


def test_a_fit_with_its_report_decodes_each_file_once(strips, model, tmp_path, monkeypatch):
    for number, image in enumerate(strips.images[:15]):
        (folder := tmp_path / str(number % 3)).mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    decoded, decode = [], formats._decode_picture
    monkeypatch.setattr(formats, "_decode_picture", lambda *given: decoded.append(given[0]) or decode(*given))
    assess(gemel.Classifier(model, threads=1), load_dataset(tmp_path))
    assert len(decoded) == len(set(decoded)) == 15


def test_very_many_channels_are_searched_as_colours():
    images = list(np.random.default_rng(0).integers(256, size=(10, 40, 40, 17), dtype=np.uint8))
    options = {"filters": 8, "width": 16, "batch": 4, "side": 16}
    features = FeatureCache(gemel.pretrain(images, options=options, steps=1, threads=1), as_dataset(images))
    patches = PatchFeatures.prepare(features.data, features.config)
    assert patches.pyramid.channels == 3 and np.isfinite(patches.describe(features.data)).all()
