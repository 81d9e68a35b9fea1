"""Learning from positive and unlabelled rows: a sample of the pile stands in for the missing class.

Rows that are told from the pile rank as they would against true negatives (Elkan and Noto, 2008).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gemel.classify.decision import Decision
from gemel.classify.features.cache import FeatureCache
from gemel.classify.heads import Head, HeadConfig, fit_head
from gemel.classify.shares import shift_priors
from gemel.classify.unlabelled import SampledSource
from gemel.data import Dataset, DataSource
from gemel.data.labels import match_classes
from gemel.errors import GemelError
from gemel.vectors.encoder import Ints
from gemel.vectors.splits import stratified_folds

FEWEST_NEGATIVES, MOST_NEGATIVES = 20, 500
LARGEST_SHARE = 0.5  # of the pile that is taken for positive, so that negatives are left to learn from
EQUAL = np.full(2, 0.5)


@dataclass(frozen=True, eq=False)
class Ranking:
    head: Head
    positive: int  # the number of the labelled class
    most: float  # about the largest share that this class can have of the pile
    held_out: Decision  # on every row, by a linear head that had not seen it
    folds: Ints  # each row's


def has_positives_alone(data: Dataset, described: Collection[Any] = ()) -> bool:
    """Whether there is one label column, with one class, and no other is `described`."""
    labels = {label for column in data.labels.values() for label in column} | {*described}
    return len(data.labels) == len(labels) == 1 and isinstance(labels.pop(), str | int)


def add_negatives(positives: Dataset, pile: DataSource | None, seed: int, *, has_metadata: bool) -> Dataset:
    """Return the `positives`, and then a sample of the `pile` with the opposite label, such as "not spam"."""
    ((column, (label, *_)),) = positives.labels.items()
    problem = f"Every label is {label!r}; give examples of two classes or more"
    if pile and (has_metadata or any(positives.visits)):
        raise GemelError(f"{problem}, which metadata and visits need.")
    if pile and not pile.is_reiterable:
        raise GemelError(f"{problem}, or the unlabelled data as a file or list, since it is then read twice.")
    negatives = None
    if pile:
        others = [pile.without(positives)]
        source = SampledSource(pile.kind, others, pile.reading, of_sets=positives.is_sets, seed=seed)
        negatives = source.sample(positives)
    if not negatives or len(negatives) < FEWEST_NEGATIVES:
        rows = "sets" if positives.is_sets else "rows"
        raise GemelError(f"{problem}, or at least {FEWEST_NEGATIVES} unlabelled {rows} to tell them from.")
    if not positives.group_ids.any():
        raise GemelError(f"There is only one example of {label!r}, or one group; give several.")
    negatives = negatives.take(range(len(negatives))[:MOST_NEGATIVES])  # the sample is in random order
    opposite = f"not {label}" if isinstance(label, str) else type(label)(not label)
    groups = [f"unlabelled {row}" for row in range(len(negatives))] if positives.groups else ()
    negatives = replace(negatives, labels={column: [opposite] * len(negatives)}, groups=groups)
    return Dataset.concat([positives, negatives])


def name_negatives(labels: Sequence[Any], classes: Sequence[Any]) -> Sequence[Any]:
    """Return `labels`. If the `classes` are such as "spam" and "not spam", any other label is the latter."""
    opposites = [each for each in classes if each in (f"not {other}" for other in classes)]
    if len(classes) != 2 or not opposites:
        return labels
    return [each if each in classes else opposites[0] for each in match_classes(labels, classes)]


def fit_ranking(features: FeatureCache, labels: Ints, config: HeadConfig) -> Ranking:
    """Fit a head on the rows that `add_negatives` gave, without the pile's rows that are probably positive.

    Cross-validation finds those. Half of them outrank the median labelled row. So do some others, the more
    the weaker the head, so twice the rows that do is an upper bound on their number.
    """
    config = replace(config, descriptions={})
    positive, rng = int(labels[0, 0]), np.random.default_rng(config.seed)
    folds, linear = (
        stratified_folds(labels, features.groups, rng),
        replace(config, finetune=None, shares={0: EQUAL}),
    )
    parts = [
        fit_head(features, labels, linear, train).predict_cached(features, test)[0] for train, test in folds
    ]
    order = np.argsort(np.concatenate([test for _, test in folds]))
    held_out = Decision.concat(parts).take(order)
    fold_of = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])[order]

    scores, pile = held_out.probabilities[:, positive], np.flatnonzero(labels[:, 0] != positive)
    above = int(np.sum(scores[pile] >= np.median(np.delete(scores, pile))))
    most = min(max(2 * above, 1) / len(pile), 1)
    named = config.shares.get(0, np.where(np.arange(2) == positive, min(most, LARGEST_SHARE), np.nan))
    shares, _ = shift_priors(EQUAL, named)
    doubtful = pile[np.argsort(-scores[pile])[: int(min(float(shares[positive]), LARGEST_SHARE) * len(pile))]]
    rows = np.delete(np.arange(len(labels)), doubtful)
    head = fit_head(features, labels, replace(config, shares={0: shares}), rows)
    return Ranking(head, positive, most, held_out, fold_of)
