"""The baselines, the folds, and each system's decisions on rows whose labels it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify import Decision, FeatureCache, Head, HeadConfig, fit_head
from gemel.data import Dataset, Reading
from gemel.data.labels import each_label
from gemel.data.probing import skip_undecodable
from gemel.vectors.encoder import Ints
from gemel.vectors.splits import FOLDS, stratified_folds

Fold = tuple[Ints, Ints]  # the rows trained on, and those held out

# So many held-out rows put accuracy within about 3 points; fitting further folds is not worth the wait.
ENOUGH_ROWS = 1000
# So many rows of the pile are asked about, or fewer sets if these have more texts, or images or sounds.
PILE_ROWS, PILE_TEXTS, PILE_MEDIA, FEWEST_IN_PILE = 1000, 20_000, 1000, 30
# The featurizers that the untrained baseline swaps.
UNTRAINED = {"embeddings": "untrained", "attention": "untrained attention", "tiles": "untrained tiles"}
# The systems that are fine-tuned if the classifier is. The others have a linear head.
FINETUNED = ("gemel", "untrained")


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Labelled rows, and what each system decided without having seen their labels."""

    data: Dataset  # with repeats, a row is here once for each
    decisions: Mapping[str, Sequence[Decision]]  # by system, and by label column
    rows: Ints  # each one's number among the training rows, or the test rows
    folds: Ints  # each one's fold
    heads: Sequence[Head]  # the classifier's, by fold
    unlearnable: int  # the rows of a class that the rows trained on lack, in the worst label column
    is_test: bool = False


def choose_baselines(features: FeatureCache) -> dict[str, FeatureCache]:
    """Return the features of each baseline that suits the data. A baseline is a list of featurizers."""
    own, baselines = set(features.names), {}
    if "metadata" in own:
        baselines["items"] = features.select(own - {"metadata"})
        baselines["metadata"] = features.select({"metadata"})
    if features.data.kind != "text" and features.data.is_sets:
        baselines["counts"] = features.select({"counts"})
    baselines["untrained"] = features.select({UNTRAINED.get(name, name) for name in own})
    if features.data.kind == "text":
        baselines["tfidf"] = features.select({"tfidf"}, self_training=False)
    return baselines


def make_folds(labels: Ints, groups: Ints, seed: int, repeats: int) -> list[Fold]:
    """Return the folds of all `repeats`; of many rows, only the first few of each."""
    rng, wanted = np.random.default_rng(seed), ceil(FOLDS * ENOUGH_ROWS / len(labels))
    return [fold for _ in range(repeats) for fold in stratified_folds(labels, groups, rng)[:wanted]]


