"""Tags through `fit`, `predict`, `evaluate` and `suggest`."""

import json
import random
import shlex

import numpy as np
import pytest
from PIL import Image

import gemel

TAGS = ("animal", "plant", "vehicle")


def draw(topics, count, seed=0):
    """Texts with five words for each of their tags, and five of no tag."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        tags = [tag for tag in TAGS if draw.random() < 0.4]
        words = [word for topic in (*tags, "tool") for word in draw.sample(topics.words[topic][:10], 5)]
        rows.append((" ".join(words), tags))
    return rows


def as_cells(rows):
    return [(text, "#".join(tags) or "[]") for text, tags in rows]


@pytest.fixture
def fitted(command, write_csv, topics, model_folder, tmp_path):
    labels = write_csv(tmp_path / "labels.csv", ("text", "topics"), as_cells(draw(topics, 45)))
    return command("fit", labels, "--tags", "topics", "--model", model_folder, "-o", tmp_path / "tagger")


def test_from_fitting_to_the_next_round(command, write_csv, read_csv, topics, fitted, tmp_path):
    tagger, rows = tmp_path / "tagger", draw(topics, 30, seed=1)
    page = (tagger / "report.html").read_text("utf-8")
    assert all(word in fitted.out for word in ("Micro-F1", "Macro-F1", "TF-IDF alone", "The commonest tags"))
    assert all(word in page for word in ("Micro-F1", "Each tag", *TAGS))
    assert "<mark>" in (tmp_path / "tagger-private" / "held-out.html").read_text("utf-8")

    new = write_csv(tmp_path / "new.csv", ("text", "topics"), as_cells(rows))
    assert json.loads(command("evaluate", tagger, new, "--json").out)["classifier"]["micro_f1"]["value"] > 0.9
    answers = [
        json.loads(line) for line in command("predict", tagger, new, "--explain", "--json").out.splitlines()
    ]
    assert np.mean([each["prediction"] == tags for each, (_, tags) in zip(answers, rows, strict=True)]) > 0.8
    assert all(list(each["deciding_words"]) == each["prediction"] for each in answers)
    command("predict", tagger, new, "-o", tmp_path / "out.csv")
    assert [json.loads(row["prediction"]) for row in read_csv(tmp_path / "out.csv")] == [
        each["prediction"] for each in answers
    ]
    command("predict", tagger, new, "--min-confidence", 1, "--probabilities", "-o", tmp_path / "sure.csv")
    assert list(read_csv(tmp_path / "sure.csv")[0])[-3:] == [f"probability_{tag}" for tag in TAGS]
    assert "" in {row["prediction"] for row in read_csv(tmp_path / "sure.csv")}

    classes = write_csv(tmp_path / "classes.csv", ("text", "topics"), topics.rows(4))
    assert "Accuracy" in command("fit", classes, "--model", tagger, "-o", tmp_path / "plain").out

    pile = write_csv(tmp_path / "pile.csv", ("text",), [row[:1] for row in rows])
    chosen = json.loads(
        command("suggest", tagger, pile, "-n", 12, "-o", tmp_path / "round.csv", "--json").out
    )
    truth, table = dict(as_cells(rows)), read_csv(tmp_path / "round.csv")
    write_csv(
        tmp_path / "round.csv", table[0], [(row | {"topics": truth[row["text"]]}).values() for row in table]
    )
    again = json.loads(command(*shlex.split(chosen["command"].replace("\\", "/"))[1:], "--json").out)
    assert (again["classes"], again["training_rows"]) == (list(TAGS), 45 + 12)


@pytest.mark.parametrize("tool", ["doccano", "Label Studio"])
def test_joined_labels_need_the_flag(command, write_csv, topics, model_folder, tmp_path, tool):
    rows = [(text, tags) for text, tags in draw(topics, 24) if tags]
    header, cells = ("text", "label"), as_cells(rows)
    if tool == "Label Studio":
        header = ("annotation_id", "annotator", "id", *header)
        cells = [
            (at, 1, at, text, json.dumps({"choices": tags}) if tags[1:] else tags[0])
            for at, (text, tags) in enumerate(rows)
        ]
    fit = (
        "fit",
        write_csv(tmp_path / "a.csv", header, cells),
        "--model",
        model_folder,
        "-o",
        tmp_path / "out",
    )
    line, joined = next((line, tags) for line, (_, tags) in enumerate(rows, 2) if tags[1:])
    assert command(*fit).refused(f"a.csv:{line}", *joined, "--tags label")
    assert json.loads(command(*fit, "--tags", "label", "--json").out)["classes"] == list(TAGS)


def test_a_classifier_of_classes_is_not_scored_on_tags(command, classifier_folder, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"wording": "a text", "label": ["animal", "vehicle"]}')
    assert command("evaluate", classifier_folder, tmp_path / "a.jsonl").refused("a.jsonl:1", "--tags")


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_images_with_a_heat_map_for_each_tag(tmp_path):
    rng, lines = np.random.default_rng(0), []
    for at in range(24):
        tags = [tag for bit, tag in enumerate(("red", "green")) if at >> bit & 1]
        pixels = rng.integers(60, size=(16, 16, 3)) + [
            180 * (tag in tags) for tag in ("red", "green", "blue")
        ]
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{at}.png")
        lines.append({"path": f"{at}.png", "label": tags})
    (table := tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = gemel.fit(table, tmp_path / "out", steps=1, threads=1)
    assert found.scores["gemel"].micro_f1.value > 0.9
    answers = list(gemel.predict(tmp_path / "out", [tmp_path / "3.png"], heat_maps=tmp_path / "maps"))
    assert answers[0]["prediction"] == set(answers[0]["heat_map"]) == {"red", "green"}
