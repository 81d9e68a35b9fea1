"""Classifying images: alone, in sets, by visit and beside metadata."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.io import wavfile

import gemel
from gemel import GemelError
from gemel.evaluation import Examples, assess


@pytest.fixture(scope="module")
def kinds(gratings):
    """The images of each class."""
    return [gratings.images[gratings.labels == label] for label in range(3)]


def courses(kinds, count=24):
    """Every patient has one image of each of two classes. Only their order in time tells the outcome."""
    outcomes = np.arange(count) % 2
    return [
        {"12 months": [kinds[1 - y][i]], "3 months": [kinds[y][i]]} for i, y in enumerate(outcomes)
    ], outcomes


def test_images_are_classified_with_or_without_a_model(gratings, image_model, tmp_path):
    images, labels = gratings.images, gratings.labels
    classifier = gemel.Classifier(image_model).fit(images[:15], labels[:15])
    assert classifier.score(images[15:], labels[15:]) > 0.9
    classifier.save(tmp_path / "saved")
    assert_allclose(
        gemel.load(tmp_path / "saved").predict_proba(images[:4]), classifier.predict_proba(images[:4])
    )
    assert len(classifier.suggest(images[15:], n=3)) == 3
    assert gemel.Vectorizer(image_model).transform(images[:2]).shape == (2, image_model.width)
    pretrained = gemel.Classifier(unlabelled=images[10:40], steps=0).fit(images[:15], labels[:15])
    assert pretrained.model_.history.documents == 45


@pytest.mark.parametrize("finetune", [None, {"steps": 2}])
def test_a_pile_of_images_is_held_against_the_labels(kinds, image_model, finetune):
    """The pile repeats the labelled images, and has one class more often."""
    classifier = gemel.Classifier(image_model, unlabelled=[*kinds[0], *kinds[1][:16]], finetune=finetune)
    pile = assess(classifier, Examples.of([*kinds[0][:8], *kinds[1][:8]], [0] * 8 + [1] * 8)).pile
    low, high = pile.share_bounds[1]
    assert low <= 8 / 40 <= high
    assert finetune or high < 0.5


@pytest.mark.parametrize("settings", [{"merge": "minmax"}, {"merge": "attention", "finetune": {"steps": 25}}])
def test_the_explanation_names_the_scan_that_decided(kinds, image_model, settings, tmp_path):
    rng = np.random.default_rng(0)
    bags = [list(kinds[0][rng.choice(40, 4, replace=False)]) for _ in range(40)]
    for number, bag in enumerate(bags[1::2]):
        bag[number % 4] = kinds[1][number]
    gemel.Classifier(image_model, threads=1, **settings).fit(bags[:24], np.arange(24) % 2).save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert classifier.score(bags[24:], np.arange(16) % 2) > 0.85
    assert [each.items[0].index for each in classifier.explain(bags[25::2])] == [0, 1, 2, 3] * 2


def test_the_heat_lies_on_each_classs_own_mark(make_gratings, tmp_path):
    """Any image has the rings, which tell nothing. Classes 1 and 2 also have their stripes, anywhere else."""
    rng, labels = np.random.default_rng(0), np.arange(72) % 3
    small, images = make_gratings(216, side=8), rng.integers(120, 136, (72, 32, 32, 3), np.uint8)
    corners = np.array([rng.choice(16, 2, replace=False) for _ in labels])
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        for at, kind in zip(corners[number][: 1 + bool(label)], (2, label - 1), strict=False):
            image[at // 4 * 8 :, at % 4 * 8 :][:8, :8] = small.images[3 * number + kind]
    model = make_gratings(side=32).train(steps=1)
    gemel.Classifier(model, threads=1).fit(images[:48], labels[:48]).save(tmp_path)
    tested = 48 + np.flatnonzero(labels[48:])
    heats = [each.items[0].heat for each in gemel.load(tmp_path).explain(images[tested], heat=True)]
    assert np.array_equal(heats[0].picture, images[tested[0]]) and heats[0].classes.shape == (3, 8, 8)
    for maps in (
        [each.overall for each in heats],
        [each.classes[y] for each, y in zip(heats, labels[tested], strict=True)],
    ):
        shares = np.reshape(maps, (-1, 4, 2, 4, 2)).sum(axis=(2, 4)).reshape(-1, 16)
        assert np.mean(shares.argmax(axis=1) == corners[tested, 1]) >= 0.75  # by chance 1 in 16


def test_a_sounds_heat_has_time_across_and_low_bands_below(sound_model):
    rng, time = np.random.default_rng(0), np.arange(2400) / 8000
    beep, hum = (
        np.sin(2 * np.pi * 3200 * time) * np.exp(-(((time - 0.25) / 0.03) ** 2)),
        2 * np.sin(2 * np.pi * 200 * time),
    )
    sounds = [
        gemel.Sound(hum + 0.1 * rng.standard_normal(2400) + number % 2 * beep, 8000) for number in range(22)
    ]
    classifier = gemel.Classifier(sound_model, threads=1).fit(sounds[:20], np.arange(20) % 2)
    heat = classifier.explain(sounds[21:], heat=True)[0].items[0].heat
    down, across = np.divide(
        np.unravel_index(heat.classes[1].argmax(), heat.overall.shape), heat.overall.shape
    )
    assert down < 0.3 and across >= 0.5
    assert heat.picture[:4, -8:].mean() > heat.picture[:4, 4:8].mean() < heat.picture[-4:, 4:8].mean()


def test_visits_are_merged_apart_and_in_order(kinds, image_model, tmp_path):
    visits, outcomes = courses(kinds, 36)
    patients = [{"scans": each} for each in visits]
    gemel.Classifier(image_model).fit(patients[:24], outcomes[:24]).save(tmp_path / "saved")
    classifier = gemel.load(tmp_path / "saved")
    assert classifier.score(patients[24:], outcomes[24:]) == 1
    longer = {"scans": {**visits[25], "6 months": kinds[2][:2]}}
    assert classifier.predict([longer, {"scans": kinds[0][0]}]).shape == (2,)
    early = gemel.Classifier(image_model, until="6 months").fit(patients[:24], outcomes[:24])
    changed = {"scans": {**visits[25], "12 months": [kinds[2][0]]}}
    assert_allclose(*early.predict_proba([patients[25], changed]), atol=1e-5)
    with pytest.raises(GemelError, match="tells no time"):
        classifier.predict([{"scans": {"spring": kinds[0][0], "autumn": kinds[0][1]}}])


@pytest.mark.parametrize("telling", ["items", "metadata"])
def test_whichever_half_tells_is_used(kinds, image_model, telling):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    rows = [
        {
            "image": kinds[y][number // 2] if telling == "items" else kinds[number // 30][number % 30],
            "size": rng.normal(4 * y * (telling == "metadata")),
        }
        for number, y in enumerate(labels)
    ]
    train, test = Examples.of(rows[:40], labels[:40]), Examples.of(rows[40:], labels[40:])
    found = assess(gemel.Classifier(image_model, meta="size"), train, test).diagnoses
    other = "metadata" if telling == "items" else "items"
    assert found["gemel"].auroc.value > 0.95 > 0.8 > found[other].auroc.value


@pytest.fixture
def patients(kinds, image_model, tmp_path):
    image_model.save(tmp_path / "model")
    rows = [("path", "patient", "visit", "age", "outcome")]
    for number, (visits, outcome) in enumerate(zip(*courses(kinds, 12), strict=True)):
        for visit, (image,) in visits.items():
            Image.fromarray(image).save(tmp_path / f"{number} {visit}.png")
            rows.append(
                (f"{number} {visit}.png", f"00{number}", visit, 60 + number // 2, ("well", "ill")[outcome])
            )
    with (tmp_path / "patients.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return "patients.csv", "--model", "model", "-o", "classifier", "--threads", 1


def test_fit_and_predict_on_patients(run, patients, tmp_path):
    flags = "--set", "patient", "--visit", "visit", "--positive", "ill", "--repeats", 2
    assert (
        "would give itself away"
        in run("fit", *patients, *flags, "--label", "outcome", "--meta", "outcome", status=2).err
    )
    fitted = json.loads(run("fit", *patients, *flags, "--meta", "age", "--json").out)
    assert list(fitted["diagnoses"]) == ["gemel", "items", "metadata", "counts", "untrained"]
    assert (fitted["held_out_rows"], fitted["repeats"], fitted["positive"]) == (12, 2, "ill")
    assert (
        fitted["diagnoses"]["items"]["auroc"]["value"]
        > fitted["diagnoses"]["counts"]["auroc"]["value"]
        == 0.5
    )
    page = (tmp_path / "classifier" / "report.html").read_text("utf-8")
    assert all(words in page for words in ("no medical device", "How often each was right", "AUROC"))
    assert not any(words in page for words in ("<img ", "patients.csv", ".png", ">00"))
    page = (tmp_path / "classifier-private" / "held-out.html").read_text("utf-8")
    assert "<img " in page
    assert page.count("An image of this row") == 2 * page.count("(2 items)")
    printed = run("predict", "classifier", "patients.csv", "--explain", "--heat-maps", "maps", "--json").out
    answers = [json.loads(line) for line in printed.splitlines()]
    assert [each["patient"] for each in answers] == [f"00{number}" for number in range(12)]
    assert Image.open(answers[11]["heat_map"]).width > 500 and "deciding_items" in answers[0]


def test_the_scans_of_a_patient_are_kept_together(run, patients):
    assert "grouped by the column 'patient' (12 groups)" in run("fit", *patients).err


def test_the_recordings_of_a_speaker_are_kept_together(run, tmp_path):
    lines = ["path,speaker,label"]
    for row in range(12):
        wavfile.write(tmp_path / f"{row}.wav", 8000, np.sin(np.arange(2000, dtype="f4") * (row + 1) / 9))
        lines.append(f"{row}.wav,s{row // 2},{row % 2}")
    (tmp_path / "sounds.csv").write_text("\n".join(lines))
    fitted = run("fit", "sounds.csv", "--steps", 0, "-o", "classifier")
    assert "grouped by the column 'speaker' (6 groups)" in fitted.err


def test_a_folder_a_class_with_a_bad_file(run, scans, image_model):
    image_model.save("model")
    cut = scans / "class0" / "0.png"
    cut.write_bytes(cut.read_bytes()[:200])
    assert "0.png" in run("fit", scans, "--model", "model", "-o", "classifier", status=2).err
    assert "29 held-out rows" in run("fit", scans, "--model", "model", "-o", "classifier", "--skip-bad").out
    lines = run("predict", "classifier", scans, "--skip-bad").out.splitlines()
    assert [line.split(",")[1] for line in lines[:3]] == ["prediction", "", "class0"] and len(lines) == 31
    assert len(run("suggest", "classifier", scans, "-n", 4, "--skip-bad").out.splitlines()) == 5
