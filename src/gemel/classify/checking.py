"""What a `Classifier` refuses, before any long work."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.given import are_texts
from gemel.classify.members import has_visits
from gemel.classify.metadata import Metadata
from gemel.classify.study import Choices
from gemel.errors import GemelError
from gemel.pretraining.allowance import as_count, as_threads
from gemel.read import Sets, as_label_columns, as_labels
from gemel.read.table import listed
from gemel.recipes.finetuning import TRAINED_MERGES
from gemel.vectors.merges import MERGES


def as_choices(merge: str, ngrams: Any, seed: int, threads: int | None, meta: str | Sequence[str]) -> Choices:
    if ngrams not in ("auto", True, False):
        raise GemelError(f'ngrams cannot be {ngrams!r}; give "auto", True or False.')
    if merge not in (merges := ("auto", *MERGES, *TRAINED_MERGES)):
        raise GemelError(f"The merge cannot be {merge!r}; give {', '.join(merges)}.")
    return Choices(
        "auto" if merge in TRAINED_MERGES else merge,
        "auto" if ngrams == "auto" else bool(ngrams),  # a grid may give NumPy's booleans
        as_count(seed, "seed", 0),
        as_threads(threads),
        (meta,) if isinstance(meta, str) else tuple(dict.fromkeys(meta)),
    )


def labels_by_name(y: Any, names: Sequence[str]) -> list[NDArray[Any]]:
    """The columns of `y` in the order of `names` or, where it has none of those, in its own."""
    columns = as_label_columns(y)
    if set(columns) == set(names):
        return [columns[name] for name in names]
    if len(columns) != len(names) or not columns.keys().isdisjoint(names):
        raise GemelError(f"The classifier predicts the label columns {listed(names)}; give those.")
    return list(columns.values())


def as_groups(groups: Any) -> NDArray[Any] | None:
    try:
        return None if groups is None else as_labels(groups)
    except GemelError:
        raise GemelError(
            "The groups have a gap, or values of mixed or other types; "
            "give each text one, all strings or all integers."
        ) from None


def check_rows(rows: Sets, labels: Mapping[str, NDArray[Any]], groups: NDArray[Any] | None) -> None:
    noun = ("text" if are_texts(rows) else "item") if rows.offsets is None else "set"
    for name, values in (*(("labels", column) for column in labels.values()), ("groups", groups)):
        if values is not None and len(values) != len(rows):
            raise GemelError(
                f"There are {len(rows)} {noun}s but {len(values)} {name}; give one for each {noun}."
            )
    for name, column in labels.items() or [("", np.empty(0))]:
        if len(classes := np.unique(column)) < 2:
            where = f" in column {name!r}" if len(labels) > 1 else ""
            found = f"Every label{where} is {classes[0].item()!r}" if len(classes) else "There are no labels"
            raise GemelError(f"{found}; give examples of two classes or more.")
    if all(isinstance(item, str) and not item.strip() for item in rows.items):
        raise GemelError("Every text is empty; check that the right column was given.")


def check_meta(rows: Sets, meta: Sequence[str], *, until: object, tuned: bool) -> None:
    if are_texts(rows):
        if meta or until is not None:
            raise GemelError(
                "Metadata and visits go with images or sounds; join columns of text with --text."
            )
        return
    if tuned and (meta or has_visits(rows)):
        raise GemelError(
            "Fine-tuning and the trained merges read neither metadata nor visits; leave out one or the other."
        )
    if meta and not Metadata.learn(rows, meta).transform(rows).shape[1]:
        raise GemelError(f"There is nothing in {listed(meta)}; name columns that hold values.")
