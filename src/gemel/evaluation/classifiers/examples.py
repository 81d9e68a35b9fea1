"""Labelled rows for a classifier to learn from or be tested on, and how they are read from files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

from gemel.data import Labelled, Reading, Schema, as_label_columns, read_labelled
from gemel.data.columns import matches
from gemel.data.files import existing
from gemel.data.groups import as_groups, find_group_column, groups_per_class
from gemel.data.labels import match_classes
from gemel.data.media import list_media
from gemel.data.media.labelled import labelled_media
from gemel.data.media.visits import in_order
from gemel.data.table import is_set
from gemel.errors import GemelError
from gemel.media import decodable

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
    sets: Sequence[str | None] = ()
    """Each row's name, where files gave it as a set."""
    notes: tuple[str, ...] = ()
    """What the report must say of how the rows were grouped."""

    @staticmethod
    def of(
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        item: str | Sequence[str] | None = None,
        meta: Sequence[str] = (),
    ) -> Examples:
        """From whatever `Classifier.fit` takes. `item` and `meta` are the classifier's."""
        from gemel.classify.given import as_rows  # its package takes a second to import

        texts, columns = as_rows(X, item, None, meta=meta).rows(), as_label_columns(y)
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

    @property
    def set_names(self) -> set[str]:
        return {name for name in self.sets if name is not None}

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
            self.sets and [self.sets[row] for row in chosen],
            self.notes,
        )

    def spelt_as(self, classes: Sequence[Any]) -> Examples:
        """With a label such as "1", from a CSV file, turned into the class 1, and the other way round."""
        if len(theirs := _by_column(classes)) != self.width:
            raise GemelError(
                f"{self.places[0]} has {self.width} label column(s), but the training rows {len(theirs)}; "
                "name the same ones with --label."
            )
        pairs = zip(_by_column(self.labels), theirs, strict=True)
        return replace(self, labels=_by_row([match_classes(ours, [*{*known}]) for ours, known in pairs]))


@dataclass(frozen=True)
class Division:
    """What labelled files hold, by its use."""

    training: Examples
    test: Examples | None
    unlabelled: Sequence[Any]
    columns: Schema


def read_division(
    paths: Sequence[Path],
    reading: Reading,
    *,
    split: str | None = None,
    test: Path | None = None,
    group: str | None = None,
    find_group: bool = False,
    media: bool = False,
    until: object = None,
) -> Division:
    """`split` and `group` name columns; `test` is a labelled file or folder.

    With `find_group` and no `group`, a column of people or sources is looked for.
    With `media` they hold images or sounds. `until` is the last visit to keep.
    """

    def read(paths: Sequence[Path], reading: Reading, split: str | None) -> Labelled:
        if media:
            labelled = labelled_media(decodable(list_media(existing(paths), reading)), paths, split, group)
        else:
            labelled = read_labelled(paths, reading, split=split, group=group)
        return _by_visit(labelled, until, reading)

    if split and test:
        raise GemelError("--split and --test were both given; give one of them.")
    labelled = read(paths, reading, split)
    if given_away := [name for name in reading.meta if matches(name, labelled.columns.labels)]:
        raise GemelError(f"{given_away[0]!r} is the label, and would give itself away; drop it from --meta.")
    rows, held_out = _examples(labelled), None
    find_group = find_group and not group
    if find_group and not (split or test):
        rows = _grouped(rows, labelled.sources, "image" if media else "text")
    if labelled.is_test is not None:
        held_out = rows.only(row for row, is_test in enumerate(labelled.is_test) if is_test)
        rows = rows.only(row for row, is_test in enumerate(labelled.is_test) if not is_test)
        if find_group:
            trained = compress(labelled.sources, (not is_test for is_test in labelled.is_test))
            rows = _note_overlap(rows, list(trained), list(compress(labelled.sources, labelled.is_test)))
        if not (rows and held_out):
            missing = "test" if rows else "train"
            raise GemelError(f"No labelled row has {missing!r} in {split!r}; mark some, or drop --split.")
    if test:
        tested = read([test], replace(reading, remembered=labelled.columns), None)
        held_out = _examples(tested)
        if find_group:
            rows = _note_overlap(rows, labelled.sources, tested.sources)
        if is_set(rows.texts[0]) != is_set(held_out.texts[0]):
            raise GemelError(f"Only one of {test} and the training data holds sets; give both in one form.")
        if tested.unlabelled:
            reading.notify(f"{test}: rows without a label ({len(tested.unlabelled)}) were left out.")
    apart = held_out.set_names if held_out else set()
    spare = list(compress(labelled.unlabelled, (name not in apart for name in labelled.unlabelled_sets)))
    if left_out := len(labelled.unlabelled) - len(spare):
        reading.notify(f"Sets without a label that are also test sets ({left_out:,}) were left out.")
    return Division(rows, held_out, spare, labelled.columns)


