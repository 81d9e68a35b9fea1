"""Labels that are there before the work starts: in the pile's files, and of sets that have grown."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from gemel.data import Dataset, Reading, load_dataset
from gemel.data.classes import as_classes
from gemel.data.columns import has_label_name, label_column, matches, plain_name
from gemel.data.files import is_folder
from gemel.data.labels import Tags, cell_label, each_label, spelling_key
from gemel.data.load import read_drawn
from gemel.data.table import listed
from gemel.data.tags import list_tags
from gemel.errors import GemelError, warn
from gemel.labelling.answers import CLASS, NONE, TAGS, Answers
from gemel.labelling.pile import Pile, hash_items, hash_rows
from gemel.labelling.store import Store
from gemel.storage.disk import hash_json

LABEL, FOLDER = "label", "folder"
COLUMN = "column"  # in the log: its name, and whether its cells hold tags
EMPTIED = "emptied:"  # in the log, before the key of a row whose label went when its cell was emptied


def choose_column(pile: Pile, reading: Reading, answers: Answers, folder: Path) -> Reading:
    """Return `reading` with the column that holds labels or is to hold them. A folder keeps to its own."""
    columns, schema, saved = pile.table.columns, pile.table.schema, answers.values.get(COLUMN)
    if len(reading.labels) > 1:
        raise GemelError("One column is labelled at a time; give --label once, and each its own folder.")
    if reading.labels:
        name = next(iter(matches(reading.labels[0], columns)), reading.labels[0])
        if saved and answers.classes and not matches(name, [saved["name"]]):
            raise GemelError(
                f"{folder} holds labels for the column {saved['name']!r}; name another folder for {name!r}."
            )
        return replace(reading, label=name, tags=reading.tags and name)
    if saved:
        return replace(reading, label=saved["name"], tags=saved["name"] if saved["tags"] else None)
    free = [column for column in columns if column not in (*schema.text, schema.set)]
    has_labels = any(has_label_name(column) or plain_name(column) == TAGS for column in free)
    return replace(reading, label=label_column(free, pile.name, ()) if has_labels else LABEL)


def read_labels(paths: Sequence[Path], pile: Pile, reading: Reading) -> Dataset | None:
    """Return the files' labelled rows, if any. Subfolders are classes only if the column is `folder`."""
    (column,) = reading.labels
    if column == FOLDER and column not in pile.table.columns and any(map(is_folder, paths)):
        data = load_dataset(paths, reading=reading)
        return data.take(np.flatnonzero(data.is_labelled))
    if not any(column in cells for cells in pile.table.cells):
        return None
    table = pile.table.drop_blank_items()
    cells = [
        list_tags(cell, place) if isinstance(cell := each.get(column), list) else cell_label(cell, place)
        for each, place in zip(table.cells, table.locations, strict=True)
    ]
    if all(cell is None for cell in cells):
        return None
    items = replace(
        Dataset.from_items(table.items, table.kind), locations=table.locations, labels={column: cells}
    )
    (labels,) = as_classes(items, reading).values()
    rows = [
        _join_labels({labels[at] for at in table.positions(row)} - {None}, table, row)
        for row in range(len(table))
    ]
    data = replace(table, labels={column: rows}).take(
        row for row, label in enumerate(rows) if label is not None
    )
    return replace(data, drawn=read_drawn(data))


def _join_labels(labels: set[Any], table: Dataset, row: int) -> Any:
    """Return the label of a row from those of its items."""
    if labels and all(isinstance(each, Tags) for each in labels):
        return Tags(each_label(labels))
    if len(labels) > 1:
        raise GemelError(
            f"{table.location(row)} has the labels {listed(sorted(labels))}; give a set only one."
        )
    return next(iter(labels), None)


def take_over(store: Store, pile: Pile, labelled: Dataset | None, reading: Reading) -> None:
    answers, column = store.read(), {"name": reading.labels[0], "tags": bool(reading.tags)}
    if column != answers.values.get(COLUMN):
        if labelled is None and column["name"] not in (LABEL, *pile.table.columns):
            warn(
                f"{pile.name} has no column {column['name']!r}, so it is a new one and starts with no labels."
            )
        store.record({COLUMN: column} | ({TAGS: True} if reading.tags else {}))
    store.record(_follow_sets(pile, store.members, answers))
    store.record(_follow_file(labelled, store.read()) if labelled else {})
    store.record(_follow_empty_cells(labelled, store.read(), reading.labels[0]))


