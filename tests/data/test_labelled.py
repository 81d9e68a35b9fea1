import json

import pytest

from gemel.data import read_labelled
from gemel.errors import GemelError


def json_lines(labels):
    return "".join(json.dumps({"text": "words", "label": label}) + "\n" for label in labels)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["not spam", "007", "7"], ["not spam", "007", "7"]),
        ([10, 2.0, None, 0], [10, 2, 0]),
        ([True, False], ["true", "false"]),
        ([4, 4.5], ["4", "4.5"]),
        (["cafe\u0301\xa0", ["café"]], ["café", "café"]),
    ],
)
def test_label_types(write, given, expected):
    labels = read_labelled([write("a.jsonl", json_lines(given))]).labels
    assert list(map(repr, labels)) == list(map(repr, expected))


def test_mixed_types_are_refused_by_line(write):
    with pytest.raises(GemelError, match=r"mix types.*a\.jsonl:2"):
        read_labelled([write("a.jsonl", json_lines([1, "1"]))])


def test_the_first_label_may_come_late(write):
    found = read_labelled([write("a.jsonl", '{"text": "a"}\n' * 1500 + json_lines(["x"]))])
    assert (found.labels, len(found.unlabelled)) == (["x"], 1500)


def test_likely_slips_are_pointed_out(write, reading, notices):
    found = read_labelled([write("a.csv", "text,label\na,Spam\nb,spam\nc,N/A\n,ham\n")], reading())
    assert found.labels == ["Spam", "spam", "N/A"]
    assert "a.csv:5 has a label but no text" in notices[0]
    assert "'Spam', 'spam' differ only in case" in notices[1]
    assert "'N/A' counts as a class" in notices[2]


def test_split_and_group(write):
    path = write("a.csv", "text,label,Part,who\na,x,Train,007\nb,y, TEST,7\nc,,train,\nd,,test,\ne,,,\n")
    found = read_labelled([path], split="part", group="who")
    assert (found.is_test, found.groups, found.unlabelled) == ([False, True], ["007", "7"], ["c", "e"])


@pytest.mark.parametrize(
    ("last", "expected"), [("test", [False, False, True]), ("train", [False, True, False])]
)
def test_validation_rows_are_held_out_only_without_test_rows(write, reading, last, expected):
    path = write("a.csv", f"text,label,split\na,x,train\nb,x,dev\nc,x,{last}\n")
    assert read_labelled([path], reading(), split="split").is_test == expected


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("text,label,split\na,x,tset\n", {"split": "split"}, r"a\.csv:2 has the split 'tset'"),
        ("text,label,who\na,x,\n", {"group": "who"}, r"a\.csv:2 has nothing in column 'who'"),
        ("text,label\na,x\n", {"split": "part"}, "no column 'part'; add it, or give --split"),
        ("text,topic,sentiment\na,x,y\n", {}, "'topic', 'sentiment' holds the label; name it with --label"),
        ("text,label\na,\n", {}, "no labelled texts"),
    ],
)
def test_refusals(write, content, columns, message):
    with pytest.raises(GemelError, match=message):
        read_labelled([write("a.csv", content)], **columns)


def test_one_folder_a_class(write, reading, notices, tmp_path):
    write("pos/2024/a.txt", "good\nfilm\n"), write("007/b.csv", "text\nbad\n"), write("README", "about")
    found = read_labelled([tmp_path], reading())
    assert (found.texts, found.labels, found.columns.labels) == (["bad", "good\nfilm"], ["007", "pos"], ())
    assert "README" in notices[0]


def test_train_and_test_folders_are_not_taken_for_classes(write, tmp_path):
    write("train/pos/a.txt", "good"), write("test/pos/a.txt", "fine")
    with pytest.raises(GemelError, match="--test"):
        read_labelled([tmp_path])


def test_fasttext_lines(write):
    found = read_labelled([write("a.train", "__label__a one\ntwo __label__b\n__label__1 , three\nfour\n")])
    assert (found.texts, found.labels, found.unlabelled) == (
        ["one", "two", "three"],
        ["a", "b", "1"],
        ["four"],
    )
    with pytest.raises(GemelError, match=r"b\.txt:1 has several labels"):
        read_labelled([write("b.txt", "__label__a __label__b one\n")])
