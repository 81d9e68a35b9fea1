"""`load_dataset`: labelled files, with their test rows, groups and sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.batches import table_batches
from gemel.data.classes import as_classes
from gemel.data.columns import NoLabelsError, matches, named_column, plain_name, with_nested_columns
from gemel.data.dataset import DRAWN, DRAWS, Dataset
from gemel.data.files import Location, Locations, as_paths, display_name, is_folder
from gemel.data.folders import SPLITS, Split
from gemel.data.kinds import detect_kind
from gemel.data.labels import cell_label
from gemel.data.media.items import Kind
from gemel.data.probing import check_media
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.schema import FOLDER_SPLIT, open_tables, with_labels
from gemel.data.set_rows import drop_repeated_files, gather_sets, warn_if_tokens
from gemel.data.streams import digest_files
from gemel.data.table import Table, listed
from gemel.data.tags import list_tags
from gemel.errors import GemelError


def load_dataset(
    data: Locations,
    *,
    reading: Reading = DEFAULT_READING,
    test: Location | None = None,
    split: str | None = None,
    group: str | None = None,
    until: object = None,
    classes: Mapping[str, Sequence[Any]] | None = None,
    kind: Kind | None = None,
) -> Dataset:
    """Read labelled tables, folders with a subfolder for each class, fastText's lines or PAN's authors.

    The test rows are the file `test`, those that the column `split` marks, or the folder `test/` beside
    `train/`. `group` names the column whose rows must stay together, and `until` the last visit to keep.
    `Dataset.split` parts the result. To score a fitted classifier, give its `classes` by label column: the
    labels then take their spelling, and a folder `train/` is left out.
    """
    if split and test:
        raise GemelError("--split and --test were both given; give one of them.")
    if until is not None and not reading.visit:
        raise GemelError("--until needs visits; name their column with --visit.")
    paths, others = as_paths(data), [name for name in (split, group) if name]
    kind = kind or detect_kind(paths, reading)
    rows, has_split_folders = _read_labelled(paths, reading, kind, others)
    if split:
        rows = _split_by_column(rows, split, reading)
    elif test:
        rows = _with_test_rows(rows, test, replace(reading, remembered=rows.schema), others)
    elif has_split_folders:
        rows = _split_by_folders(rows, reading, only_test=classes is not None)
    if group:
        groups = _column(rows, group, "--group", paths)
        rows = replace(rows, groups=[None if each is None else str(each) for each in groups])
    rows = replace(rows, labels=as_classes(rows, reading, classes), drawn=read_drawn(rows))
    rows = _gather_apart(rows, reading) if test else _gather(rows, reading)
    rows = _drop_empty(rows, reading, until)
    _check_complete(rows, paths, group, split)
    return replace(rows, file_digests=digest_files(_split_folders(rows) if has_split_folders else paths))


def _read_labelled(
    paths: Sequence[Path], reading: Reading, kind: Kind, others: Sequence[str]
) -> tuple[Dataset, bool]:
    """A row for each record, and whether folders such as `train/` filled a column `split`."""
    batches: list[Dataset] = []
    labels, has_split_folders = reading.remembered.labels, False
    for path in paths:
        loose = []
        for table, schema in open_tables(path, reading, kind):
            if not table.columns:
                continue
            preferring = replace(reading, remembered=replace(reading.remembered, labels=labels))
            table, schema = with_labels(
                _with_all_keys(with_nested_columns(table, others)), schema, preferring, others
            )
            if schema.labels or table.author:
                batches += map(_with_lists, table_batches(table, schema, reading, kind))
                labels, has_split_folders = labels or schema.labels, has_split_folders or bool(table.split)
            else:
                loose.append(Path(table.file).name)
        if loose and not (batches and is_folder(path)):
            raise _no_labels([path], kind)
        if loose:
            reading.notify(f"{path}: skipped what lies in no class's folder: {listed(loose)}.")
    schema = next((batch.schema for batch in batches if batch.labels), Schema())
    if not schema.labels:
        raise _no_labels(paths, kind)
    if given_away := [name for name in reading.meta if matches(name, schema.labels)]:
        raise GemelError(f"{given_away[0]!r} is the label, and would give itself away; drop it from --meta.")
    set_column = next(filter(None, (batch.schema.set for batch in batches)), None)
    rows = Dataset.concat([_rename_labels(batch, schema.labels) for batch in batches])
    if reading.visit and not rows.is_sets:
        raise GemelError("Visits are those of a set; name the column of patients with --set.")
    rows = replace(rows, schema=replace(schema, set=set_column))
    return check_media(rows, reading, paths), has_split_folders


def _with_lists(rows: Dataset) -> Dataset:
    """The label of a cell that holds a list becomes `Tags`, until the whole column shows what it is."""

    def read(name: str, row: int) -> Any:
        cell = rows.cells[rows.offsets[row]].get(name)
        return list_tags(cell, rows.location(row)) if isinstance(cell, list) else rows.labels[name][row]

    return replace(rows, labels={name: [read(name, row) for row in range(len(rows))] for name in rows.labels})


def _with_all_keys(table: Table) -> Table:
    """In JSON, the first label may come after thousands of rows."""
    if table.plain:
        return table
    records = list(table)
    columns = dict.fromkeys(chain(table.columns, *(record.cells for record in records)))
    return replace(table, columns=tuple(columns), records=iter(records))


def _rename_labels(rows: Dataset, names: Sequence[str]) -> Dataset:
    """Files may call the label column by different names."""
    if rows.labels and len(rows.labels) != len(names):
        raise GemelError(
            f"{rows.location(0)} has {len(rows.labels)} label column(s), but the other rows {len(names)}; "
            "name the same ones with --label."
        )
    return replace(rows, labels=dict(zip(names, rows.labels.values(), strict=False)))


def _column(rows: Dataset, name: str, flag: str, paths: Sequence[Path] = ()) -> list[Any]:
    """Each row's value in a column that the user named, however each file spells its name."""
    file = ", ".join(map(display_name, paths)) or rows.locations[0].rpartition(":")[0]
    columns = [each for each in rows.columns if matches(name, [each])]
    columns = sorted(columns, key=lambda each: each != name) or [named_column(name, rows.columns, file, flag)]
    firsts = ((rows.cells[at], rows.locations[at]) for at in rows.offsets[:-1])
    return [cell_label(next((cells[c] for c in columns if c in cells), None), at) for cells, at in firsts]


