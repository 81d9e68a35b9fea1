"""Stratified splits that keep groups whole: folds, a validation share, and a few rows of each class.

All of them take the groups in one order: class by class, and at random within a class. scikit-learn's
`StratifiedGroupKFold` refuses labels whose classes are all rarer than the folds, as a few labels are.

`labels` holds class numbers, (rows,) or (rows, label columns), and `groups` a number for each row.
"""

import numpy as np

from gemel.vectors.encoder import Floats, Ints

FOLDS = 5


def stratified_folds(labels: Ints, groups: Ints, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
    """Return the training rows and test rows of up to `FOLDS` folds. One group alone gives none.

    Larger groups go first, each to the fold that has fewest rows of its classes, and then fewest of all.
    """
    classes, members = _joint_classes(labels), _shuffle_groups(labels, groups, rng)
    if len(members) < 2:
        return []
    counts = np.zeros((classes.max() + 1, min(FOLDS, len(members))), np.int64)  # (classes, folds)
    sizes, fold_of = np.zeros_like(counts[0]), np.empty(len(classes), np.int64)
    for rows in sorted(members, key=len, reverse=True):
        fold = np.lexsort((sizes, counts[classes[rows]].sum(axis=0)))[0]
        np.add.at(counts[:, fold], classes[rows], 1)
        sizes[fold] += len(rows)
        fold_of[rows] = fold
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(len(sizes))]


def stratified_split(labels: Ints, groups: Ints, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return training rows and test rows. The test gets about `share` of each class, but never all of one."""
    members = _shuffle_groups(labels, groups, rng)
    is_test = np.zeros(len(labels), bool)
    for evenly_spaced in np.flatnonzero(
        np.diff(np.floor(np.arange(len(members) + 1) * share + rng.random()))
    ):
        is_test[members[evenly_spaced]] = True
    for column in labels.reshape(len(labels), -1).T:
        unseen = ~np.isin(column, column[~is_test])
        is_test &= ~np.isin(groups, groups[unseen])
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def ranks_in_class(labels: Ints, rng: np.random.Generator) -> Ints:
    """Return each row's place in a random order of its class: `ranks < k` draws k rows of each class."""
    order = np.concatenate(_shuffle_groups(labels, np.arange(len(labels)), rng))
    classes, ranks = _joint_classes(labels)[order], np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(classes, classes)
    return ranks


def sample_rows(labels: Ints, most_rows: int, most_classes: int, rng: np.random.Generator) -> Ints:
    """Return random rows of random classes, in order. A row says little without others of its class."""
    rows = np.flatnonzero(np.isin(labels, rng.permutation(np.unique(labels))[:most_classes]))
    return np.sort(rng.permutation(rows)[:most_rows])


def resample(rows: Ints, sample_weight: Floats) -> Ints:
    """Return as many `rows`, each as often as its weight asks (systematic resampling).

    An unweighted mean over them is the weighted one over `rows`. Equal weights change nothing.
    """
    ends = np.cumsum(sample_weight, dtype=np.float64)
    return rows[np.searchsorted(ends, (np.arange(len(rows)) + 0.5) * ends[-1:] / len(rows))]


def _shuffle_groups(labels: Ints, groups: Ints, rng: np.random.Generator) -> list[Ints]:
    """Return each group's rows. The groups come by the class of their first row, and then at random."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])
    return [members[group] for group in np.lexsort((rng.random(len(firsts)), _joint_classes(labels)[firsts]))]


def _joint_classes(labels: Ints) -> Ints:
    """Return one number for each combination of classes."""
    return np.unique(labels.reshape(len(labels), -1), axis=0, return_inverse=True)[1].ravel()
