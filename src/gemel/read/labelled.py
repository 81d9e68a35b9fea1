"""Labelled texts: from tables, from one folder a class, and from fastText's lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.columns import named_column
from gemel.read.files import existing, is_folder, name_of
from gemel.read.label_sources import class_folder, label_columns
from gemel.read.labels import cell_label, uniform_labels
from gemel.read.reading import DEFAULT_READING, Reading
from gemel.read.sources import Source, sources
from gemel.read.splits import Part, held_out_part, part_of
from gemel.read.table import listed


@dataclass(frozen=True)
class Labelled:
    """The labelled rows, as parallel lists, and the texts of the rows that have no label."""

    texts: list[str]
    labels: list[str] | list[int]
    groups: list[str] | None
    is_test: list[bool] | None
    places: list[str]
    """`file:line` of each labelled row."""
    unlabelled: list[str]
    """Without those of the test split, which must stay out of pretraining."""
    text_columns: tuple[str, ...]
    label_column: str | None
    """None where folders give the labels."""


@dataclass(frozen=True, slots=True)
class _Example:
    text: str
    label: str | int | float | None
    group: str
    part: Part | None
    place: str


def read_labelled(
    paths: Sequence[Path],
    reading: Reading = DEFAULT_READING,
    *,
    split: str | None = None,
    group: str | None = None,
) -> Labelled:
    """`split` and `group` name columns."""
    paths = existing(paths)
    examples: list[_Example] = []
    text_columns: tuple[str, ...] = ()
    first_label_column = None
    for path in paths:
        loose = []
        for source in map(_loaded, sources(path, reading)):
            if not source.table.columns:
                continue
            folder = class_folder(source, path)
            column = next(
                iter(label_columns(source, folder, reading, [n for n in (split, group) if n])), None
            )
            if column is None and folder is None:
                loose.append(source.path.name)
                continue
            examples += _examples(source, column, folder, split, group)
            text_columns = text_columns or source.text_columns
            first_label_column = first_label_column or column
        if loose and not is_folder(path):
            raise _no_labels([path])
        if loose and examples:
            reading.notify(f"{path}: skipped what lies in no class's folder: {listed(loose)}.")

    if blank := [row.place for row in examples if row.label is not None and not row.text.strip()]:
        reading.notify(f"{blank[0]} has a label but no text; such rows ({len(blank)}) were left out.")
    examples = [row for row in examples if row.text.strip()]
    kept = [row for row in examples if row.label is not None]
    if not kept:
        raise _no_labels(paths)
    held_out = held_out_part([row.part for row in kept], reading.notify)
    places = [row.place for row in kept]
    return Labelled(
        texts=[row.text for row in kept],
        labels=uniform_labels([row.label for row in kept if row.label is not None], places, reading.notify),
        groups=[row.group for row in kept] if group else None,
        is_test=[row.part == held_out for row in kept] if split else None,
        places=places,
        unlabelled=[row.text for row in examples if row.label is None and row.part not in (held_out, "test")],
        text_columns=text_columns,
        label_column=first_label_column,
    )


def _loaded(source: Source) -> Source:
    """With the keys of every record, because in JSON the first label may come after thousands of rows."""
    records = list(source.table)
    columns = dict.fromkeys(chain(source.table.columns, *(record.cells for record in records)))
    return replace(source, table=replace(source.table, columns=tuple(columns), records=iter(records)))


def _examples(
    source: Source, column: str | None, folder: str | None, split: str | None, group: str | None
) -> Iterator[_Example]:
    table = source.table
    split = split and named_column(split, table.columns, table.file, "--split")
    group = group and named_column(group, table.columns, table.file, "--group")
    for record, text in source:
        place = f"{table.file}:{record.line}"
        label = cell_label(record.cells.get(column) if column else folder, place)
        part = cell_label(record.cells.get(split), place) if split else None
        member_of = cell_label(record.cells.get(group), place) if group else ""
        if member_of is None and label is not None:
            raise GemelError(f"{place} has nothing in column {group!r}; give every labelled row a group.")
        checked = part_of(part, place) if split and (label is not None or part is not None) else None
        yield _Example(text, label, str(member_of), checked, place)


def _no_labels(paths: Sequence[Path]) -> GemelError:
    return GemelError(
        f"There are no labelled texts in {', '.join(map(name_of, paths))}; give a table with a text and a "
        "label column, one folder a class, or lines that open with __label__."
    )
