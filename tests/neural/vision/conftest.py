"""Small images and sounds of known classes."""

import numpy as np
import pytest
from PIL import Image

import gemel
from gemel.cli import main


class Gratings:
    """Noisy waves of any phase and tint. A class is a direction, which no mean of pixels shows."""

    def __init__(self, count=120, side=16, seed=0):
        rng = np.random.default_rng(seed)
        self.labels = np.arange(count) % 3
        down, across = np.mgrid[:side, :side]
        places = np.stack([down, across, np.hypot(down - side / 2, across - side / 2)])[self.labels]
        waves = np.sin(places * rng.uniform(0.8, 1.4, (count, 1, 1)) + rng.uniform(0, 7, (count, 1, 1)))
        pixels = 128 + waves[..., None] * rng.uniform(20, 90, (count, 1, 1, 3))
        self.images = (pixels + rng.normal(0, 12, pixels.shape)).clip(0, 255).astype(np.uint8)
        self.rows = [
            {"image": image, "label": int(label), "patient": f"{label}-{number % 4}"}
            for number, (image, label) in enumerate(zip(self.images, self.labels, strict=True))
        ]

    def purity(self, model):
        """The share of images whose nearest other one is of their class."""
        vectors = model.encode(self.images)
        scores = np.array(model.score(vectors[:, None], vectors))
        np.fill_diagonal(scores, -np.inf)
        return np.mean(self.labels[scores.argmax(axis=1)] == self.labels)

    def train(self, options=None, **settings):
        options = {"filters": 8, "width": 16, "batch": 16, **(options or {})}
        return gemel.pretrain(self.images, options=options, **{"steps": 6, "threads": 1, **settings})

    def train_on(self, targets, steps=30, **stage):
        """A plain residual network, which has only the targets to learn from."""
        stage = {"encoder": "resnet", "similarity": "cosine", "targets": targets, **stage}
        stage["network"] = {"width": 16, "rate": 0.01, **stage.get("network", {})}
        recipe = gemel.Recipe.model_validate({"media": {}, "stages": [stage]})
        reading = gemel.Reading(set="patient")
        return gemel.pretrain(self.rows, recipe=recipe, steps=steps, threads=1, reading=reading)


@pytest.fixture(scope="session")
def make_gratings():
    return Gratings


@pytest.fixture(scope="session")
def gratings():
    return Gratings()


@pytest.fixture(scope="session")
def image_model(gratings):
    return gratings.train()


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert end.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def scans(gratings, tmp_path):
    """A folder a class."""
    for number, (image, label) in enumerate(zip(gratings.images[:30], gratings.labels, strict=False)):
        (tmp_path / "scans" / f"class{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / "scans" / f"class{label}" / f"{number}.png")
    return tmp_path / "scans"


@pytest.fixture(scope="session")
def sweep():
    def sound(start, end, seconds=0.3, rate=8000):
        hertz = np.geomspace(start, end, round(seconds * rate))
        return gemel.Sound(np.sin(2 * np.pi * hertz.cumsum() / rate) * np.hanning(len(hertz)), rate)

    return sound


@pytest.fixture(scope="session")
def sound_model(sweep):
    sounds = [sweep(*ends) for ends in np.random.default_rng(0).uniform(200, 3000, (100, 2))]
    return gemel.pretrain(sounds, steps=5, threads=1, options={"width": 16, "batch": 8})


@pytest.fixture(scope="session")
def in_onnx(tmp_path_factory):
    def encode(model, arrays):
        import onnxruntime

        out = tmp_path_factory.mktemp("export") / "onnx"
        gemel.export(model, "onnx", out)
        return onnxruntime.InferenceSession(out / "model.onnx").run(None, {"pixels": arrays})[0]

    return encode
