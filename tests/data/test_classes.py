import csv
import json
import random

import pytest

from gemel.data import load_dataset
from gemel.errors import GemelError


@pytest.fixture
def table(tmp_path):
    def table(labels, name="a.csv"):
        rows = [{"text": f"text {number} of {name}", "label": label} for number, label in enumerate(labels)]
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            if name.endswith(".csv"):
                csv.writer(file).writerows([("text", "label"), *(row.values() for row in rows)])
            else:
                file.writelines(json.dumps(row) + "\n" for row in rows)
        return tmp_path / name

    return table


@pytest.fixture
def labels_of(reading):
    def labels_of(path, raw=False, **options):
        return load_dataset(path, reading=reading(raw_labels=raw), **options).labels["label"]

    return labels_of


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["not spam", "007", "7"], ["not spam", "007", "7"]),
        ([10, 2.0, None, 0], [10, 2, None, 0]),
        ([True, False], ["true", "false"]),
        ([4, 4.5], ["4", "4.5"]),
        ([1, "1", 2], [1, 1, 2]),
        ([1, "two"], ["1", "two"]),
        (["cafe\u0301\xa0", ["café"]], ["café", "café"]),
        (["Spam", "spam", "SPAM.", "spam"], ["spam"] * 4),
        (["1.0", "1", "1,0", "1"], ["1"] * 4),
        (["1.1", "1.10", "1.1.0"], ["1.1", "1.10", "1.1.0"]),
        (["Y", "y", "N", "Y"], ["Y", "Y", "N", "Y"]),
        (list("abcdefABCDEF"), list("abcdefABCDEF")),
    ],
)
def test_a_class_has_one_spelling(table, labels_of, given, expected):
    assert list(map(repr, labels_of(table(given, "a.jsonl")))) == list(map(repr, expected))


def test_what_was_merged_is_said(table, labels_of, notices):
    path = table(["spam", "Spam", "spam", "N/A"])
    labels_of(path)
    assert "'N/A' counts as a class" in notices[0]
    assert "a.csv:3: 'Spam' was read as the class 'spam'" in notices[1]
    assert labels_of(path, raw=True) == ["spam", "Spam", "spam", "N/A"]


def test_the_training_rows_choose_the_spelling(table, labels_of):
    assert (
        labels_of(table(["0.0", "1.0"]), test=table("0111", "b.csv")) == ["0.0", "1.0", "0.0"] + ["1.0"] * 3
    )
    assert labels_of(table([0, 1], "a.jsonl"), test=table(["1.0", "0"], "b.csv")) == [0, 1, 1, 0]


def test_a_fitted_classifier_keeps_its_classes(table, labels_of):
    path = table(["Spam", "spam", "HAM", "new"])
    assert labels_of(path, classes={"1": ["Spam", "spam", "ham"]}) == ["Spam", "spam", "ham", "new"]
    assert labels_of(table(["True", "false"]), classes={"1": [False, True]}) == [True, False]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([round(random.Random(row).uniform(0, 9), 1) for row in range(60)], "continuous numbers"),
        ([random.Random(row).randrange(18, 90) for row in range(60)], "continuous numbers"),
        ([-1] * 7 + [0, 1], "scikit-learn marks unlabelled rows; empty those cells"),
        (["billing", "tech", "billing#urgent"], r"a\.csv:4: the cell 'billing#urgent' joins several labels"),
        (["billing", "tech", "tech, billing"], "joins several labels"),
        (["billing", "tech; urgent", "tech"], "joins several labels"),
        (["a", "b", "[]"], "an empty list of tags; pass --tags label"),
        (["a", "['b', 'c']"], "joins several labels"),
    ],
)
def test_what_is_no_class_is_refused(table, labels_of, labels, message):
    with pytest.raises(GemelError, match=f"{message}.*--raw-labels"):
        labels_of(table(labels))
    assert labels_of(table(labels), raw=True) == list(map(str, labels))


@pytest.mark.parametrize(
    "labels",
    [
        ["C#", "C", "F#", "C++"],
        ["Food, Drink", "Food", "Travel"],
        ["-1", "0", "1"] * 3,
        ["4", "4,5", "5", "3,5"],
        [str(stars / 2) for stars in range(1, 11)],
        [str(random.Random(row).randrange(77)) for row in range(80)],
        [f"{code:03}" for code in range(0, 99, 7)],
    ],
)
def test_what_only_looks_odd_stays(table, labels_of, notices, labels):
    assert (labels_of(table(labels)), notices) == (labels, [])


def test_a_class_named_after_two_others_is_pointed_out(table, labels_of, notices):
    assert len(set(labels_of(table(["Science", "Fiction", "Science Fiction"])))) == 3
    assert "its parts are classes too" in notices[0]
