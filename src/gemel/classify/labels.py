"""A classifier's label columns: their classes, and the labels as class numbers."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.decision import Bools, Decision
from gemel.data import Dataset
from gemel.data.columns import matches
from gemel.data.dataset import factorize
from gemel.data.labels import Tags, each_label, match_classes
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.vectors.encoder import Ints

Classes = Mapping[str, NDArray[Any]]  # of each label column, by its name; sorted


def encode_labels(data: Dataset, described: Collection[Any] = ()) -> tuple[Classes, Ints]:
    """Return the classes, and each row's class numbers, (rows, label columns). One class alone is refused.

    A single label column also gets the `described` classes, which need no row.
    Of tags, return the tags and which of them each row has: booleans, (rows, tags).
    """
    if data.has_tags:
        return _encode_tags(data)
    further = list(described) if len(data) and len(data.labels) == 1 else []
    found = {
        name: np.unique([*labels, *further], return_inverse=True) for name, labels in data.labels.items()
    }
    for name, (classes, _) in found.items():
        if len(classes) < 2:
            where = f" in column {name!r}" if len(found) > 1 else ""
            problem = (
                f"Every label{where} is {classes[0].item()!r}" if len(classes) else "There are no labels"
            )
            raise GemelError(f"{problem}; give examples of two classes or more.")
    return {name: each[0] for name, each in found.items()}, np.column_stack(
        [each[1][: len(data)] for each in found.values()]
    )


def _encode_tags(data: Dataset) -> tuple[Classes, NDArray[Any]]:
    (name, labels), *others = data.labels.items()
    if others:
        raise GemelError(
            f"Tags cannot share a classifier with other labels; fit {listed(data.labels)} apart."
        )
    if len(set(labels)) < 2:
        raise GemelError(f"Every row has the tags {labels[0]}; give also rows with other tags, or with none.")
    tags = np.unique(list(each_label(labels)))
    return {name: tags}, binarize_tags(labels, tags.tolist())


def binarize_tags(labels: Sequence[Tags], tags: Sequence[Any]) -> Bools:
    """Return which of the `tags` each row has, (rows, tags)."""
    return np.array([[tag in row for tag in tags] for row in labels], bool).reshape(len(labels), len(tags))


def name_tags(predicted: Bools, tags: Sequence[Any]) -> list[Tags]:
    """The inverse of `binarize_tags`."""
    return [Tags(compress(tags, row)) for row in predicted.tolist()]


def name_predictions(classes: NDArray[Any], decision: Decision) -> NDArray[Any]:
    """Return each row's predicted class, or its set of tags."""
    if decision.predicted.dtype == bool:
        return np.array(list(map(set, name_tags(decision.predicted, classes.tolist()))), object)
    return np.asarray(classes[decision.predicted])


def class_numbers(labels: Sequence[Any], classes: Sequence[Any]) -> Ints:
    """Return the number of the class that each label spells. Other labels get numbers beyond theirs."""
    return factorize([*classes, *match_classes(labels, classes)])[len(classes) :]


def locate_class(label: Any, classes: Classes) -> tuple[int, int]:
    """Return the first label column that has the class which `label` spells, and that class's number."""
    if not classes:
        raise GemelError(f"A model knows no class {label!r}; fit a classifier on a few such rows first.")
    for column, known in enumerate(classes.values()):
        if (number := int(class_numbers([label], known.tolist())[0])) < len(known):
            return column, number
    every = dict.fromkeys(each for known in classes.values() for each in known.tolist())
    raise GemelError(f"There is no class {label!r}; give one of {listed(every)}.")


def match_columns(given: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the place among `names` of each `given` label column: by name or, if none matches, by order."""
    found = [names.index(name) for each in given for name in matches(each, names)[:1]]
    if len(found) == len(given):
        return found
    if found or len(given) != len(names):
        raise GemelError(f"The classifier predicts the label columns {listed(names)}; give those.")
    return list(range(len(names)))
