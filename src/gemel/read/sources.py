"""The tables behind a path, each with its text columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.columns import UnclearColumnError, text_columns
from gemel.read.encodings import NotTextError
from gemel.read.files import files_in, is_folder
from gemel.read.formats import open_table
from gemel.read.reading import Reading
from gemel.read.table import Record, Table, joined_text, listed

NOTICES_A_FOLDER = 5  # thousands of files may all draw the same one


@dataclass(frozen=True)
class Source:
    path: Path
    table: Table
    text_columns: tuple[str, ...]
    notify: Callable[[str], None]

    def __iter__(self) -> Iterator[tuple[Record, str]]:
        """Each record with its text."""
        columns, keyless, first = self.text_columns, 0, 0
        for record in self.table:
            try:
                text = joined_text(record.cells, columns)
            except GemelError as error:
                raise GemelError(f"{self.table.file}, line {record.line}: {error}") from None
            if not text and record.cells.keys().isdisjoint(columns):
                keyless, first = keyless + 1, first or record.line
            yield record, text
        if keyless:
            self.notify(
                f"{self.table.file}, line {first}: the key {listed(columns)} is missing "
                f"({keyless} such in all), so the text counts as empty."
            )


def sources(path: Path, reading: Reading) -> Iterator[Source]:
    """Opens one file at a time. Files of a folder that hold no text are passed over, and named."""
    if not is_folder(path):
        yield _source(path, reading, in_folder=False)
        return
    notices = count(1)

    def notify_first_few(message: str) -> None:
        if next(notices) <= NOTICES_A_FOLDER:
            reading.notify(message)

    quieter = replace(reading, notify=notify_first_few)
    found = False
    binary: list[Path] = []
    unclear: list[GemelError] = []
    for file in files_in(path):
        try:
            source = _source(file, quieter, in_folder=True)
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
    if unclear:
        others = f" and {len(unclear) - 1} more" if len(unclear) > 1 else ""
        reading.notify(f"Skipped a table{others}: {unclear[0]}")


def _source(path: Path, reading: Reading, *, in_folder: bool) -> Source:
    table = open_table(path, reading, in_folder=in_folder)
    columns: tuple[str, ...] = ()
    if table.columns:
        columns = ("text",) if table.plain else text_columns(table.columns, reading, table.file)
    return Source(path, table, columns, reading.notify)
