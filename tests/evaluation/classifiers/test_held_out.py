import numpy as np
import pytest

from gemel.data import Document, Reading
from gemel.errors import GemelError
from gemel.evaluation.classifiers.examples import Examples, read_division
from gemel.evaluation.classifiers.held_out import documents_apart, folds_of, rows_apart, units_of


def folds(labels, groups=None):
    examples = Examples.of([f"text {row}" for row in range(len(labels))], labels, groups)
    return folds_of(examples, np.random.default_rng(0))


def test_groups_and_identical_texts_tie_rows_together():
    examples = Examples.of(["a b", "c", "A  b", "d", "e"], [0] * 5, ["x", "x", "y", "y", "z"])
    assert units_of(examples).tolist() == [0, 0, 0, 0, 1]


def test_folds_spread_each_class_and_hold_each_row_out_once():
    labels = np.array([0] * 45 + [1] * 5)
    made = folds(labels)
    assert [np.bincount(labels[fold.held_out]).tolist() for fold in made] == [[9, 1]] * 5
    assert sorted(np.concatenate([fold.held_out for fold in made])) == list(range(50))


def test_folds_keep_groups_whole():
    groups = np.arange(70) % 7
    for fold in folds(np.arange(70) % 2, groups):
        assert len(fold.held_out) >= 10
        assert not set(groups[fold.training]) & set(groups[fold.held_out])
    assert folds([0, 1], ["one", "one"]) == []


def test_many_rows_get_one_held_out_share():
    assert [len(fold.held_out) for fold in folds(np.arange(5000) % 2)] == [1000]


def test_copies_of_test_texts_stay_only_where_a_class_needs_them():
    training, notes = Examples.of(["a", "b", "c"], [0, 0, 1], ["x", "x", "y"]), []
    assert rows_apart(training, Examples.of(["A"], [0]), notes.append).texts == ["b", "c"]
    assert rows_apart(training, Examples.of(["c"], [1], ["y"]), notes.append) == training
    assert ["too high" in note for note in notes] == [False, True, True]


def test_lengths_must_agree():
    with pytest.raises(GemelError, match="2 texts but 1 labels"):
        Examples.of(["a", "b"], [0])


def test_sets_are_kept_apart_by_name(tmp_path):
    (tmp_path / "train.csv").write_text("user,text,label\nann,a b,x\nbo,c d,y\ncy,e f,\ndi,g h,\n")
    (tmp_path / "test.csv").write_text("user,text,label\nann,i j,x\ncy,k l,y\n")
    notes = []
    reading = Reading(set="user", notify=notes.append)
    division = read_division([tmp_path / "train.csv"], reading, test=tmp_path / "test.csv")
    assert division.unlabelled == [("g h",)]
    with pytest.warns(UserWarning, match="'ann' is on both sides"):
        rows_apart(division.training, division.test, notes.append)
    assert "(1) are in both" in notes[-1]
    pile = [Document("m n", "cy"), Document("o p", "ed"), Document("q r")]
    assert list(documents_apart(pile, division.test, notes.append)) == pile[1:]
