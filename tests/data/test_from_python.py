import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gemel.data import as_dataset, as_labels, as_texts
from gemel.errors import GemelError, GemelWarning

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


def test_sets():
    assert as_dataset([["a b", "c d"], "e f"]).rows() == [["a b", "c d"], ["e f"]]
    assert as_dataset([{"posts": ["a b"]}], item="posts").rows() == [["a b"]]
    with pytest.warns(GemelWarning, match="lists of tokens"):
        as_dataset([["a", "fine", "film"]])


def test_visits_are_put_in_order_and_keep_their_row():
    rows = [{"notes": {"6 months": ["c d"], "baseline": ["a b"], "1 year": "e f"}, "age": 71}]
    data = as_dataset(rows, item="notes", until="6 months")
    assert (data.rows(), data.visits) == ([["a b", "c d"]], ["baseline", "6 months"])
    assert [cells["age"] for cells in data.cells] == [71, 71]


def test_labels_and_groups_must_match_the_rows():
    with pytest.raises(GemelError, match="2 texts but 1 labels"):
        as_dataset(["a", "b"], ["x"])
    with pytest.raises(GemelError, match="2 texts but 3 groups"):
        as_dataset(["a", "b"], ["x", "y"], [1, 2, 3])


def test_labels_from_python_are_never_merged():
    assert as_dataset(["a", "b", "c"], ["Spam", "spam", "a#spam"]).labels == {"1": ["Spam", "spam", "a#spam"]}


def test_copies_and_groups_tie_rows_together():
    data = as_dataset(["One", "two", "one ", "three", "four"], groups=["a", "b", "c", "c", "d"])
    assert data.group_ids.tolist() == [0, 1, 0, 0, 2]
    assert as_dataset([["a b", "c d"], ["C D", "a b"], ["a b"]]).group_ids.tolist() == [0, 0, 1]
