"""Finding the training labels that are probably wrong, by heads that were fitted without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemel.classify import FeatureCache, HeadConfig, fit_head
from gemel.classify.decision import Doubles
from gemel.data import Dataset
from gemel.data.labels import Label
from gemel.evaluation.classifiers.cross_validation import HeldOut
from gemel.evaluation.classifiers.results import WrongLabel
from gemel.vectors.encoder import Ints
from gemel.vectors.splits import stratified_folds

# With more rows, two folds do: together they take as long as one more fit.
MOST_ROWS_FOR_ALL_FOLDS = 2500
FAR_LESS = 0.5  # with 5% of the labels wrong, about half of those listed are
FEWEST_GROUPS = 3  # of a class with fewer, too little is learned to doubt its labels


def predict_training_rows(
    features: FeatureCache, labels: Ints, config: HeadConfig, held_out: HeldOut | None
) -> list[Doubles]:
    """Return out-of-fold probabilities for every training row, (rows, classes), by label column.

    They are those of `held_out` if it has them all. Otherwise linear heads are cross-validated.
    Named shares are left out: they describe other data, and would hide or invent doubts about these rows.
    """
    described = [len(config.descriptions.get(column, ())) for column in range(labels.shape[1])]
    totals = [np.zeros((len(labels), classes)) for classes in np.maximum(labels.max(axis=0) + 1, described)]
    if held_out and not (held_out.is_test or config.shares) and len(np.unique(held_out.rows)) == len(labels):
        parts = [(held_out.rows, held_out.decisions["gemel"])]
    else:
        folds = stratified_folds(labels, features.groups, np.random.default_rng(config.seed))
        if folds and len(labels) > MOST_ROWS_FOR_ALL_FOLDS:
            half = np.sort(np.concatenate([test for _, test in folds[::2]]))
            rest = np.setdiff1d(np.arange(len(labels)), half)
            folds = [(half, rest), (rest, half)]
        linear = replace(config, finetune=None, shares={})
        parts = [
            (test, fit_head(features, labels, linear, train).predict_cached(features, test))
            for train, test in folds
        ]
    for rows, decisions in parts:
        for total, decision in zip(totals, decisions, strict=True):
            np.add.at(total, rows, decision.probabilities / np.bincount(rows)[rows, None])
    return totals


def find_wrong_labels(
    data: Dataset, classes: Sequence[Label], labels: Ints, probabilities: Doubles
) -> tuple[WrongLabel, ...]:
    """Return the rows whose label is far less likely than an even guess, the least likely first.

    `labels` holds one column's class numbers, and `probabilities` are out of fold. A label must also be far
    less likely than is usual in its class, or every row of a rare or hard class would be listed.
    """
    own, best = probabilities[np.arange(len(labels)), labels], probabilities.argmax(axis=1)
    usual = np.minimum(np.bincount(labels, own) / np.bincount(labels).clip(1), 1 / len(classes))
    groups = np.bincount(np.unique([labels, data.group_ids], axis=1)[0])
    is_listed = (own < FAR_LESS * usual[labels]) & (groups[labels] >= FEWEST_GROUPS)
    items = data.rows()
    return tuple(
        WrongLabel(data.location(row), items[row], classes[labels[row]], float(own[row]), classes[best[row]])
        for row in sorted(np.flatnonzero(is_listed).tolist(), key=own.__getitem__)
    )
