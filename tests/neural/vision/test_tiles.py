"""One tile of a long image decides, with gemel's own encoder or a published one."""

import numpy as np
import pytest
import transformers
from numpy.testing import assert_allclose
from PIL import Image

import gemel
from gemel.classify.features.patches import PatchFeatures
from gemel.data.media import images as formats
from gemel.neural.vision.published import Published

LABELS = np.arange(48) % 2


@pytest.fixture(autouse=True)
def _without_patches(monkeypatch):
    monkeypatch.setattr(PatchFeatures, "applies", lambda *_: False)


@pytest.fixture(scope="module")
def mosaics(make_gratings):
    """Rows of twelve level gratings. In every second one, an upright grating is pasted at that place."""
    rng, drawn = np.random.default_rng(0), make_gratings(120, 32).images
    images, places = (
        np.stack([np.hstack(rng.choice(drawn[::3], 12)) for _ in LABELS]),
        rng.integers(352, size=48),
    )
    for at in np.flatnonzero(LABELS):
        images[at, :, places[at] : places[at] + 32] = drawn[1::3][at // 2]
    return images, places + 16


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    transformers.set_seed(0)
    config = transformers.ResNetConfig(hidden_sizes=[32], depths=[1], embedding_size=32)
    transformers.ResNetModel(config).save_pretrained(folder := tmp_path_factory.mktemp("hub"))
    transformers.ConvNextImageProcessor(size={"shortest_edge": 96}, crop_pct=1).save_pretrained(folder)
    return f"hf:{folder}"


@pytest.mark.parametrize(("is_published", "is_tall"), [(False, False), (True, False), (True, True)])
def test_the_tile_decides_and_is_hottest(mosaics, image_model, hub, is_published, is_tall, tmp_path):
    images, places = mosaics[0].swapaxes(1, 2) if is_tall else mosaics[0], mosaics[1]
    fitted = gemel.Classifier(hub if is_published else image_model, threads=1).fit(images[:32], LABELS[:32])
    fitted.save(tmp_path)
    loaded = gemel.load(tmp_path)
    assert_allclose(loaded.predict_proba(images[32:]), fitted.predict_proba(images[32:]), atol=1e-4)
    assert loaded.score(images[32:], LABELS[32:]) > 0.9
    for explanation, place in zip(loaded.explain(images[33:40:2], heat=True), places[33:40:2], strict=True):
        along = explanation.items[0].heat.classes[1].sum(axis=1 if is_tall else 0)
        assert abs((along.argmax() + 0.5) * 384 / len(along) - place) < 20


def test_the_image_that_holds_the_tile_decides_for_its_set(mosaics, image_model):
    plain, pasted = mosaics[0][::2], mosaics[0][1::2]
    rows = [
        [plain[at // 2], plain[at // 3], pasted[at // 2] if at % 2 else plain[at // 4]] for at in range(40)
    ]
    found = gemel.Classifier(image_model, threads=1).fit(rows[:32], LABELS[:32]).explain(rows[33::2])
    assert [(each.prediction, each.items[0].index) for each in found].count((1, 2)) >= 3


def test_a_published_models_tiles_and_vector_share_one_decoding_and_one_run(
    make_gratings, image_model, hub, tmp_path, monkeypatch
):
    paths = [tmp_path / f"{at}.png" for at in range(12)]
    for path, image in zip(paths, make_gratings(12, 64).images, strict=True):
        Image.fromarray(image).save(path)
    classifier, decoded, run = gemel.Classifier(image_model, published=hub, threads=1), [], []
    decode, forward = formats._decode_picture, Published.forward
    monkeypatch.setattr(formats, "_decode_picture", lambda *given: decoded.append(given[0]) or decode(*given))
    monkeypatch.setattr(Published, "forward", lambda *given: run.extend(given[1]) or forward(*given))
    classifier.fit(paths, np.arange(12) % 3)
    assert (len(decoded), len(run)) == (12, 24)  # the first few are also run to find the tiles' axes
