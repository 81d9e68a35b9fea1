"""Keeping held-out rows away from what is trained on, and saying so where they cannot be."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gemel.classify import FeatureCache
from gemel.classify.features.tfidf import WORDS
from gemel.data import Dataset
from gemel.data.labels import each_label
from gemel.errors import warn
from gemel.vectors.encoder import Ints

Notify = Callable[[str], None]

CHECKED_ROWS, ROWS_AT_ONCE = 500, 2000
# The cosine from which rows are near-duplicates: of texts' word n-grams, and of other items' vectors.
SAME_WORDS, SAME_VECTORS = 0.85, 0.98
# Any collection of short texts has a few such pairs, and fewer than this move no score by a point.
LEAST_SHARE = 0.02


def drop_test_overlap(train: Dataset, test: Dataset, notify: Notify) -> Dataset:
    """Return `train` without copies of the test rows, unless a whole class would go with them."""
    tested = set(test.keys)
    kept = train.take(row for row, key in enumerate(train.keys) if key not in tested)
    if copies := len(train) - len(kept):
        if all(
            {*each_label(kept.labels[name])} == {*each_label(labels)} for name, labels in train.labels.items()
        ):
            notify(f"Training rows that repeat a test text ({copies:,}) were left out.")
        else:
            kept = train
            notify(
                f"Training rows that repeat a test text ({copies:,}) were kept, as a class has no others, "
                "so the scores are too high; test on texts that are new."
            )
    if groups := set(kept.groups) & set(test.groups) - {None}:
        notify(
            f"Some groups ({len(groups):,}) have both training and test rows, so the scores may be too high; "
            "keep each group on one side."
        )
    if sets := sorted(filter(None, set(kept.names) & set(test.names))):
        notify(
            f"Some sets ({len(sets):,}) are in both the training and the test data, so the scores may be "
            "too high; keep each set on one side."
        )
        warn(f"The set {sets[0]!r} is on both sides.")  # not a note: those are saved with the classifier
    return kept


def describe_excluded(test: Dataset, count: int) -> str:
    """Return the note on unlabelled items that were left out for the sake of the `test` rows."""
    if test.kind != "text":
        return f"Unlabelled files that belong to the test rows ({count:,}) were left out."
    which = "belong to the test sets" if test.is_sets else "are also test texts"
    return f"Unlabelled texts that {which} ({count:,}) were left out."


def check_near_duplicates(
    features: FeatureCache, held_out: Dataset | Sequence[tuple[Ints, Ints]], notify: Notify
) -> None:
    """Look in a sample of the test rows, or of each fold's, for rows that nearly repeat one trained on."""
    is_text, every = features.data.kind == "text", np.arange(len(features.data))
    view = features.select(["tfidf" if is_text else "embeddings"])
    union = view.fit(every)
    name, threshold = (
        (WORDS, SAME_WORDS) if is_text else (next(iter(union.featurizers[0].default_weights)), SAME_VECTORS)
    )
    union = union.select([name])
    block = view.transform(union, every)[name]
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(held_out, Dataset):
        pairs = [(union.transform(held_out.take(_spread(len(held_out), CHECKED_ROWS)))[name], block)]
    else:
        most = CHECKED_ROWS // len(held_out)
        pairs = ((block[test[_spread(len(test), most)]], block[train]) for train, test in held_out)
    is_near = np.concatenate([_find_near(tested, trained, threshold) for tested, trained in pairs])
    if is_near.sum() >= max(1, LEAST_SHARE * len(is_near)):
        notify(
            f"Of {len(is_near):,} held-out rows checked, {is_near.sum():,} are near-duplicates of rows "
            "trained on, so the scores may be too high; remove them, or keep them together with --group."
        )


def _spread(rows: int, most: int) -> Ints:
    return np.arange(0, rows, -(-rows // most))


def _find_near(tested: Any, trained: Any, threshold: float) -> Any:
    is_near = np.zeros(tested.shape[0], bool)
    for start in range(0, trained.shape[0], ROWS_AT_ONCE):
        is_near |= (trained[start : start + ROWS_AT_ONCE] @ tested.T >= threshold).sum(axis=0) > 0
    return is_near