def cross_val_predict(
    data: Dataset, features: FeatureCache, labels: Ints, config: HeadConfig, folds: Sequence[Fold]
) -> HeldOut | None:
    """Fit every system anew in each fold, hyperparameters and all. Return None if no row can be learned."""
    learnable = [sum(np.isin(each[test], each[train]).sum() for train, test in folds) for each in labels.T]
    if labels.dtype == bool:  # of tags, the rows that have none which the rows trained on lack
        learnable = [
            sum((labels[test] <= labels[train].any(axis=0)).all(axis=1).sum() for train, test in folds)
        ]
    if not any(learnable):
        return None
    systems, heads = {"gemel": features, **choose_baselines(features)}, []
    by_fold: dict[str, list[list[Decision]]] = {name: [] for name in systems}
    for train, test in folds:
        for name, cache in systems.items():
            head = fit_head(cache, labels, _config_for(name, config), train)
            by_fold[name].append(head.predict_cached(cache, test))
            if name == "gemel":
                heads.append(head)

    rows = np.concatenate([test for _, test in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
    order = np.argsort(rows, kind="stable")
    decisions = {
        name: [Decision.concat(column).take(order) for column in zip(*each, strict=True)]
        for name, each in by_fold.items()
    }
    # A fold's own majority would be whichever class the held-out rows lack, which is too easy to beat.
    decisions["majority"] = _predict_majority(labels, len(rows))
    return HeldOut(
        data.take(rows[order]), decisions, rows[order], fold_of[order], heads, len(rows) - min(learnable)
    )


def predict_test_rows(
    train: Dataset, features: FeatureCache, labels: Ints, config: HeadConfig, head: Head, test: Dataset
) -> HeldOut:
    """Ask the fitted `head` itself, and baselines that are fitted on the same rows."""
    decisions = {"gemel": head.predict(test)}
    for name, cache in choose_baselines(features).items():
        decisions[name] = fit_head(cache, labels, _config_for(name, config)).predict(test)
    decisions["majority"] = _predict_majority(labels, len(test))
    known = {name: set(each_label(column)) for name, column in train.labels.items()}
    unlearnable = max(
        sum(not known[name].issuperset(each_label([label])) for label in test.labels[name]) for name in known
    )
    rows = np.arange(len(test))
    return HeldOut(test, decisions, rows, np.zeros_like(rows), [head], unlearnable, is_test=True)


def predict_pile(features: FeatureCache, heads: Sequence[Head], unlabelled: Dataset) -> list[Decision] | None:
    """Return the answers for a sample of the pile, of which each of the `heads` gets a part.

    What is left of a round among the `unlabelled` rows is no sample of it. Return None if the pile is too
    small, or cannot be asked, since it has neither metadata nor visits.
    """
    if not (pile := features.pile) or features.config.meta or any(features.data.visits):
        return None
    picked = set(unlabelled.take(np.flatnonzero(list(map(bool, unlabelled.drawn)))).keys)
    most = PILE_TEXTS if pile.kind == "text" else PILE_MEDIA
    size = int(np.clip(np.searchsorted(pile.offsets, most), FEWEST_IN_PILE * 2, PILE_ROWS))
    pile = pile.take(islice((row for row, key in enumerate(pile.keys) if key not in picked), size))
    if len(pile) >= FEWEST_IN_PILE:
        pile = (
            skip_undecodable(pile, Reading(skip_bad=pile.kind != "text").quiet())
            .drop_blank_items()
            .drop_empty_rows()
        )
    if len(pile) < FEWEST_IN_PILE:
        return None
    parts = np.array_split(np.arange(len(pile)), len(heads))
    answers = [head.predict(pile.take(rows)) for head, rows in zip(heads, parts, strict=True) if len(rows)]
    return [Decision.concat(column) for column in zip(*answers, strict=True)]


def share_time(config: HeadConfig, folds: int) -> HeadConfig:
    """Return `config` with one fit's share of the time for fine-tuning. Test rows count as no fold."""
    fits = 1 + len(FINETUNED) * folds if folds else len(FINETUNED)
    return replace(config, seconds=config.seconds / fits) if config.seconds else config


def afford_folds(config: HeadConfig, spent: float, folds: list[Fold]) -> tuple[HeadConfig, list[Fold]]:
    """Return the time for each fit, and the folds that there is time for once the classifier has `spent`."""
    each = share_time(config, 1)
    if not (config.seconds and each.seconds and spent):
        return each, folds
    left = (config.seconds - spent) / len(FINETUNED)
    folds = folds[: max(int(left / spent), 1)]
    return replace(each, seconds=min(each.seconds, left / len(folds))) if len(folds) > 1 else each, folds


def predict_commonest_tags(labels: NDArray[Any], rows: int) -> Decision:
    """Give all `rows` the commonest tags of the `labels`, as many of them as make the best micro-F1."""
    shares = labels.mean(axis=0)
    ranked = -np.sort(-shares)
    least = ranked[np.argmax(ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum()))]
    return Decision.from_tags(np.tile(shares, (rows, 1)), np.tile(shares >= least, (rows, 1)))


def _config_for(system: str, config: HeadConfig) -> HeadConfig:
    return config if system in FINETUNED else replace(config, finetune=None)


def _predict_majority(labels: Ints, rows: int) -> list[Decision]:
    if labels.dtype == bool:
        return [predict_commonest_tags(labels, rows)]
    priors = (np.bincount(column) / len(column) for column in labels.T)
    return [Decision.from_probabilities(np.broadcast_to(each, (rows, len(each)))) for each in priors]
