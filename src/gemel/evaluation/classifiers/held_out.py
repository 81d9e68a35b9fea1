"""Choosing the rows to hold out, and keeping them away from what is trained."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.data import Document, as_sets
from gemel.data.media import Item, Listing, listing_of
from gemel.data.reading import warn
from gemel.evaluation.classifiers.examples import Examples

Integers = NDArray[np.intp]

FOLDS = 5
# So many held-out rows put accuracy within about 3 points; fitting further folds is not worth the wait.
ENOUGH_ROWS = 1000


@dataclass(frozen=True)
class Fold:
    training: Integers
    held_out: Integers


def essence(text: str | Item | Sequence[Any]) -> str:
    """Texts are the same if they differ only in case and spacing, and sets if they have the same texts."""
    if isinstance(text, Item):
        return text.identity
    if not isinstance(text, str):
        return blake2b("\n".join(sorted(map(essence, text))).encode(errors="replace")).hexdigest()
    return " ".join(text.casefold().split())


def numbered(values: Iterable[object]) -> Integers:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def units_of(examples: Examples) -> Integers:
    """A number for each row. Rows that a group or an identical text ties together share one."""
    texts = numbered(map(essence, examples.texts))
    if examples.groups is None:
        return texts
    groups, rows = numbered(examples.groups), len(examples)
    ties = sparse.coo_matrix((np.ones(rows), (texts, rows + groups)), shape=(2 * rows, 2 * rows))
    return numbered(sparse.csgraph.connected_components(ties, directed=False)[1][texts])


def folds_of(examples: Examples, random: np.random.Generator) -> list[Fold]:
    """Folds that keep units whole and spread each class evenly; of many rows, only the first few.

    scikit-learn's stratified splitters refuse labels whose classes are all rarer than the folds.
    """
    units, labels = units_of(examples), numbered(examples.labels)
    members = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    if len(members) < 2:
        return []
    counts = np.zeros((min(FOLDS, len(members)), labels.max() + 1))  # (folds, classes)
    fold_of = np.empty(len(labels), np.intp)
    for unit in sorted(random.permutation(len(members)), key=lambda unit: -len(members[unit])):
        rows = members[unit]
        fold = np.lexsort((counts.sum(axis=1), counts[:, labels[rows]].sum(axis=1)))[0]
        np.add.at(counts[fold], labels[rows], 1)
        fold_of[rows] = fold
    wanted = min(len(counts), ceil(FOLDS * ENOUGH_ROWS / len(labels)))
    return [Fold(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(wanted)]


def documents_apart(
    documents: Iterable[Document], test: Examples, notify: Callable[[str], None]
) -> Iterator[Document]:
    """`documents` without the texts of the test rows, or other texts of their sets."""
    tested, sets, count = set(map(essence, as_sets(test.texts).items)), test.set_names, 0
    for document in documents:
        if document.set in sets or essence(document.text) in tested:
            count += 1
        else:
            yield document
    if count:
        which = "belong to the test sets" if sets else "are also test texts"
        notify(f"Unlabelled texts that {which} ({count:,}) were left out.")


def items_apart(items: Sequence[Item], test: Examples, notify: Callable[[str], None]) -> Listing | None:
    """Images or sounds without those of the test rows, or of their sets."""
    tested = as_sets(test.texts).items
    files, sets = (
        {item.identity for item in tested},
        {item.set for item in tested if item.set != item.origin} - {None},
    )
    kept = [item for item in items if item.identity not in files and item.set not in sets]
    if len(kept) < len(items):
        notify(f"Unlabelled files that belong to the test rows ({len(items) - len(kept):,}) were left out.")
    return listing_of(kept) if kept else None


def rows_apart(training: Examples, test: Examples, notify: Callable[[str], None]) -> Examples:
    """`training` without the texts of the test rows, unless a whole class would go with them."""
    tested = set(map(essence, test.texts))
    kept = training.only(row for row, text in enumerate(training.texts) if essence(text) not in tested)
    if copies := len(training) - len(kept):
        if set(kept.labels) == set(training.labels):
            notify(f"Training rows that repeat a test text ({copies:,}) were left out.")
        else:
            kept = training
            notify(
                f"Training rows that repeat a test text ({copies:,}) were kept, as a class has no others, "
                "so the scores are too high; test on texts that are new."
            )
    if shared := set(kept.groups or ()) & set(test.groups or ()):
        notify(
            f"Some groups ({len(shared):,}) have both training and test rows, so the scores may be too high; "
            "keep each group on one side."
        )
    if shared := kept.set_names & test.set_names:
        notify(
            f"Some sets ({len(shared):,}) are in both the training and the test data, so the scores may be "
            "too high; keep each set on one side."
        )
        warn(f"The set {min(shared)!r} is on both sides.")  # not a note: those are saved with the classifier
    return kept
