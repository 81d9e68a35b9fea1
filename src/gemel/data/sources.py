"""The tables behind a path, each with its text columns."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from gemel.data.columns import (
    UnclearColumnError,
    is_known_name,
    is_text_name,
    matches,
    named_column,
    text_columns,
)
from gemel.data.files import NotTextError, ending_of, files_in, is_folder
from gemel.data.formats import Folder, open_table
from gemel.data.formats.pan import Truth, author_folders, is_truth, truth_in, with_truth
from gemel.data.labels import cell_label
from gemel.data.reading import Reading
from gemel.data.row_texts import Keeper, keeper
from gemel.data.table import Record, Table, joined_text, listed, peek
from gemel.errors import GemelError

NOTICES_A_FOLDER = 5  # thousands of files may all draw the same one
FILE, FOLDER = "file", "folder"  # what --set takes beside a column
SET_ID = "set_id"  # this column names sets without a flag
TELLING_RECORDS = 20
NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, slots=True)
class Entry:
    """A record with its one text or, where its cell holds a list, its several."""

    record: Record
    texts: tuple[str, ...]
    set: str | None
    """The value of the set column, or for a list with no such column, the `place`."""
    place: str


@dataclass(frozen=True)
class Source:
    path: Path
    table: Table
    text_columns: tuple[str, ...]
    notify: Callable[[str], None]
    set_column: str | None = None
    lists: bool = False
    """Its first records hold lists of texts."""
    keep: Keeper | None = None

    def __iter__(self) -> Iterator[tuple[Record, str]]:
        """Each record with its text, where lists of texts are of no use."""
        return ((record, text) for record, (text,) in self._texts(lists=False))

    def entries(self, *, named: bool = False) -> Iterator[Entry]:
        """With `named`, a text whose set column is empty is refused."""
        for record, texts in self._texts(lists=True):
            place = f"{self.table.file}:{record.line}"
            name: object = place if self._holds_list(record) else None
            if self.set_column:
                name = cell_label(record.cells.get(self.set_column), place)
                if name is None and named and any(map(str.strip, texts)):
                    raise GemelError(f"{place} has nothing in column {self.set_column!r}; name its set.")
            yield Entry(record, texts, None if name is None else str(name), place)

    def _holds_list(self, record: Record) -> bool:
        return len(self.text_columns) == 1 and isinstance(record.cells.get(self.text_columns[0]), list)

    def _texts(self, *, lists: bool) -> Iterator[tuple[Record, tuple[str, ...]]]:
        columns, keyless, first = self.text_columns, 0, 0
        for record in self.table:
            try:
                if lists and self._holds_list(record):
                    texts = _listed_texts(record.cells[columns[0]], columns[0])
                else:
                    texts = (joined_text(record.cells, columns),)
            except GemelError as error:
                raise GemelError(f"{self.table.file}, line {record.line}: {error}") from None
            if not any(texts) and record.cells.keys().isdisjoint(columns):
                keyless, first = keyless + 1, first or record.line
            yield record, self.keep(texts, record) if self.keep else texts
        if keyless:
            self.notify(
                f"{self.table.file}, line {first}: the key {listed(columns)} is missing "
                f"({keyless} such in all), so the text counts as empty."
            )


def sources(path: Path, reading: Reading) -> Iterator[Source]:
    """Opens one file at a time. Files of a folder that hold no text are passed over, and named."""
    truths = cache(partial(truth_in, reading=reading))
    if not is_folder(path):
        yield _source(path, reading, truths, None)
        return
    notices = count(1)

    def notify_first_few(message: str) -> None:
        if next(notices) <= NOTICES_A_FOLDER:
            reading.notify(message)

    quieter = replace(reading, notify=notify_first_few)
    found = False
    binary: list[Path] = []
    unclear: list[GemelError] = []
    files, beside = [file for file in files_in(path) if not is_truth(file)], []
    of_authors, folder = author_folders(files, reading), Folder(files)
    for file in files:
        if file.parent in of_authors and ending_of(file) != ".xml":
            beside.append(file.relative_to(path))
            continue
        try:
            source = _source(file, quieter, truths, folder)
        except NotTextError:
            binary.append(file.relative_to(path))
        except UnclearColumnError as error:
            unclear.append(error)
        else:
            found = True
            yield source
    if unclear and not found:
        raise unclear[0]
    if binary and not found:
        raise GemelError(f"{path} holds no text, only {listed(binary)}; unpack or convert them first.")
    if (unsaid := next(notices) - 1 - NOTICES_A_FOLDER) > 0:
        reading.notify(f"{path}: further notices about its files ({unsaid}) are not shown.")
    if binary:
        reading.notify(f"{path}: skipped what is not text: {listed(binary)}.")
    if beside:
        reading.notify(f"{path}: skipped what lies beside the authors' XML: {listed(beside)}.")
    if unclear:
        others = f" and {len(unclear) - 1} more" if len(unclear) > 1 else ""
        reading.notify(f"Skipped a table{others}: {unclear[0]}")


def _source(path: Path, reading: Reading, truths: Callable[[Path], Truth], folder: Folder | None) -> Source:
    name, in_folder = reading.set or reading.remembered.set, folder is not None
    table = open_table(path, reading, in_folder=in_folder and name != FILE, folder=folder)
    if table.author:
        table = with_truth(table, truths(path.parent))
        return Source(path, table, ("texts",), reading.notify, lists=True, keep=keeper(table, reading))
    if not table.columns:
        return Source(path, table, (), reading.notify)
    columns = ("text",) if table.plain else text_columns(table.columns, reading, table.file)
    head, records = peek(table, 0 if table.plain else TELLING_RECORDS)
    lists = any(isinstance(record.cells.get(columns[0]), list) for record in head)
    if len(table.columns) > 1 and not is_known_name(columns[0], reading):
        _refuse_numbers(head, columns[0], table)
    table = replace(table, records=records)
    found = matches(name, table.columns) or matches(SET_ID, table.columns)
    if not found and name in (FILE, FOLDER) and (reading.set or in_folder or (name == FILE and table.plain)):
        if name == FILE and not (reading.set or table.plain):
            reading.notify(f"{table.file} was read as one set; if a column names its sets, give it to --set.")
        table, found = _with_cell(table, name, table.file if name == FILE else str(path.parent)), [name]
    if reading.set and len(found) != 1:
        named_column(reading.set, table.columns, table.file, "--set")
    set_column = found[0] if found else None
    return Source(path, table, columns, reading.notify, set_column, lists, keeper(table, reading))


def _refuse_numbers(head: Sequence[Record], column: str, table: Table) -> None:
    """An export that lacks its texts may still have one column left over."""
    if head and all(NUMBER.fullmatch(str(record.cells.get(column))) for record in head):
        raise UnclearColumnError(
            f"{table.file} seems to have no texts, for {column!r} holds numbers; "
            f"export it with them, or give --text one of {listed(table.columns)}."
        )


def _with_cell(table: Table, column: str, value: str) -> Table:
    records = (Record({column: value, **record.cells}, record.line) for record in table)
    return replace(table, columns=(column, *table.columns), records=records)


def _listed_texts(values: Any, column: str) -> tuple[str, ...]:
    """A member of the list may be an object with a text, as exports of posts have them."""

    def text_of(value: object) -> object:
        keys = [key for key in value if is_text_name(key)] if isinstance(value, Mapping) else []
        return value[keys[0]] if isinstance(value, Mapping) and len(keys) == 1 else value

    return tuple(joined_text({column: text_of(value)}, [column]) for value in values)