def _grouped(rows: Examples, sources: Sequence[Mapping[str, object]], kind: str) -> Examples:
    """Group by a column of people or sources. Where one repeats but cannot serve, say that instead."""
    columns, labels = _source_values(sources), _by_column(rows.labels)
    if name := find_group_column(columns, labels, kind):
        groups = as_groups(columns[name])
        note = (
            f"Rows were grouped by the column {name!r} ({len(set(groups)):,} groups), so the scores are for "
            "groups that were not trained on; --no-group turns that off."
        )
        return replace(rows, groups=groups, notes=(note,))
    for name, values in columns.items():
        groups = as_groups(values)
        if 1 < len(set(groups)) < len(groups) and max(groups_per_class(groups, labels)) > 1:
            note = (
                f"Rows share a value of {name!r}, but its groups are too few to hold out, so the scores may "
                "be too high for new ones; label rows of at least five, and two for each class."
            )
            return replace(rows, notes=(note,))
    return rows


def _note_overlap(
    rows: Examples, trained: Sequence[Mapping[str, object]], tested: Sequence[Mapping[str, object]]
) -> Examples:
    """Say so if a person or source has both training and test rows."""
    ours, theirs = _source_values(trained), _source_values(tested)
    for name, values in ours.items():
        groups = as_groups(values)
        shared = {*groups} & {*as_groups(theirs.get(name, ()), gap="test row")}
        if shared and len({*groups}) > 1 and max(groups_per_class(groups, _by_column(rows.labels))) > 1:
            note = (
                f"Some values of {name!r} ({len(shared):,}) have both training and test rows, so the scores "
                "may be too high for new ones; keep each on one side."
            )
            return replace(rows, notes=(note,))
    return rows


def _source_values(sources: Sequence[Mapping[str, object]]) -> dict[str, list[object]]:
    names = dict.fromkeys(name for cells in sources for name in cells)
    return {name: [cells.get(name) for cells in sources] for name in names}


def _by_visit(labelled: Labelled, until: object, reading: Reading) -> Labelled:
    """With each set's visits in order, up to `until`. A label counts even if only a later visit had it."""
    if not reading.visit:
        if until is not None:
            raise GemelError("--until needs visits; name their column with --visit.")
        return labelled
    if not is_set(labelled.texts[0]):
        raise GemelError("Visits are those of a set; name the column of patients with --set.")
    labelled = replace(labelled, columns=replace(labelled.columns, visit=reading.visit))
    sets = [tuple(in_order(items, until)) for items in labelled.texts]
    if not any(sets):
        raise GemelError(f"No labelled set has a visit until {until}; give --until a later one.")
    if late := sets.count(()):
        reading.notify(f"Sets with no visit until {until} ({late:,}) were left out.")
    parallel = ("labels", "groups", "is_test", "places", "sets", "sources")
    columns = {name: getattr(labelled, name) for name in parallel}
    kept: dict[str, Any] = {name: each and list(compress(each, sets)) for name, each in columns.items()}
    return replace(labelled, texts=[each for each in sets if each], **kept)


def _examples(labelled: Labelled) -> Examples:
    return Examples(
        labelled.texts,
        labelled.labels,
        labelled.places,
        labelled.groups,
        labelled.columns.labels,
        labelled.sets,
    )


def _by_column(labels: Sequence[Any]) -> list[Sequence[Label]]:
    return list(zip(*labels, strict=True)) if labels and isinstance(labels[0], tuple) else [labels]


def _by_row(columns: Sequence[Sequence[Label]]) -> Sequence[Any]:
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
