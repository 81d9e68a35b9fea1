import gzip
import json

import pytest

from gemel.data import Record, Schema, Table, formats, load_dataset
from gemel.errors import GemelError


def test_the_first_label_may_come_late(write):
    path = write("a.jsonl", '{"text": "a"}\n' * 1500 + json.dumps({"text": "b", "label": "x"}))
    train, test, unlabelled = load_dataset(path).split()
    assert (train.labels, test, len(unlabelled)) == ({"label": ["x"]}, None, 1500)


def test_a_label_without_a_text_is_left_out(write, reading, notices):
    assert load_dataset(write("a.csv", "text,label\na,x\n,y\n"), reading=reading()).items == ["a"]
    assert "a.csv:3 has a label but no text" in notices[0]


def test_split_and_group(write):
    path = write("a.csv", "text,label,Part,who\na,x,Train,007\nb,y, TEST,7\nc,,train,\nd,,test,\ne,,,\n")
    train, test, unlabelled = load_dataset(path, split="part", group="who").split()
    assert (train.items, test.items, unlabelled.items) == (["a"], ["b"], ["c", "e"])
    assert (train.groups, test.groups) == (["007"], ["7"])


@pytest.mark.parametrize(("last", "held_out"), [("test", ["c"]), ("train", ["b"])])
def test_validation_rows_are_held_out_only_without_test_rows(write, reading, last, held_out):
    path = write("a.csv", f"text,label,split\na,x,train\nb,x,dev\nc,x,{last}\n")
    assert load_dataset(path, reading=reading(), split="split").split()[1].items == held_out


def test_a_test_file_may_name_its_columns_otherwise(write, reading, notices):
    train, test = write("a.csv", "text,label\na,x\n"), write("b.csv", "body,class\nb,y\nc,\n")
    _, tested, unlabelled = load_dataset(train, test=test, reading=reading()).split()
    assert (tested.items, tested.labels, len(unlabelled)) == (["b"], {"label": ["y"]}, 0)
    assert "without a label (1)" in notices[0]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("text,label,split\na,x,tset\n", {"split": "split"}, r"a\.csv:2 has the split 'tset'"),
        ("text,label,split\na,x,train\n", {"split": "split"}, "No labelled row has 'test'"),
        ("text,label,who\na,x,\n", {"group": "who"}, r"a\.csv:2 has nothing in column 'who'"),
        ("text,label\na,x\n", {"split": "part"}, "no column 'part'; add it, or give --split"),
        ("text,topic,sentiment\na,x,y\n", {}, "'topic', 'sentiment' holds the label; name it with --label"),
        ("text,label\na,\n", {}, "no labelled texts"),
    ],
)
def test_refusals(write, content, columns, message):
    with pytest.raises(GemelError, match=message):
        load_dataset(write("a.csv", content), **columns)


@pytest.mark.parametrize("above", ["", "export/", "export/2024/"])
def test_one_folder_a_class(write, reading, notices, tmp_path, above):
    write(f"{above}pos/2024/a.txt", "good\nfilm\n"), write(f"{above}007/b.csv", "text\nbad\n")
    write("README", "about")
    data = load_dataset(tmp_path, reading=reading())
    assert (data.items, data.labels) == (["bad", "good\nfilm"], {"label": ["007", "pos"]})
    assert "README" in notices[0]


def test_a_class_may_be_named_like_a_split(write, tmp_path):
    write("train/a.txt", "rails"), write("bus/a.txt", "roads")
    assert load_dataset(tmp_path).labels == {"label": ["bus", "train"]}


def test_fasttext_lines(write):
    path = write("a.train", "__label__a one\ntwo __label__b\n__label__1 , three\nfour\n")
    assert load_dataset(path).labels == {"label": ["a", "b", "1", None]}
    assert load_dataset(write("b.txt", "__label__a __label__b one\n")).labels == {"label": [{"a", "b"}]}


@pytest.fixture(params=["text", "image"])
def item(request, write, tmp_path):
    """Makes a file of either kind, and gives the column and the cell by which a table holds it."""

    def item(name):
        if request.param == "text":
            write(f"{name}.txt", f"words of {name}")
            return "text", f"words of {name}"
        from PIL import Image

        Image.new("L", (4, 4)).save(write(f"{name}.png", b""))
        return "path", f"{name}.png"

    return item


def test_set_id_and_diagnosis_are_known_for_every_kind(item, write):
    (column, a), (_, b), (_, c) = item("a"), item("b"), item("c")
    data = load_dataset(write("t.csv", f"set_id,{column},diagnosis\nann,{a},ill\nbo,{b},well\nann,{c},\n"))
    assert (data.names, data.sizes, data.labels) == (["ann", "bo"], [2, 1], {"diagnosis": ["ill", "well"]})


def test_train_and_test_folders_are_a_split_for_every_kind(item, reading, notices, tmp_path):
    item("train/pos/a"), item("train/neg/b"), item("test/pos/c")
    train, test, _ = load_dataset(tmp_path, reading=reading()).split()
    assert (train.labels, test.labels) == ({"label": ["neg", "pos"]}, {"label": ["pos"]})
    assert "split" in notices[0]
    assert len(load_dataset(tmp_path, reading=reading(), classes={"label": ["neg", "pos"]})) == 1


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("Body,Subject,label\nb,s,x\n", {}, "s\n\nb"),
        ("title,body,label\nt,b,x\n", {}, "t\n\nb"),
        ("subject,description,label\nno light,d,x\n", {}, "no light\n\nd"),
        ("subject,message,label\nS01,m,x\n", {}, "m"),
        ("subject,body,label\ns,b,x\n", {"text": "body"}, "b"),
        ("subject,body\ns,b\n", {"label": "subject"}, "b"),
        ("subject,body,label\ns,b,x\n", {"remembered": Schema(("body",))}, "b"),
    ],
)
def test_a_subject_is_read_with_its_body(write, reading, content, settings, expected):
    assert load_dataset(write("a.csv", content), reading=reading(**settings)).items == [expected]


def test_a_new_format_is_one_function_and_one_line(write, monkeypatch):
    def read_pairs(file):
        pairs = (dict(zip(("label", "text"), line.split("=>"), strict=True)) for line in file.lines)
        return Table(file.name, ("label", "text"), (Record(cells, n) for n, cells in enumerate(pairs, 1)))

    monkeypatch.setattr(formats, "FORMATS", (formats.Format(read_pairs, (".pairs",)), *formats.FORMATS))
    data = load_dataset(write("a.pairs.gz", gzip.compress("good=>très bien\nbad=>mal".encode("utf-16"))))
    assert (data.items, data.labels) == (["très bien", "mal"], {"label": ["good", "bad"]})


def test_the_only_label_column_cannot_be_metadata(write, load):
    with pytest.raises(GemelError, match="'outcome' is the label, and would give itself away"):
        load(write("a.csv", "text,outcome\none,a\ntwo,b\n"), meta=("outcome",))
