"""From an instrument's files to predictions: brightness and channels keep their meaning."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

import gemel

pytestmark = pytest.mark.filterwarnings("ignore:.*are too few")

FIXTURES = Path(__file__).parents[2] / "fixtures"
LABELS = np.arange(56) % 2


def square(rng, size):
    return np.roll(np.pad(np.ones((size, size)), (0, 16 - size)), rng.integers(17 - size, size=2), (0, 1))


def swapped(rng, label):
    return 2000 * np.stack([square(rng, 3), square(rng, 8)][:: 1 if label else -1])


def brighter(rng, label):
    return (1 + square(rng, 6)[None]) * (1300 if label else 1000) * rng.uniform(0.95, 1.05)


def in_channel_5(rng, label):
    return np.stack(
        [*(rng.uniform(1000, 8000) * square(rng, 6) for _ in range(4)), 300 * label * square(rng, 2)]
    )


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels.astype(np.uint16), imagej=True, metadata={"axes": "ZCYX"[-pixels.ndim :]})
    return path


def files(folder, draw):
    rng = np.random.default_rng(0)
    return [
        write(folder / f"c{y}" / f"{n}.tif", rng.poisson(100 + draw(rng, y))) for n, y in enumerate(LABELS)
    ]


@pytest.mark.parametrize("draw", [swapped, brighter, in_channel_5])
def test_the_default_classifier_tells_them_apart(draw, tmp_path):
    paths = files(tmp_path, draw)
    gemel.Classifier(steps=2, threads=1).fit(paths[:16], LABELS[:16]).save(tmp_path / "saved")
    assert gemel.load(tmp_path / "saved").score(paths[16:], LABELS[16:]) >= 0.95


def test_the_heat_of_a_channel_lies_on_its_speck(tmp_path):
    paths = files(tmp_path, in_channel_5)
    classifier = gemel.Classifier(steps=2, threads=1).fit(paths[:16], LABELS[:16])
    for path, explanation in zip(paths[17:25:2], classifier.explain(paths[17:25:2], heat=True), strict=True):
        speck = tifffile.imread(path)[4].reshape(4, 4, 4, 4).max(axis=(1, 3)) > 250
        assert speck.flat[explanation.items[0].heat.classes[1].argmax()]


def test_a_published_model_of_three_channels_reads_five(tmp_path):
    import transformers

    config = transformers.ResNetConfig(hidden_sizes=[8], depths=[1], embedding_size=4)
    transformers.ResNetModel(config).save_pretrained(tmp_path / "hub")
    transformers.ConvNextImageProcessor(size={"shortest_edge": 64}, crop_pct=1).save_pretrained(
        tmp_path / "hub"
    )
    paths = files(tmp_path, in_channel_5)
    gemel.Classifier(f"hf:{tmp_path / 'hub'}", threads=1).fit(paths[:16], LABELS[:16]).save(
        tmp_path / "saved"
    )
    assert gemel.load(tmp_path / "saved").score(paths[16:], LABELS[16:]) >= 0.95


def test_the_commands_name_odd_images_and_the_slice_that_decides(run, tmp_path):
    rng = np.random.default_rng(0)
    files(tmp_path / "cells", in_channel_5)
    write(tmp_path / "cells" / "c0" / "odd.tif", swapped(rng, 0))
    fit = ("fit", "cells", "--steps", 2, "--threads", 1, "--repeats", 1, "-o", "clf")
    assert "odd.tif: it has 2 channels, where the model reads 5" in run(*fit, status=2).err
    assert "odd.tif" in run(*fit, "--skip-bad").err
    assert "data:image/png" in (tmp_path / "clf-private" / "held-out.html").read_text("utf-8")

    write(tmp_path / "new" / "bright.tif", 7 * (in_channel_5(rng, 1) + 100))
    write(tmp_path / "new" / "two.tif", swapped(rng, 0))
    warned = run("predict", "clf", "new", "--skip-bad", "-o", "out.csv").err
    assert "range of values (1): 'new/bright.tif'" in warned and "two.tif: it has 2 channels" in warned

    stacks = [
        write(tmp_path / f"{n}.tif", 100 + np.stack([in_channel_5(rng, y * (z == n % 3)) for z in range(3)]))
        for n, y in enumerate(LABELS[:16])
    ]
    by_stack = gemel.Classifier(gemel.load("clf").model_, threads=1).fit(stacks, LABELS[:16])
    assert [each.items[0].index for each in by_stack.explain(stacks[1:6:2])] == [1, 0, 2]


def test_a_model_of_format_1_reads_each_page_on_its_own_range(tmp_path):
    model, rng = gemel.load(FIXTURES / "version-1" / "images"), np.random.default_rng(0)
    stacks = [rng.poisson(100 + swapped(rng, label)).astype(np.uint16) for label in LABELS[:6]]
    paths = [write(tmp_path / f"{number}.tif", each) for number, each in enumerate(stacks)]
    pages = [[first, 2 * second] for first, second in stacks]
    assert_allclose(model.encode(paths), model.encode(pages), atol=1e-5)
    classifier = gemel.Classifier(model, threads=1).fit(pages, LABELS[:6])
    assert_allclose(classifier.predict_proba(paths), classifier.predict_proba(pages), atol=1e-5)
