import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gemel.data import as_labels, as_texts
from gemel.errors import GemelError

TEXTS = ["NA", ""]


@pytest.mark.parametrize(
    "X",
    [
        TEXTS,
        tuple(TEXTS),
        iter(TEXTS),
        np.array(TEXTS),
        np.array(TEXTS, dtype=object)[:, None],
        pd.Series(TEXTS, index=[5, 9]),
        pd.DataFrame(TEXTS),
        pd.DataFrame({"id": [1, 2], "Text": TEXTS}, index=[5, 9]),
        pa.table({"text": TEXTS}),
        [{"id": 1, "text": text} for text in TEXTS],
    ],
)
def test_containers_give_plain_strings(X):
    assert [(text, type(text)) for text in as_texts(X)] == [("NA", str), ("", str)]


def test_item_names_the_columns():
    frame = pd.DataFrame({"subject": ["s", None], "details": ["d", "e"]})
    assert as_texts(frame, "details") == ["d", "e"]
    assert as_texts(frame.to_dict("records"), ["subject", "details"]) == ["s\n\nd", "e"]
    with pytest.raises(GemelError, match="item="):
        as_texts(frame)


@pytest.mark.parametrize("gap", [None, float("nan"), np.float32("nan"), pd.NA])
def test_a_gap_is_named_by_row(gap):
    with pytest.raises(GemelError, match="no text in row 1"):
        as_texts(["a", gap])
    with pytest.raises(GemelError, match="no label in row 1"):
        as_labels(["a", gap])


@pytest.mark.parametrize(
    ("X", "message"),
    [("abc", "list"), ([["a", "b"]], "row 0"), (["a", 1], "row 1"), ([b"a"], "decode"), (None, "list")],
)
def test_what_is_no_list_of_texts(X, message):
    with pytest.raises(GemelError, match=message):
        as_texts(X)


def test_paths_and_strings_that_look_like_them(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert as_texts([write("a.txt", "one\ntwo\n"), write("b.txt", "three")]) == ["one\ntwo", "three"]
    assert as_texts(["a.txt"]) == ["a.txt"]
    assert as_texts(["a.txt", "nul \0"]) == ["a.txt", "nul \0"]
    with pytest.raises(GemelError, match="Path"):
        as_texts(["a.txt", "b.txt"])


def test_half_a_surrogate_pair_is_replaced():
    assert as_texts(["cut \ud83d", "\ud83d\ude00"]) == ["cut \ufffd", "😀"]


@pytest.mark.parametrize(
    ("y", "expected", "kind"),
    [
        (["not spam", "007", "7"], ["not spam", "007", "7"], "U"),
        ([10, np.int8(2), 2.0], [10, 2, 2], "i"),
        (np.array([[True], [False]]), [True, False], "b"),
        (pd.Series(["b", "a"], index=[5, 9], dtype="category"), ["b", "a"], "U"),
        (pd.DataFrame({"y": [1, 0]}), [1, 0], "i"),
    ],
)
def test_labels_keep_their_type(y, expected, kind):
    labels = as_labels(y)
    assert (labels.tolist(), labels.dtype.kind) == (expected, kind)


@pytest.mark.parametrize("y", [[1, "1"], [1, True], [1, 0.5], ["a", ""], ["a", ["b"]]])
def test_bad_labels_are_refused_by_row(y):
    with pytest.raises(GemelError, match="row 1"):
        as_labels(y)
