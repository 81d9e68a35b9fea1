"""What `Classifier.fit` refuses, before any long work."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.given import are_texts
from gemel.classify.members import has_visits
from gemel.classify.metadata import Metadata
from gemel.errors import GemelError
from gemel.read import Sets, as_labels
from gemel.read.table import listed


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