def read_drawn(rows: Dataset) -> list[str | None]:
    """How each row was drawn. A column of that name with other values is the user's own, and says nothing."""
    columns = [column for column in rows.columns if matches(DRAWN, [column])]
    if not columns:
        return []
    cells = ({plain_name(str(rows.cells[at].get(name))) for name in columns} for at in rows.offsets[:-1])
    return [next((how for how in DRAWS if how in each), None) for each in cells]


def _split_by_column(rows: Dataset, column: str, reading: Reading) -> Dataset:
    """Rows marked `validation` are held out only where there are no test rows."""
    values = _column(rows, column, "--split")
    splits = [None if each is None else _parse_split(each, rows, row) for row, each in enumerate(values)]
    labelled = [split for split, has in zip(splits, rows.is_labelled, strict=True) if has or rows.is_sets]
    held_out = ("test",) if "test" in labelled else ("test", "validation")
    if "test" in labelled and (count := labelled.count("validation")):
        reading.notify(f"The split has test rows, so its validation rows ({count}) count as training rows.")
    return replace(rows, is_test=[None if split is None else split in held_out for split in splits])


def _parse_split(value: object, rows: Dataset, row: int) -> Split:
    if (split := SPLITS.get(plain_name(str(value)))) is None:
        raise GemelError(
            f"{rows.location(row)} has the split {str(value)[:60]!r}; write train or test there."
        )
    return split


def _split_by_folders(rows: Dataset, reading: Reading, *, only_test: bool) -> Dataset:
    """Nothing is held out unless both sides have labels."""
    is_test = [bool(each) for each in _split_by_column(rows, FOLDER_SPLIT, reading).is_test]
    if len(set(compress(is_test, rows.is_labelled))) < 2:
        return rows
    reading.notify("The folders' names give a split, so only its test rows are scored, and never trained on.")
    return rows.take(np.flatnonzero(is_test)) if only_test else replace(rows, is_test=is_test)


