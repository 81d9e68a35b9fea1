import struct
import zlib

import numpy as np
import pandas as pd
import pytest

from gemel.data.media import Sound, list_media
from gemel.errors import GemelError


def test_a_folder_a_class_in_natural_order(tmp_path, picture, write, reading, notices):
    for name in ("cat/10.png", "cat/2.png", "dog/1.jpg", "loose.png"):
        picture(name)
    for name in (".DS_Store", "cat/Thumbs.db", "cat/._2.png", "README.md"):
        write(name, b"junk")
    items = list_media(tmp_path, reading()).items
    assert [(item.source.stem, item.label) for item in items] == [
        ("2", "cat"),
        ("10", "cat"),
        ("1", "dog"),
        ("loose", None),
    ]
    assert len({item.sequence for item in items}) == 4
    assert not notices


def test_split_and_set_folders_are_no_classes(tmp_path, picture, reading):
    picture("train/ill/anna/1.png")
    (item,) = list_media(tmp_path, reading(set="folder")).items
    assert (item.cells["split"], item.label, item.set[-4:]) == ("train", "ill", "anna")
    assert list_media(tmp_path / "train/ill", reading(set="folder")).items[0].label is None


def test_an_index_brings_the_slices_of_a_set_together(tmp_path, picture, write, reading):
    for name in ("s/10.png", "s/9.png", "s/1.png", "s/unlisted.png"):
        picture(name)
    write(
        "index.csv",
        "Our scans\n\nPath;Patient;Label;age\ns/10.png;007;a;7\ns/1.png;7;;8\ns\\9.png ;007;a;7\n",
    )
    listing = list_media(tmp_path, reading(set="patient"))
    assert [(item.source.stem, item.row, item.set, item.label, item.sequence) for item in listing.items] == [
        ("9", 2, "007", "a", 0),
        ("10", 0, "007", "a", 0),
        ("1", 1, "7", None, 1),
    ]
    assert (listing.rows, listing.items[2].cells["age"]) == (3, "8")


def test_a_row_may_name_a_folder(picture, write):
    picture("anna/1.png"), picture("anna/2.png")
    assert [item.row for item in list_media(write("t.csv", "path,label\nanna,ill\n")).items] == [0, 0]


def test_bad_files_are_named_together_or_skipped(tmp_path, picture, write, reading, notices):
    picture("good.png"), write("bad.png", b""), write("page.jpg", "<html>")
    table = write("t.csv", "path\ngood.png\nbad.png\npage.jpg\ngone.png\n")
    with pytest.raises(
        GemelError, match=r"bad.png \(.*t.csv:3\): it is empty.*page.jpg.*no such.*--skip-bad"
    ):
        list_media(table)
    listing = list_media(table, reading(skip_bad=True))
    assert (len(listing.items), len(listing.skipped), listing.rows) == (1, 3, 4)
    assert all(name in notices[0] for name in ("bad.png", "page.jpg", "gone.png"))


@pytest.mark.parametrize("side", [9000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(picture, side):
    path = picture("huge.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(GemelError, match="limit of 80,000,000"):
        list_media(path)


def test_sets_in_python_keep_their_order(picture):
    first, second = picture("b.png"), picture("a.png")
    items = list_media(iter([[first, second], np.zeros((4, 5))])).items
    assert [item.source for item in items[:2]] == [first, second]
    assert [(item.row, item.sequence) for item in items] == [(0, 0), (0, 0), (1, 1)]
    frame = pd.DataFrame({"scans": [{"before": [first], "after": [second]}], "label": [1]}, index=[5])
    assert [(item.visit, item.label) for item in list_media(frame).items] == [("before", 1), ("after", 1)]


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
        (lambda: [], "no images or sounds"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(GemelError, match=message):
        list_media(data())
