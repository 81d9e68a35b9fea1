"""Labelled rows for a classifier to learn from or be tested on, and how they are read from files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.read import Columns, Labelled, Reading, as_label_columns, as_sets, read_labelled

Label = str | int


@dataclass(frozen=True)
class Examples:
    """Parallel sequences. A place, such as `labels.csv:7`, tells the user where to find the row."""

    texts: Sequence[Any]
    """Each a text, or a set of them."""
    labels: Sequence[Any]
    """Each a label or, with several label columns, a tuple of them."""
    places: Sequence[str]
    groups: Sequence[str] | None = None
    names: tuple[str, ...] = ()
    """Of the label columns, if they have any."""

    @staticmethod
    def of(X: Any, y: Any, groups: Any = None, *, item: str | Sequence[str] | None = None) -> Examples:
        """From whatever `Classifier.fit` takes."""
        texts, columns = as_sets(X, item).rows(), as_label_columns(y)
        labels = _by_row([column.tolist() for column in columns.values()])
        names = None if groups is None else [str(group) for group in groups]
        for kind, values in (("labels", labels), ("groups", names)):
            if values is not None and len(values) != len(texts):
                raise GemelError(f"There are {len(texts)} texts but {len(values)} {kind}; give one a text.")
        return Examples(texts, labels, [f"row {row}" for row in range(len(texts))], names, tuple(columns))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def width(self) -> int:
        """The number of label columns."""
        return len(_by_column(self.labels))

    def column(self, number: int) -> Examples:
        return replace(self, labels=_by_column(self.labels)[number], names=self.names[number : number + 1])

    def only(self, rows: Iterable[int]) -> Examples:
        chosen = list(rows)
        return Examples(
            [self.texts[row] for row in chosen],
            [self.labels[row] for row in chosen],
            [self.places[row] for row in chosen],
            self.groups and [self.groups[row] for row in chosen],
            self.names,
        )

    def spelt_as(self, classes: Sequence[Any]) -> Examples:
        """With a label such as "1", from a CSV file, turned into the class 1, and the other way round."""
        if len(theirs := _by_column(classes)) != self.width:
            raise GemelError(
                f"{self.places[0]} has {self.width} label column(s), but the training rows {len(theirs)}; "
                "name the same ones with --label."
            )
        known = [{_spelling(label): label for label in column} for column in theirs]
        pairs = zip(known, _by_column(self.labels), strict=True)
        return replace(
            self,
            labels=_by_row([[each.get(_spelling(label), label) for label in ours] for each, ours in pairs]),
        )


@dataclass(frozen=True)
class Division:
    """What labelled files hold, by its use."""

    training: Examples
    test: Examples | None
    unlabelled: Sequence[Any]
    columns: Columns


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
    labelled = read_labelled(paths, reading, split=split, group=group)
    rows, held_out = _examples(labelled), None
    if labelled.is_test is not None:
        held_out = rows.only(row for row, is_test in enumerate(labelled.is_test) if is_test)
        rows = rows.only(row for row, is_test in enumerate(labelled.is_test) if not is_test)
        if not (rows and held_out):
            missing = "test" if rows else "train"
            raise GemelError(f"No labelled row has {missing!r} in {split!r}; mark some, or drop --split.")
    if test:
        tested = read_labelled([test], labelled.columns.usual_in(reading), group=group)
        held_out = _examples(tested)
        if isinstance(rows.texts[0], str) != isinstance(held_out.texts[0], str):
            raise GemelError(f"Only one of {test} and the training data holds sets; give both in one form.")
        if tested.unlabelled:
            reading.notify(f"{test}: rows without a label ({len(tested.unlabelled)}) were left out.")
    return Division(rows, held_out, labelled.unlabelled, labelled.columns)


def _examples(labelled: Labelled) -> Examples:
    return Examples(
        labelled.texts, labelled.labels, labelled.places, labelled.groups, labelled.columns.labels
    )


def _by_column(labels: Sequence[Any]) -> list[Sequence[Label]]:
    return list(zip(*labels, strict=True)) if labels and isinstance(labels[0], tuple) else [labels]


def _by_row(columns: Sequence[Sequence[Label]]) -> Sequence[Any]:
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def _spelling(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)
