"""Tags in the cells of files."""

import csv
import json

import pytest

from gemel.data import load_dataset
from gemel.errors import GemelError


@pytest.fixture
def tags_of(tmp_path, reading):
    def read(*cells, **settings):
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("text", "label"), *((f"text {at}", cell) for at, cell in enumerate(cells))]
            )
        return load_dataset(tmp_path / "a.csv", reading=reading(tags="label"), **settings).labels["label"]

    return read


@pytest.mark.parametrize(
    "cell",
    [
        "a#b",
        "a,b",
        "a, b",
        "a; b;",
        "a | b",
        '["a", "b"]',
        "['a', 'b']",
        "['a' 'b']",
        "[a, b]",
        "{'b', 'a'}",
        '{"choices": ["a", "b"]}',
    ],
)
def test_joined_cells(tags_of, cell):
    assert tags_of(cell, "a", "[]", "") == [{"a", "b"}, {"a"}, set(), None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["C#", "C#, F#"], [{"C#"}, {"C#", "F#"}]),
        (["C##Java", "Java#C#"], [{"C#", "Java"}] * 2),
        (["Food, Drink;Travel", "Food, Drink"], [{"Food, Drink", "Travel"}, {"Food, Drink"}]),
        (["Food#Travel", "Food, Drink"], [{"Food", "Travel"}, {"Food, Drink"}]),
        (['["Food, Drink"]', "Food, Drink"], [{"Food, Drink"}] * 2),
        (["a#b", "c", "a, c"], [{"a", "b"}, {"c"}, {"a", "c"}]),
        (["#a #b", "#a, #c"], [{"#a", "#b"}, {"#a", "#c"}]),
        (["Tech;x", "tech", "tech"], [{"tech", "x"}, {"tech"}, {"tech"}]),
        (["1,2", "[2, 3]"], [{"1", "2"}, {"2", "3"}]),
    ],
)
def test_what_parts_a_cell(tags_of, cells, expected):
    assert tags_of(*cells) == expected


def test_a_classifiers_own_tags_stay_whole(tags_of):
    assert tags_of("food, drink", classes={"label": ["Food, Drink"]}) == [{"Food, Drink"}]


def test_empty_cells_are_pointed_out_unless_a_row_says_that_it_has_none(tags_of, notices):
    tags_of("a;b", "[]", "")
    assert not notices
    tags_of("a;b", "", "")
    assert "a.csv:3" in notices[0] and "count as unlabelled; write []" in notices[0]


def test_lists_need_no_flag_but_lists_of_one_are_classes(write, reading):
    def read(cells, **settings):
        lines = (json.dumps({"text": f"text {at}", "tags": cell}) + "\n" for at, cell in enumerate(cells))
        return load_dataset(write("a.jsonl", "".join(lines)), reading=reading(**settings)).labels["tags"]

    assert read([["a, b", "c"], "c", [], None]) == [{"a, b", "c"}, {"c"}, set(), None]
    assert read([["a"], ["b"], []]) == ["a", "b", None]
    assert read([["a"], ["b"], []], tags="tags") == [{"a"}, {"b"}, set()]


def test_one_row_of_a_set_gives_its_tags(write, reading):
    path = write("a.csv", "set_id,text,label\nann,one text,a;b\nann,a second text,\nann,a third text,b;a\n")
    assert load_dataset(path, reading=reading(tags="label")).labels == {"label": [{"a", "b"}]}


def test_tags_and_label_are_not_both_given(reading):
    with pytest.raises(GemelError, match="--tags and --label"):
        reading(tags="a", label="b")