def describe_start(pile: Pile, answers: Answers, column: str | None) -> str:
    """Say what was read, and from which `column` any labels. Warn of those whose rows are gone."""
    noun = "sets" if pile.data.is_sets else f"{pile.data.kind}s"
    is_gone = (
        isinstance(value, dict) and value.get("classes") is not None
        for key, value in answers.values.items()
        if key not in pile.rows
    )
    if gone := sum(is_gone):
        warn(
            f"Labelled {noun} that are not in {pile.name} ({gone:,}) are left out, and their labels kept; "
            "to use them, give the files and the flags that you labelled them with."
        )
    if orphans := sum(
        row not in answers.drawn and bool(each.get("file")) for row, each in answers.given.items()
    ):
        warn(
            f"The file gives {noun} ({orphans:,}) a class that was deleted here, so they count as unlabelled."
        )
    source = f", some from the column {column!r}" if column else ""
    return f"Read {len(pile.data):,} different {noun}. Labelled so far: {len(answers.labels):,}{source}."


def _follow_file(labelled: Dataset, answers: Answers) -> dict[str, Any]:
    """Return the values that add these labels. They follow the file until the person changes them here."""
    values: dict[str, Any] = {TAGS: True} if labelled.has_tags and TAGS not in answers.values else {}
    ids = {spelling_key(name): id_ for id_, name in reversed(answers.names.items())}

    def find_id(name: Any) -> str:
        """A class keeps the ID of its first name, and so stays renamed or deleted."""
        if (spelling := spelling_key(name)) not in ids:
            ids[spelling] = hash_json(spelling)[:8]
            if CLASS + ids[spelling] not in answers.values:
                values[CLASS + ids[spelling]] = str(name)
        return ids[spelling]

    for key, (label, drawn) in _vote(labelled).items():
        said, old = repr(label) if isinstance(label, Tags) else str(label), answers.values.get(key)
        was_emptied = answers.values.get(EMPTIED + key)
        is_open = old.get("file") not in (None, said) if old else was_emptied or key not in answers.values
        if key in answers.pile.rows and is_open:
            classes = [find_id(name) for name in each_label([label]) if spelling_key(name) != NONE]
            values[key] = {"classes": classes, "drawn": drawn, "file": said}
            values |= {EMPTIED + key: None} if was_emptied else {}
    return values


def _follow_empty_cells(labelled: Dataset | None, answers: Answers, column: str) -> dict[str, Any]:
    """Return the values that remove the labels which came from cells that are empty now."""
    pile, filled = answers.pile, set(hash_rows(labelled) if labelled else ())
    rows = np.repeat(pile.table_rows, pile.table.sizes).tolist()
    has_cell = {row for row, cells in zip(rows, pile.table.cells, strict=False) if column in cells}
    from_file = (
        pile.keys[row] for row, value in answers.given.items() if value.get("file") and row in has_cell
    )
    if emptied := [key for key in from_file if key not in filled]:
        warn(
            f"Rows of {pile.name} whose cell in {column!r} is empty now ({len(emptied):,}) have lost their "
            "labels; to get those back, give a file that has them."
        )
    return dict.fromkeys(emptied) | {EMPTIED + key: True for key in emptied}


def _vote(labelled: Dataset) -> dict[str, tuple[Any, str | None]]:
    """Return by key the label that most of a row's copies have, and how the first of them was drawn."""
    (labels,), copies = labelled.labels.values(), defaultdict[str, list[int]](list)
    for row, key in enumerate(hash_rows(labelled)):
        copies[key].append(row)
    if disputed := [rows for rows in copies.values() if len({labels[row] for row in rows}) > 1]:
        warn(
            f"{labelled.location(disputed[0][0])} has copies with another label; such rows "
            f"({len(disputed):,}) get the commonest one."
        )
    drawn = labelled.drawn or [None] * len(labelled)
    return {key: (mode(labels[row] for row in rows), drawn[rows[0]]) for key, rows in copies.items()}


def _follow_sets(pile: Pile, members: Mapping[str, Sequence[str]], answers: Answers) -> dict[str, Any]:
    """Return the values that move the label of each set that is gone to the one with most of its items."""
    lost = {key: items for key, items in members.items() if key not in pile.rows and answers.values[key]}
    if not lost:
        return {}
    owners: dict[str, set[int]] = {item: set() for items in lost.values() for item in items}
    rows = np.repeat(np.arange(len(pile.data)), pile.data.sizes).tolist()
    for item, row in zip(hash_items(pile.data.items), rows, strict=True):
        if item in owners:
            owners[item].add(row)
    values: dict[str, Any] = {}
    for key, items in lost.items():
        votes = Counter(row for item in items for row in owners[item])
        heirs = [pile.keys[row] for row, count in votes.items() if 2 * count > len(items)]
        if len(heirs) == 1 and not answers.values.get(heirs[0]):
            values |= {heirs[0]: answers.values[key], key: None}
    return values
