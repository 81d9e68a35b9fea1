"""`suggest`: a round of rows to label, as a table that `fit` reads once it is filled in."""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gemel.api import load
from gemel.classify import Classifier, Suggestion
from gemel.data import Dataset, Reading, Schema, read_batches
from gemel.data.columns import matches
from gemel.data.dataset import DRAWN, RANDOM
from gemel.data.files import STANDARD_INPUT, Location, Locations, as_paths
from gemel.data.labels import Label
from gemel.data.reading import DEFAULT_READING
from gemel.data.schema import SET_ID
from gemel.errors import GemelError
from gemel.model import Model, as_model
from gemel.storage.atomic import lock_output
from gemel.storage.tables import write_table
from gemel.workflows.predict import DECIMALS, answer_columns, read_rows, rename_clashes
from gemel.workflows.rounds import find_rounds, list_labels, select_labelled


@dataclass(frozen=True)
class Round:
    """The suggested rows, the best first, under empty label columns. A set has a row for each item."""

    columns: tuple[str, ...]
    rows: list[dict[str, object]]
    size: int
    """The number of rows or sets, which is less than was asked for if the rest are near-duplicates."""
    kind: str
    is_sets: bool
    passed_over: int
    """The number that have a label, or were in an earlier round."""
    schema: Schema
    """The columns by which to read the table again."""
    partly_labelled: tuple[Path, ...]
    """The inputs that hold labels already, and so belong among the labelled files of the next fit."""
    earlier: tuple[Path, ...]
    """The earlier rounds, given or found, that belong there too."""
    found: tuple[Path, ...]
    """The earlier rounds that were found, with or without labels."""


