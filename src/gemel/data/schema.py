"""Finding the tables behind a path, and which of their columns hold the items, sets, visits and labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count
from pathlib import Path

from gemel.data.columns import (
    UnclearColumnError,
    has_label_name,
    is_known_name,
    label_column,
    matches,
    named_column,
    subject_column,
    text_columns,
)
from gemel.data.dataset import Cells
from gemel.data.files import NotTextError, files_in, format_ending, is_folder
from gemel.data.folders import classes_and_splits, is_note, natural_key
from gemel.data.formats import TABLE_ENDINGS, Folder, open_table
from gemel.data.formats.pan import Truth, author_folders, is_truth, truth_in, with_truth
from gemel.data.kinds import SAMPLE_ROWS, media_table_in, open_media_table, path_column
from gemel.data.media.decoding import file_kind
from gemel.data.media.items import Kind
from gemel.data.reading import Reading, Schema
from gemel.data.table import Record, Table, listed, peek
from gemel.errors import GemelError

FILE, FOLDER = "file", "folder"  # what --set takes beside a column
SET_ID = "set_id"  # this column names sets without a flag
FOLDER_LABEL, FOLDER_SPLIT = "label", "split"  # the columns that the names of folders fill
AUTHOR_COLUMNS = ("id", "lang", "texts", "split")  # of PAN's layout; the others are its labels
NOTICES_A_FOLDER = 5  # thousands of files may all draw the same one
NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")


def open_tables(path: Path, reading: Reading, kind: Kind = "text") -> Iterator[tuple[Table, Schema]]:
    """Each table in a file or folder, opened when it is asked for, with its schema but for the labels.

    A plain text file is a table, and so is a file of an image or sound.
    """
    if kind != "text":
        yield from _media_tables(path, reading)
    elif is_folder(path):
        yield from _text_tables(path, reading)
    else:
        yield _text_table(path, reading, partial(truth_in, reading=reading), None)


def find_schema(
    columns: Sequence[str], head: Sequence[Cells], file: str, base: Path, reading: Reading, kind: Kind
) -> Schema:
    """The item, set and visit columns of a table that starts with the rows `head` and lies in `base`."""
    if kind == "text":
        items = text_columns(columns, reading, file)
        if len(columns) > 1 and not is_known_name(items[0], reading):
            _refuse_numbers(head, items[0], columns, file)
        if not reading.text and not (reading.remembered.text and matches(reading.remembered.text[0], items)):
            items = (*subject_column(items[0], columns, head, reading), *items)
    elif path := path_column(head, base, reading, file) or next(iter(matches("path", columns)), None):
        items = (path,)
    else:
        raise GemelError(f"{file}: none of {listed(columns)} names files; choose a column with --path.")
    return _with_sets(Schema(items), columns, file, reading, by_place=bool(reading.set) or kind != "text")


def with_labels(
    table: Table, schema: Schema, reading: Reading, exclude: Sequence[str] = ()
) -> tuple[Table, Schema]:
    """Find the label columns, of which there may be none, or add the class's folder as one.

    `exclude` names columns that serve another purpose.
    """
    remembered = [matches(name, table.columns) for name in reading.remembered.labels]
    others = (*schema.text, schema.set, schema.visit, *reading.meta, *exclude)
    taken = [column for name in others for column in matches(name, table.columns)]
    labels: Sequence[str]
    if table.plain:
        labels = matches("label", table.columns)  # of fastText's lines
    elif table.author and set(table.columns) <= set(AUTHOR_COLUMNS):
        labels = ()
    elif reading.labels:
        labels = [named_column(name, table.columns, table.file, "--label") for name in reading.labels]
    elif remembered and all(remembered):
        labels = [found[0] for found in remembered]
    elif table.author:
        labels = [column for column in table.columns if column not in AUTHOR_COLUMNS]
    elif table.folder and not any(has_label_name(name) for name in table.columns if name not in taken):
        labels = ()
    else:
        if not any(has_label_name(name) for name in table.columns if name not in taken):
            # A label that was also given to --meta is found, so that the error can say what is wrong.
            taken = [name for name in taken if not any(matches(each, [name]) for each in reading.meta)]
        labels = [label_column(table.columns, table.file, taken)]
    if both := [column for column in labels if column in schema.text]:
        raise GemelError(f"{table.file}: {both[0]!r} is both text and label; change --text or --label.")
    if not labels and table.folder and not table.author:
        table, labels = _with_cell(table, FOLDER_LABEL, table.folder), [FOLDER_LABEL]
    return table, replace(schema, labels=tuple(dict.fromkeys(labels)))


def _with_sets(
    schema: Schema, columns: Sequence[str], file: str, reading: Reading, *, by_place: bool
) -> Schema:
    """Add the set and visit columns. With `by_place`, files or folders may stand in for a set column."""
    wanted = reading.set or reading.remembered.set
    found = matches(wanted, columns)
    if not found and wanted in (FILE, FOLDER) and by_place and not matches(SET_ID, columns):
        found = [wanted]
    found = found or matches(SET_ID, columns)
    if reading.set and len(found) != 1:
        named_column(reading.set, columns, file, "--set")
    visit = reading.visit and named_column(reading.visit, columns, file, "--visit")
    return replace(schema, set=next(iter(found), None), visit=visit)


def _text_tables(folder: Path, reading: Reading) -> Iterator[tuple[Table, Schema]]:
    """Yield the tables of a folder. Files that hold no text are skipped, and named."""
    notices = count(1)

    def notify_first_few(message: str) -> None:
        if next(notices) <= NOTICES_A_FOLDER:
            reading.notify(message)

    quieter, truths = replace(reading, notify=notify_first_few), cache(partial(truth_in, reading=reading))
    files = [file for file in files_in(folder) if not is_truth(file)]
    of_authors, together, found = author_folders(files, reading), Folder(files), False
    beside: list[Path] = []
    binary: list[Path] = []
    unclear: list[GemelError] = []
    for file, (label, split) in zip(files, _classes_and_splits(files, folder, reading), strict=True):
        if file.parent in of_authors and format_ending(file) != ".xml":
            beside.append(file.relative_to(folder))
            continue
        try:
            table, schema = _text_table(file, quieter, truths, together)
        except NotTextError as error:
            if format_ending(file) in (".pdf", ".docx", ".zip"):  # the user expects these to be read
                quieter.notify(str(error))
            binary.append(file.relative_to(folder))
        except UnclearColumnError as error:
            unclear.append(error)
        else:
            found = True
            yield _in_folders(table, label, split), schema
    if unclear and not found:
        raise unclear[0]
    if binary and not found:
        raise GemelError(f"{folder} holds no text, only {listed(binary)}; unpack or convert them first.")
    if (unsaid := next(notices) - 1 - NOTICES_A_FOLDER) > 0:
        reading.notify(f"{folder}: further notices about its files ({unsaid}) are not shown.")
    if binary:
        reading.notify(f"{folder}: skipped what is not text: {listed(binary)}.")
    if beside:
        reading.notify(f"{folder}: skipped what lies beside the authors' XML: {listed(beside)}.")
    if unclear:
        others = f" and {len(unclear) - 1} more" if len(unclear) > 1 else ""
        reading.notify(f"Skipped a table{others}: {unclear[0]}")


def _text_table(
    path: Path, reading: Reading, truths: Callable[[Path], Truth], folder: Folder | None
) -> tuple[Table, Schema]:
    wanted, in_folder = reading.set or reading.remembered.set, folder is not None
    # Where a file is a set, its items are its lines.
    table = open_table(path, reading, in_folder=in_folder and wanted != FILE, folder=folder)
    if table.author:
        return with_truth(table, truths(path.parent)), Schema(("texts",))
    if not table.columns:
        return table, Schema()
    if table.plain:
        schema = Schema(("text",))
    else:
        head, records = peek(table, SAMPLE_ROWS)
        table, cells = replace(table, records=records), [record.cells for record in head]
        schema = find_schema(table.columns, cells, table.file, path.parent, reading, "text")
    by_place = bool(reading.set) or in_folder or (wanted == FILE and table.plain)
    schema = _with_sets(schema, table.columns, table.file, reading, by_place=by_place)
    if schema.set and schema.set not in table.columns:
        if schema.set == FILE and not reading.set:
            reading.notify(f"{table.file} was read as one set; if a column names its sets, give it to --set.")
        table = _with_cell(table, schema.set, table.file if schema.set == FILE else str(path.parent))
    return table, schema


def _media_tables(path: Path, reading: Reading) -> Iterator[tuple[Table, Schema]]:
    if is_folder(path):
        path = media_table_in(path, reading) or path
    if not is_folder(path) and format_ending(path) in TABLE_ENDINGS:
        table = open_media_table(path, reading)
        head, records = peek(table, SAMPLE_ROWS)
        if cells := [record.cells for record in head]:
            schema = find_schema(table.columns, cells, table.file, path.parent, reading, "image")
            yield replace(table, records=records), schema
        return
    if reading.visit:
        raise GemelError(
            f"{path} is no table with a column {reading.visit!r}; list the files and visits in one."
        )
    if reading.set not in (None, FILE, FOLDER):
        raise GemelError(f"{path} is no table with a column {reading.set!r}; use --set folder or --set file.")
    files = [path]
    if is_folder(path):
        is_media = {file: file_kind(file) != "text" for file in sorted(files_in(path), key=natural_key)}
        files = [file for file in is_media if is_media[file]]
        if others := [file.relative_to(path) for file in is_media if not (is_media[file] or is_note(file))]:
            reading.notify(f"{path}: skipped what is no image or sound: {listed(others)}.")
    schema = _with_sets(Schema(("path",)), (), str(path), reading, by_place=True)
    for file, (label, split) in zip(files, _classes_and_splits(files, path, reading), strict=True):
        table = Table(str(file), ("path",), iter([Record({"path": str(file)}, 1)]), plain=True)
        if schema.set:
            table = _with_cell(table, "set", (file if schema.set == FILE else file.parent).as_posix())
        yield _in_folders(table, label, split), schema


def _classes_and_splits(
    files: Sequence[Path], root: Path, reading: Reading
) -> list[tuple[str | None, str | None]]:
    return classes_and_splits(files, root, set_folders=(reading.set or reading.remembered.set) == FOLDER)


def _in_folders(table: Table, label: str | None, split: str | None) -> Table:
    if split and table.columns and not matches(FOLDER_SPLIT, table.columns):
        table = replace(_with_cell(table, FOLDER_SPLIT, split), split=split)
    return replace(table, folder=label) if label else table


def _with_cell(table: Table, column: str, value: str) -> Table:
    records = (Record({column: value, **record.cells}, record.line) for record in table)
    return replace(table, columns=(column, *table.columns), records=records)


def _refuse_numbers(head: Sequence[Cells], column: str, columns: Sequence[str], file: str) -> None:
    """Refuse a text column of numbers: an export that lacks its texts may have one column left over."""
    if head and all(NUMBER.fullmatch(str(cells.get(column))) for cells in head):
        raise UnclearColumnError(
            f"{file} seems to have no texts, for {column!r} holds numbers; "
            f"export it with them, or give --text one of {listed(columns)}."
        )
