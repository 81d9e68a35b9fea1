import struct
import zlib

import numpy as np
import pandas as pd
import pytest

from gemel.data import DataSource, Reading, read_batches, slice_order
from gemel.data.media import Sound
from gemel.errors import GemelError


def load(data, reading=None):
    return DataSource.of(data, reading or Reading(), "image").load()


def test_a_folder_a_class_in_natural_order(tmp_path, picture, write, reading, notices):
    for name in ("cat/10.png", "cat/2.png", "dog/1.jpg", "loose.png"):
        picture(name)
    for name in (".DS_Store", "cat/Thumbs.db", "cat/._2.png", "README.md"):
        write(name, b"junk")
    data = load(tmp_path, reading())
    assert [item.source.stem for item in data.items] == ["2", "10", "1", "loose"]
    assert data.labels == {"label": ["cat", "cat", "dog", None]}
    assert slice_order(data)[1].tolist() == [0, 1, 2, 3]
    assert not notices


def test_split_and_set_folders_are_no_classes(tmp_path, picture, reading):
    picture("train/ill/anna/1.png")
    data = load(tmp_path, reading(set="folder"))
    assert (data.cells[0]["split"], data.labels, data.names[0][-4:]) == ("train", {"label": ["ill"]}, "anna")
    assert not load(tmp_path / "train/ill", reading(set="folder")).labels


def test_an_index_brings_the_slices_of_a_set_together(tmp_path, picture, write, reading):
    for name in ("s/10.png", "s/9.png", "s/1.png", "s/unlisted.png"):
        picture(name)
    write(
        "index.csv",
        "Our scans\n\nPath;Patient;Label;age\ns/10.png;007;a;7\ns/1.png;7;;8\ns\\9.png ;007;a;7\n",
    )
    data = load(tmp_path, reading(set="patient"))
    assert (data.names, data.labels, data.cells[1]["age"]) == (
        ["007", "7", "007"],
        {"Label": ["a", None, "a"]},
        "8",
    )
    assert [each.tolist() for each in slice_order(data)] == [[2, 0, 1], [0, 0, 1]]


def test_a_row_may_name_a_folder(picture, write):
    picture("anna/1.png"), picture("anna/2.png")
    assert load(write("t.csv", "path,label\nanna,ill\n")).sizes == [2]


def test_bad_files_are_named_together_or_skipped(tmp_path, picture, write, reading, notices):
    picture("good.png"), write("bad.png", b""), write("page.jpg", "<html>")
    table = write("t.csv", "path\ngood.png\nbad.png\npage.jpg\ngone.png\n")
    with pytest.raises(
        GemelError, match=r"bad.png \(.*t.csv:3\): it is empty.*page.jpg.*no such.*--skip-bad"
    ):
        load(table)
    (rows,) = read_batches(table, reading(skip_bad=True), "image")
    assert rows.drop_blank_items().sizes == [1, 0, 0, 0]
    assert all(name in notices[0] for name in ("bad.png", "page.jpg", "gone.png"))


@pytest.mark.parametrize("side", [9000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(picture, side):
    path = picture("huge.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(GemelError, match="limit of 80,000,000"):
        load(path)


def test_sets_in_python_keep_their_order(picture):
    first, second = picture("b.png"), picture("a.png")
    data = load(iter([[first, second], np.zeros((4, 5))]))
    assert ([item.source for item in data.members(0)], data.sizes) == ([first, second], [2, 1])
    assert [each.tolist() for each in slice_order(data)] == [[0, 1, 2], [0, 0, 1]]
    data = load(pd.DataFrame({"scans": [{"before": [first], "after": [second]}], "label": [1]}, index=[5]))
    assert (data.visits, data.labels) == (["before", "after"], {"label": [1]})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: ["a.png"], "pathlib.Path"),
        (lambda: [np.zeros((4, 4)), None], "row 1"),
        (lambda: [np.zeros((4, 4)), []], "row 1 is empty"),
        (lambda: [np.zeros(99)], r"Sound\(samples, rate\)"),
        (lambda: [np.zeros((4, 4)), Sound(np.ones(9), 8000)], "sound among images"),
        (lambda: [Sound(np.ones(1801), 1)], "30 minutes"),
        (lambda: [Sound(np.ones(9), 0)], "rate is 0"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(GemelError, match=message):
        load(data())
