"""Opening any file as a table. A format is one module here and one line in `FORMATS`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gemel.data.files import existing, is_folder
from gemel.data.formats import delimited, json_files, pan, parquet, plain, workbooks
from gemel.data.formats.input_file import Folder, InputFile
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import Table
from gemel.errors import GemelError

__all__ = [
    "FORMATS",
    "TABLE_ENDINGS",
    "Folder",
    "Format",
    "InputFile",
    "is_binary_table",
    "open_table",
    "read_table",
    "read_text",
]


class Format(NamedTuple):
    """`read` opens the files that have one of the `endings`, and the others that `recognise` accepts."""

    read: Callable[[InputFile], Table]
    endings: tuple[str, ...]
    recognise: Callable[[InputFile], bool]

    def fits(self, file: InputFile) -> bool:
        return file.ending in self.endings or self.recognise(file)


BINARY_TABLES = (
    Format(parquet.read_parquet, parquet.ENDINGS, parquet.is_parquet),
    Format(workbooks.read_workbook, workbooks.ENDINGS, workbooks.is_workbook),
)
# The first that fits is taken, and plain text if none does. Those that look at bytes come before the others,
# because looking at lines refuses a file that is no text.
FORMATS = (
    *BINARY_TABLES,
    Format(json_files.read_json, json_files.ENDINGS, json_files.is_json),
    Format(pan.read_author, (), pan.is_author),
    Format(plain.read_fasttext, (), plain.is_fasttext),
    Format(delimited.read_delimited, delimited.ENDINGS, delimited.is_delimited),
)
TABLE_ENDINGS = (*parquet.ENDINGS, *workbooks.ENDINGS, *json_files.ENDINGS, *delimited.ENDINGS)


def open_table(path: Path, reading: Reading, *, in_folder: bool, folder: Folder | None = None) -> Table:
    """Open a file by its format. With `in_folder`, plain text is one text rather than one a line."""
    file = InputFile(path, reading, in_folder=in_folder, folder=folder)
    return next((each.read for each in FORMATS if each.fits(file)), plain.read_plain)(file)


def read_table(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> Table:
    """Open one file as columns and a stream of records. Plain text has `file`, `line` and `text`."""
    file, *others = existing([path])
    if others or is_folder(file):
        raise GemelError(f"{os.fspath(path)} is not one file; name a single table.")
    return open_table(file, reading, in_folder=False)


def is_binary_table(path: Path) -> bool:
    """Whether a file is Parquet or a workbook, whatever it was renamed to."""
    file = InputFile(path, DEFAULT_READING, in_folder=False)
    return any(each.fits(file) for each in BINARY_TABLES)


def read_text(path: Path, reading: Reading = DEFAULT_READING) -> str:
    """Return a whole file as one text."""
    file = InputFile(path, reading, in_folder=True)
    return plain.whole_text(file.lines, file.name, "split it into several")