def _split_folders(rows: Dataset) -> list[Path]:
    """The folders, such as `train/`, that hold the rows which are not test rows."""
    folders = set()
    for row in range(len(rows)):
        if not (rows.is_test and rows.is_test[row]):
            first = rows.offsets[row]
            name, file = rows.cells[first].get(FOLDER_SPLIT), Path(rows.locations[first])
            folders.add(next((folder for folder in file.parents if folder.name == name), None))
    return sorted(filter(None, folders))


def _with_test_rows(rows: Dataset, path: Location, reading: Reading, others: Sequence[str]) -> Dataset:
    test, _ = _read_labelled(as_paths(path), reading, rows.kind, others)
    if test.is_sets != rows.is_sets:
        raise GemelError(f"Only one of {path} and the training data holds sets; give both in one form.")
    if not test.is_labelled.any():
        raise _no_labels(as_paths(path), rows.kind)
    test = replace(_rename_labels(test, list(rows.labels)), is_test=[True] * len(test))
    return Dataset.concat([replace(rows, is_test=[False] * len(rows)), test])


def _gather(rows: Dataset, reading: Reading) -> Dataset:
    if not rows.is_sets:
        return rows
    warn_if_tokens(rows.items, reading.notify)
    return drop_repeated_files(gather_sets(rows, reading.notify))


def _gather_apart(rows: Dataset, reading: Reading) -> Dataset:
    """A set that is in the test file too stays two rows, or if it has no training label only the test row."""
    is_test = np.array(rows.is_test)
    train, test = (_gather(rows.take(np.flatnonzero(side)), reading) for side in (~is_test, is_test))
    if count := np.count_nonzero(~test.is_labelled):
        reading.notify(f"Test rows without a label ({count:,}) were left out.")
    if tested := set(test.names) - {None}:
        is_kept = train.is_labelled | [name not in tested for name in train.names or [None] * len(train)]
        if count := np.count_nonzero(~is_kept):
            reading.notify(f"Sets without a label that are also test sets ({count:,}) were left out.")
        train = train.take(np.flatnonzero(is_kept))
    return Dataset.concat([train, test])


def _drop_empty(rows: Dataset, reading: Reading, until: object) -> Dataset:
    """A set's label counts even if only a visit after `until` had it."""
    filled = rows.drop_blank_items()
    if rows.kind == "text" and len(blank := np.flatnonzero(rows.is_labelled & ~np.array(filled.sizes, bool))):
        reading.notify(
            f"{rows.location(blank[0])} has a label but no text; such rows ({len(blank)}) were left out."
        )
    filled = filled.drop_empty_rows().until(until)
    is_late = filled.is_labelled & ~np.array(filled.sizes, bool)
    if until is not None and is_late.sum() == filled.is_labelled.sum():
        raise GemelError(f"No labelled set has a visit until {until}; give --until a later one.")
    if is_late.any():
        reading.notify(f"Sets with no visit until {until} ({is_late.sum():,}) were left out.")
    return filled.drop_empty_rows()


def _check_complete(rows: Dataset, paths: Sequence[Path], group: str | None, split: str | None) -> None:
    if not (labelled := np.flatnonzero(rows.is_labelled).tolist()):
        raise _no_labels(paths, rows.kind)
    for row in labelled:
        if any(column[row] is None for column in rows.labels.values()):
            raise GemelError(
                f"{rows.location(row)} lacks one of the labels {listed(rows.labels)}; give it all of them or "
                "none, or fit one --label at a time."
            )
        if group and rows.groups[row] is None:
            raise GemelError(
                f"{rows.location(row)} has nothing in column {group!r}; give every labelled row a group."
            )
        if split and rows.is_test[row] is None:
            _parse_split("", rows, row)
    if split and len(sides := {rows.is_test[row] for row in labelled}) < 2:
        missing = "train" if True in sides else "test"
        raise GemelError(f"No labelled row has {missing!r} in {split!r}; mark some, or drop --split.")


def _no_labels(paths: Sequence[Path], kind: Kind) -> NoLabelsError:
    remedy = "a table with a column of paths and a label column, or one folder a class"
    if kind == "text":
        remedy = (
            "a table with a text and a label column, one folder a class, lines that open with __label__, "
            "or PAN's XML with its truth.txt"
        )
    return NoLabelsError(
        f"There are no labelled {kind}s in {', '.join(map(display_name, paths))}; give {remedy}."
    )
