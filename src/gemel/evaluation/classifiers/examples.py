"""Labelled rows for a classifier to learn from or be tested on, and how they are read from files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.read import Labelled, Reading, as_labels, as_texts, read_labelled
from gemel.read.files import existing

Label = str | int


@dataclass(frozen=True)
class Examples:
    """Parallel sequences. A place, such as `labels.csv:7`, tells the user where to find the row."""

    texts: Sequence[str]
    labels: Sequence[Label]
    places: Sequence[str]
    groups: Sequence[str] | None = None

    @staticmethod
    def of(X: Any, y: Any, groups: Any = None, *, item: str | Sequence[str] | None = None) -> Examples:
        """From whatever `Classifier.fit` takes."""
        texts, labels = as_texts(X, item), as_labels(y).tolist()
        names = None if groups is None else [str(group) for group in groups]
        for kind, values in (("labels", labels), ("groups", names)):
            if values is not None and len(values) != len(texts):
                raise GemelError(f"There are {len(texts)} texts but {len(values)} {kind}; give one a text.")
        return Examples(texts, labels, [f"row {row}" for row in range(len(texts))], names)

    def __len__(self) -> int:
        return len(self.texts)

    def only(self, rows: Iterable[int]) -> Examples:
        chosen = list(rows)
        return Examples(
            [self.texts[row] for row in chosen],
            [self.labels[row] for row in chosen],
            [self.places[row] for row in chosen],
            self.groups and [self.groups[row] for row in chosen],
        )

    def spelt_as(self, classes: Iterable[Label]) -> Examples:
        """With a label such as "1", from a CSV file, turned into the class 1, and the other way round."""
        known = {_spelling(label): label for label in classes}
        return replace(self, labels=[known.get(_spelling(label), label) for label in self.labels])


@dataclass(frozen=True)
class Division:
    """What labelled files hold, by its use."""

    training: Examples
    test: Examples | None
    unlabelled: Sequence[str]
    text_columns: tuple[str, ...]
    label_column: str | None


def read_division(
    paths: Sequence[Path],
    reading: Reading,
    *,
    split: str | None = None,
    test: Path | None = None,
    group: str | None = None,
) -> Division:
    """`split` and `group` name columns; `test` is a labelled file or folder."""
    if split and test:
        raise GemelError("--split and --test were both given; give one of them.")
    labelled = _read(paths, reading, split, group)
    rows = Examples(labelled.texts, labelled.labels, labelled.places, labelled.groups)
    held_out = None
    if labelled.is_test is not None:
        held_out = rows.only(row for row, is_test in enumerate(labelled.is_test) if is_test)
        rows = rows.only(row for row, is_test in enumerate(labelled.is_test) if not is_test)
        if not (rows and held_out):
            missing = "test" if rows else "train"
            raise GemelError(f"No labelled row has {missing!r} in {split!r}; mark some, or drop --split.")
    if test:
        tested = _read([test], replace(reading, usual_text=labelled.text_columns), None, group)
        held_out = Examples(tested.texts, tested.labels, tested.places, tested.groups)
        if tested.unlabelled:
            reading.notify(f"{test}: rows without a label ({len(tested.unlabelled)}) were left out.")
    return Division(rows, held_out, labelled.unlabelled, labelled.text_columns, labelled.label_column)


def _read(paths: Sequence[Path], reading: Reading, split: str | None, group: str | None) -> Labelled:
    """Files that cannot be read as one, since some hold 1 and others "1", are joined with strings."""
    paths = existing(paths)
    try:
        return read_labelled(paths, reading, split=split, group=group)
    except GemelError:
        if len(paths) == 1:
            raise
    parts = [read_labelled([path], reading, split=split, group=group) for path in paths]

    def joined(name: str) -> Any:
        return list(chain.from_iterable(getattr(part, name) or () for part in parts))

    return replace(
        parts[0],
        texts=joined("texts"),
        labels=[_spelling(label) for label in joined("labels")],
        groups=joined("groups") or None,
        is_test=joined("is_test") or None,
        places=joined("places"),
        unlabelled=joined("unlabelled"),
    )


def _spelling(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)
