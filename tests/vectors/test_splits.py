import numpy as np
import pytest

from gemel.vectors.splits import ranks_in_class, stratified_folds, stratified_split


def folds(labels, groups):
    return stratified_folds(np.asarray(labels), np.asarray(groups), np.random.default_rng(0))


def test_folds_spread_each_class_and_hold_each_row_out_once():
    labels = np.array([0] * 45 + [1] * 5)
    made = folds(labels, range(50))
    assert [np.bincount(labels[test]).tolist() for _, test in made] == [[9, 1]] * 5
    assert sorted(np.concatenate([test for _, test in made])) == list(range(50))


def test_folds_keep_groups_whole_and_even_out_their_sizes():
    groups = np.repeat(np.arange(14), [10] * 4 + [1] * 10)
    for train, test in folds(np.zeros(50, int), groups):
        assert len(test) == 10 and set(groups[train]).isdisjoint(groups[test])
    assert folds([0, 1], [7, 7]) == []


def test_classes_rarer_than_the_folds_are_split():
    assert [len(test) for _, test in folds([0, 0, 1], range(3))] == [1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_groups_whole_and_leaves_every_class_to_train_on(seed):
    labels, groups = np.repeat([0, 1, 2], [120, 58, 2])[:, None], np.arange(180) // 2
    train, test = stratified_split(labels, groups, 0.2, np.random.default_rng(seed))
    assert set(groups[train]).isdisjoint(groups[test])
    counts = np.bincount(labels[test, 0], minlength=3)
    assert counts[0] == 24 and counts[1] in (10, 12) and counts[2] == 0


def test_ranks_draw_so_many_rows_of_each_class():
    labels = np.array([2, 0, 0, 1, 0, 2, 0, 2])
    ranks = ranks_in_class(labels, np.random.default_rng(0))
    assert np.bincount(labels[ranks < 2]).tolist() == [2, 1, 2]