def suggest(
    classifier: Classifier | Model | Location,
    data: Locations,
    n: int = 20,
    *,
    like: Label | None = None,
    earlier: Locations = (),
    out: Location | None = None,
    reading: Reading = DEFAULT_READING,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> Round:
    """Choose the `n` rows of the files that are most worth labelling, and write them to `out` if it is given.

    A fitted classifier chooses rows that it is unsure about, and a model typical ones. Every third row is
    drawn at random instead, as the column `drawn` records. With `like`, all are the likeliest of that class.
    Rows with a label are passed over, and so are those of earlier rounds. These are looked for beside `out`,
    or without one beside the data; `earlier` names any that lie elsewhere.
    """
    opened = classifier if isinstance(classifier, Classifier | Model) else load(classifier)
    chooser = (
        copy.copy(opened) if isinstance(opened, Classifier) else Classifier(getattr(opened, "model", opened))
    )
    paths, fitted = as_paths(data), hasattr(chooser, "labels_")

    def read(files: Locations, reading: Reading = reading) -> Dataset:
        batches = (
            read_rows(chooser, files, reading)
            if fitted
            else read_batches(files, reading, as_model(chooser.model).kind)
        )
        return Dataset.concat(list(batches))

    with lock_output(Path(out), force=force) if out else nullcontext():
        rows = read(paths)
        labels = [(matches(name, rows.columns) or [name])[0] for name in _label_names(chooser, reading)]
        rows = rows.drop_blank_items().until(chooser.until).drop_empty_rows()
        labelled = rows.take(row for row in range(len(rows)) if list_labels(rows, row, labels))
        given, written = as_paths(earlier), [Path(out)] if out else []
        rounds = find_rounds(
            [*written, *paths][0].parent,
            rows,
            chooser,
            labels,
            lambda path: read(path, reading.quiet()),
            known=[*paths, *given, *written],
        )
        new = _new_rows(rows, [labelled, *map(read, given), *rounds.values()], labels[0])
        found = chooser.set_params(seed=seed, threads=threads).suggest(new, n, like=like)
        shown = input_columns(rows, labels, chooser.reading(reading).meta if fitted else ())
        added = [*(answer_columns(chooser, ("prediction", "confidence")) if fitted else ()), DRAWN]
        columns = (*labels, *rename_clashes(shown, added), *added)
        table = [
            [*[None] * len(labels), *map(cells.get, shown), *_guesses(each), each.drawn]
            for each in found
            for cells in item_cells(new, each.row, Path(out).parent if out else Path())
        ]
        if out:
            write_table(Path(out), columns, table)
    return Round(
        columns,
        [dict(zip(columns, row, strict=True)) for row in table],
        len(found),
        rows.kind,
        rows.is_sets,
        len(rows) - len(new),
        Schema(
            rows.schema.text,
            tuple(labels),
            rows.schema.set,
            rows.schema.visit,
            bool(reading.tags) or (fitted and chooser.has_tags_),
        ),
        _paths_that_hold(labelled, paths),
        (*sorted(select_labelled(rounds, labels)), *given),
        tuple(sorted(rounds)),
    )


def _label_names(classifier: Classifier, reading: Reading) -> Sequence[str]:
    if reading.labels or not hasattr(classifier, "labels_"):
        return reading.labels or ["label"]
    return classifier.columns_.labels or (
        list(classifier.labels_) if len(classifier.labels_) > 1 else ["label"]
    )


def _new_rows(rows: Dataset, done: Sequence[Dataset], label: str) -> Dataset:
    """Those with neither the items nor the name of a row that is `done`."""
    keys = {key for each in done for key in each.drop_blank_items().keys}
    names = {name for each in done for name in each.names} - {None}
    is_new = [key not in keys and _set_name(rows, row) not in names for row, key in enumerate(rows.keys)]
    if not any(is_new):
        raise GemelError(f"There is no new row with an empty {label!r}; give data that is not labelled yet.")
    return rows.take(np.flatnonzero(is_new))


def _set_name(rows: Dataset, row: int) -> str:
    return (rows.names[row] if rows.names else None) or rows.locations[rows.offsets[row]]


def input_columns(rows: Dataset, labels: Sequence[str], meta: Sequence[str]) -> list[str]:
    """A set of texts is named in a column, by which `fit` gathers its rows again."""
    columns = list(dict.fromkeys(name for cells in rows.cells for name in cells))
    if rows.kind == "text" and rows.is_sets:
        varying = [column for name in (rows.schema.visit, *meta) for column in matches(name, columns)]
        columns = [*[SET_ID] * (not rows.schema.set), *rows.columns, *varying, *rows.schema.text]
    elif rows.kind == "text":
        columns = list(rows.columns)
    return [column for column in dict.fromkeys(columns) if column not in labels]


def item_cells(rows: Dataset, row: int, folder: Path) -> Iterator[dict[str, object]]:
    """The table's lines for one row. Files are named as a table in `folder` must name them."""
    if rows.kind != "text":
        column = rows.schema.text[0]
        for at in {rows.locations[at]: at for at in rows.positions(row)}.values():
            cells, table = dict(rows.cells[at]), Path(rows.items[at].origin.rpartition(":")[0])
            if (
                isinstance(name := cells.get(column), str)
                and table.parent != folder
                and not Path(name).is_absolute()
            ):
                cells[column] = os.path.relpath(table.parent / name.strip(), folder)
            yield cells
    elif not rows.is_sets:
        yield dict(rows.cells[row])
    else:
        shared = {SET_ID: _set_name(rows, row), **dict(zip(rows.columns, rows.row_cells(row), strict=True))}
        for at in rows.positions(row):
            texts = dict.fromkeys(rows.schema.text) | {rows.schema.text[0]: rows.items[at]}
            yield {**rows.cells[at], **shared, **texts}


def _guesses(suggestion: Suggestion) -> list[object]:
    """A row drawn at random shows no guess, which would sway the label that the guess is scored by."""
    if suggestion.confidence is None:
        return []
    guess = suggestion.prediction, suggestion.confidence
    pairs = zip(*guess, strict=True) if isinstance(suggestion.confidence, tuple) else [guess]
    cells = [cell for name, confidence in pairs for cell in (name, round(confidence, DECIMALS))]
    return [None] * len(cells) if suggestion.drawn == RANDOM else cells


def _paths_that_hold(rows: Dataset, paths: Sequence[Path]) -> tuple[Path, ...]:
    files = {Path(location.rpartition(":")[0]) for location in rows.locations}
    return tuple(
        path for path in paths if path != STANDARD_INPUT and any(f.is_relative_to(path) for f in files)
    )
