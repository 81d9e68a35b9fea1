"""Opening any file as a table. A format is one module here and one line in `FORMATS`."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gemel.data.columns import named_columns, with_nested_columns
from gemel.data.files import existing, is_folder
from gemel.data.formats import (
    delimited,
    doccano,
    json_files,
    label_studio,
    mail,
    pan,
    parquet,
    pdf,
    plain,
    prodigy,
    word,
    workbooks,
)
from gemel.data.formats.input_file import Folder, InputFile
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import Table, peek
from gemel.errors import GemelError

__all__ = [
    "FORMATS",
    "TABLE_ENDINGS",
    "Folder",
    "Format",
    "InputFile",
    "is_binary_table",
    "is_document",
    "open_table",
    "read_table",
    "read_text",
]


class Format(NamedTuple):
    """`read` opens the files that have one of the `endings`, and the others that `recognise` accepts."""

    read: Callable[[InputFile], Table]
    endings: tuple[str, ...]
    recognise: Callable[[InputFile], bool] = lambda file: False

    def fits(self, file: InputFile) -> bool:
        return file.ending in self.endings or self.recognise(file)


BINARY_TABLES = (
    Format(parquet.read_parquet, parquet.ENDINGS, parquet.is_parquet),
    Format(workbooks.read_workbook, workbooks.ENDINGS, workbooks.is_workbook),
)
DOCUMENTS = (
    Format(pdf.read_pdf, pdf.ENDINGS, pdf.is_pdf),
    Format(word.read_word, word.ENDINGS),
    Format(mail.read_mail, mail.ENDINGS, mail.is_mail),
)
# The first that fits is taken, and plain text if none does. Those that look at bytes come before the others,
# because looking at lines refuses a file that is no text.
FORMATS = (
    *BINARY_TABLES,
    *DOCUMENTS,
    Format(json_files.read_json, json_files.ENDINGS, json_files.is_json),
    Format(pan.read_author, (), pan.is_author),
    Format(plain.read_fasttext, (), plain.is_fasttext),
    Format(delimited.read_delimited, delimited.ENDINGS, delimited.is_delimited),
)
# Labelling tools write tables in those formats. Each is known by its first row, and becomes a row an item.
LABELLING_TOOLS = {
    label_studio.has_tasks: label_studio.read_tasks,
    label_studio.has_annotation_rows: label_studio.read_annotation_rows,
    prodigy.has_answers: prodigy.read_answers,
}
TABLE_ENDINGS = (*parquet.ENDINGS, *workbooks.ENDINGS, *json_files.ENDINGS, *delimited.ENDINGS)


def open_table(path: Path, reading: Reading, *, in_folder: bool, folder: Folder | None = None) -> Table:
    """Open a file by its format. With `in_folder`, plain text is one text rather than one a line."""
    file = InputFile(path, reading, in_folder=in_folder, folder=folder)
    table = _read(file)
    if table.plain or table.author:
        return table
    head, records = peek(table := with_nested_columns(table, named_columns(reading)), 1)
    table = replace(table, records=records)
    for recognise, read in LABELLING_TOOLS.items():
        if head and recognise(head[0].cells):
            return read(table, file)
    quiet = reading.quiet()
    return doccano.merge_annotators(table, file, lambda other: _read(InputFile(other, quiet, in_folder=True)))


def _read(file: InputFile) -> Table:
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


def is_document(path: Path) -> bool:
    """Whether a file is a PDF, a Word document or mail, whose text is not the file's own bytes."""
    file = InputFile(path, DEFAULT_READING, in_folder=False)
    return any(each.fits(file) for each in DOCUMENTS)


def read_text(path: Path, reading: Reading = DEFAULT_READING) -> str:
    """Return a whole file as one text."""
    file = InputFile(path, replace(reading, document="file"), in_folder=True)
    if document := next((each for each in DOCUMENTS if each.fits(file)), None):
        return "\n\n".join(str(record.cells["text"]) for record in document.read(file))
    return plain.whole_text(file.lines, file.name, "split it into several")
