"""Inputs that would give a wrong answer: gemel's own outputs, changing files, and the training file."""

import gzip
import json
import os
import shutil
import threading
from contextlib import contextmanager
from itertools import count

import pandas as pd
import pytest
from PIL import Image

import gemel
from gemel.data import read_table

HEADER = ("text", "label")


def test_outputs_in_an_input_folder_are_not_read(
    command, tmp_path, classifier_folder, model_folder, topics, write_csv, read_csv
):
    (inbox := tmp_path / "inbox").mkdir()
    write_csv(inbox / "new.csv", ["text"], [row[:1] for row in topics.rows(8)])
    command("predict", classifier_folder, inbox, "-o", inbox / "monday.csv")
    command("suggest", model_folder, inbox, "-n", 4, "-o", inbox / "round.csv")
    labels = write_csv(tmp_path / "labels.csv", HEADER, topics.rows(4))
    command("fit", labels, "--model", model_folder, "-o", inbox / "clf")
    result = command("predict", classifier_folder, inbox, "-o", inbox / "tuesday.csv")
    assert "monday.csv is gemel's own output" in result.err
    assert read_csv(inbox / "tuesday.csv") == read_csv(inbox / "monday.csv")
    command("index", model_folder, inbox, "-o", tmp_path / "index")
    assert len(gemel.load(tmp_path / "index")) == 8

    assert len(command("predict", classifier_folder, inbox / "monday.csv", "--json").out.splitlines()) == 8
    write_csv(inbox / "round.csv", HEADER, topics.rows(4))
    assert len(command("predict", classifier_folder, inbox, "--json").out.splitlines()) == 12


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt", "a.csv.gz", "a.parquet"])
def test_a_file_that_is_overwritten_midway_is_refused(name, tmp_path):
    path, frame = tmp_path / name, pd.DataFrame({"text": [os.urandom(200).hex() for _ in range(4000)]})
    if name.endswith("parquet"):
        frame.to_parquet(path, row_group_size=500)
    elif name.endswith("jsonl"):
        frame.to_json(path, orient="records", lines=True)
    else:
        frame.to_csv(path, index=False, header="csv" in name)
    rows = iter(read_table(path))
    next(rows)
    path.write_bytes(gzip.compress(b"") if name.endswith("gz") else b"")
    with pytest.raises(gemel.GemelError, match="changed while it was being read"):
        list(rows)


@contextmanager
def being_written(path):
    done, times = threading.Event(), count()

    def touch():
        while not done.wait(0.0005):
            os.utime(path, (0, next(times)))

    (writer := threading.Thread(target=touch)).start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def test_a_changing_input_fails_and_nothing_is_written(
    command, tmp_path, classifier_folder, topics, write_csv
):
    data = write_csv(tmp_path / "new.csv", HEADER, topics.rows(20_000))
    with being_written(data):
        assert command("predict", classifier_folder, data, "-o", tmp_path / "out.csv").refused(
            "changed while"
        )
    assert list(tmp_path.iterdir()) == [data]


def test_an_image_that_changes_is_not_skipped_as_bad(command, tmp_path, monkeypatch):
    for number in range(3):
        Image.new("L", (16, 16), number).save(tmp_path / f"{number}.png")
    usual, times = Image.open, count()

    def open_and_touch(*arguments, **settings):
        os.utime(tmp_path / "1.png", (0, next(times)))
        return usual(*arguments, **settings)

    monkeypatch.setattr(Image, "open", open_and_touch)
    result = command("pretrain", tmp_path, "--skip-bad", "--steps", 0, "-o", tmp_path / "model")
    assert result.refused("1.png changed while") and not (tmp_path / "model").exists()


def test_the_training_rows_get_no_score(command, tmp_path, topics, model_folder, write_csv):
    labels = write_csv(tmp_path / "labels.csv", HEADER, topics.rows(6))
    for number, (text, label) in enumerate(topics.rows(4)):
        (tmp_path / "texts" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / label / f"{number}.txt").write_text(text)
    command("fit", labels, tmp_path / "texts", "--model", model_folder, "-o", tmp_path / "clf")
    (tmp_path / "copies").mkdir()
    for data in (
        shutil.copy(labels, tmp_path / "copies/renamed.csv"),
        tmp_path / "copies",
        tmp_path / "texts",
    ):
        result = command("evaluate", tmp_path / "clf", data)
        assert result.refused("was trained on") and not result.out
    with pytest.raises(gemel.GemelError, match="was trained on"):
        gemel.evaluate(gemel.load(tmp_path / "clf"), labels)
    write_csv(labels, HEADER, topics.rows(8))
    assert json.loads(command("evaluate", tmp_path / "clf", labels, "--json").out)["rows"] == 8
