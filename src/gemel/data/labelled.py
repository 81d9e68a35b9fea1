"""Labelled texts and sets: from tables, from one folder a class, from fastText's lines and from PAN's XML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from gemel.data.columns import named_column
from gemel.data.examples import Example, gathered
from gemel.data.files import existing, is_folder, name_of
from gemel.data.groups import source_columns
from gemel.data.label_sources import class_folder, label_columns
from gemel.data.labels import cell_label, uniform_labels
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.sets import question_names, question_tokens
from gemel.data.sources import FOLDER, Source, sources
from gemel.data.splits import held_out_part, part_of
from gemel.data.table import listed
from gemel.errors import GemelError


@dataclass(frozen=True)
class Labelled:
    """The labelled rows, as parallel lists, and the rows that have no label."""

    texts: list[Any]
    """Each a text or, in data with sets, a tuple of texts."""
    labels: list[Any]
    """All strings or all integers; with several label columns, tuples of those."""
    groups: list[str] | None
    is_test: list[bool] | None
    places: list[str]
    """`file:line` of each labelled row, after its name if it is a named set."""
    unlabelled: list[Any]
    """Without those of the test split, which must stay out of pretraining."""
    columns: Schema
    sets: list[str | None]
    """The name of each labelled row that is a set."""
    unlabelled_sets: list[str | None]
    sources: list[Mapping[str, object]]
    """Each labelled row's cells in the columns that may name a person or source."""


def read_labelled(
    paths: Sequence[Path],
    reading: Reading = DEFAULT_READING,
    *,
    split: str | None = None,
    group: str | None = None,
) -> Labelled:
    """`split` and `group` name columns."""
    paths = existing(paths)
    examples: list[Example] = []
    columns, taken = Schema(), [name for name in (split, group) if name]
    for path in paths:
        loose, usual = (
            [],
            replace(
                reading,
                remembered=replace(reading.remembered, labels=columns.labels or reading.remembered.labels),
            ),
        )
        for source in map(_loaded, sources(path, reading)):
            if not source.table.columns:
                continue
            folder = class_folder(source, path)
            labels = label_columns(source, folder, usual, taken)
            if not labels and folder is None and not source.table.author:
                loose.append(source.path.name)
                continue
            examples += _examples(source, labels, folder, split, group)
            columns = Schema(
                columns.text or source.text_columns,
                columns.labels or labels,
                columns.set or source.set_column,
            )
        if loose and not is_folder(path):
            raise _no_labels([path])
        if loose and examples:
            reading.notify(f"{path}: skipped what lies in no class's folder: {listed(loose)}.")
    return labelled_of(examples, paths, columns, reading, split, group)


def labelled_of(
    examples: list[Example],
    paths: Sequence[Path],
    columns: Schema,
    reading: Reading,
    split: str | None,
    group: str | None,
) -> Labelled:
    if are_sets := any(row.set is not None for row in examples):
        examples = gathered(examples)
        question_names((row.set for row in examples), reading.notify)
        question_tokens([text for row in examples[:100] for text in row.texts[:10]], reading.notify)
    if blank := [row.place for row in examples if row.is_labelled and not row.texts]:
        reading.notify(f"{blank[0]} has a label but no text; such rows ({len(blank)}) were left out.")
    examples = [row for row in examples if row.texts]
    if not (kept := [row for row in examples if row.is_labelled]):
        raise _no_labels(paths)
    for row in kept:
        _check_complete(row, columns.labels, split, group)
    held_out = held_out_part([row.part for row in kept], reading.notify)
    spare = [row for row in examples if not row.is_labelled and row.part not in (held_out, "test")]
    by_column = [_column(kept, number, reading.notify) for number in range(len(kept[0].labels))]
    return Labelled(
        texts=[row.texts if are_sets else row.texts[0] for row in kept],
        labels=by_column[0] if len(by_column) == 1 else list(zip(*by_column, strict=True)),
        groups=[str(row.group) for row in kept] if group else None,
        is_test=[row.part == held_out for row in kept] if split else None,
        places=[row.place for row in kept],
        unlabelled=[row.texts if are_sets else row.texts[0] for row in spare],
        columns=columns,
        sets=[row.set for row in kept],
        unlabelled_sets=[row.set for row in spare],
        sources=[row.sources for row in kept],
    )


def _loaded(source: Source) -> Source:
    """With the keys of every record, because in JSON the first label may come after thousands of rows."""
    records = list(source.table)
    columns = dict.fromkeys(chain(source.table.columns, *(record.cells for record in records)))
    return replace(source, table=replace(source.table, columns=tuple(columns), records=iter(records)))


def _examples(
    source: Source, columns: Sequence[str], folder: str | None, split: str | None, group: str | None
) -> Iterator[Example]:
    table = source.table
    split = split and named_column(split, table.columns, table.file, "--split")
    group = group and named_column(group, table.columns, table.file, "--group")
    free = source_columns(name for name in table.columns if name not in (*source.text_columns, *columns))
    for entry in source.entries(named=True):
        cells, place = entry.record.cells, entry.place
        part = cell_label(cells.get(split), place) if split else None
        yield Example(
            texts=tuple(filter(str.strip, entry.texts)),
            labels=tuple(cell_label(cell, place) for cell in [*map(cells.get, columns)] or [folder]),
            group=cell_label(cells.get(group), place) if group else None,
            part=None if part is None else part_of(part, place),
            set=entry.set,
            place=place,
            file=str(source.path.parent) if table.plain and source.set_column == FOLDER else table.file,
            sources={name: cells.get(name) for name in free},
        )


def _check_complete(row: Example, columns: Sequence[str], split: str | None, group: str | None) -> None:
    if None in row.labels or len(row.labels) != max(1, len(columns)):
        raise GemelError(
            f"{row.place} lacks one of the labels {listed(columns)}; give it all of them or none, "
            "or fit one --label at a time."
        )
    if group and row.group is None:
        raise GemelError(f"{row.place} has nothing in column {group!r}; give every labelled row a group.")
    if split and row.part is None:
        part_of(None, row.place)


def _column(rows: Sequence[Example], number: int, notify: Callable[[str], None]) -> list[Any]:
    """Where some files hold 1 and others "1", all labels become strings."""
    labels: list[Any] = [row.labels[number] for row in rows]
    kinds = {(row.file, type(label)) for row, label in zip(rows, labels, strict=True)}
    if len(dict(kinds)) == len(kinds) and len({kind for _, kind in kinds}) > 1:
        labels = [str(label) for label in labels]
    return uniform_labels(labels, [row.place for row in rows], notify)


def _no_labels(paths: Sequence[Path]) -> GemelError:
    return GemelError(
        f"There are no labelled texts in {', '.join(map(name_of, paths))}; give a table with a text and a "
        "label column, one folder a class, lines that open with __label__, or PAN's XML with its truth.txt."
    )
