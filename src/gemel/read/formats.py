"""Opening any file as a table: by its ending where that tells the format, and by its first lines if not."""

import os
from collections.abc import Sequence
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.columns import TEXT_NAMES, is_known_name, plain_name
from gemel.read.delimited import SEPARATORS, delimited_table, sample_rows
from gemel.read.files import ending_of, existing, is_folder, name_of
from gemel.read.json_files import is_json, json_table
from gemel.read.lines import read_lines
from gemel.read.pan import author_table, is_author
from gemel.read.parquet import parquet_table
from gemel.read.plain import fasttext_table, is_fasttext, plain_table
from gemel.read.reading import DEFAULT_READING, Reading
from gemel.read.table import Table, peek
from gemel.read.workbooks import workbook_table

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_ENDINGS = (".parquet", ".pq")
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
SEPARATOR_BY_ENDING = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
SNIFFED_LINES = 20
LONGEST_HEADER = 2000  # characters; a longer first line is prose


def read_table(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> Table:
    """One file as columns and a stream of records. Plain text has the columns `file`, `line` and `text`."""
    file, *others = existing([path])
    if others or is_folder(file):
        raise GemelError(f"{os.fspath(path)} is not one file; name a single table.")
    return open_table(file, reading, in_folder=False)


def open_table(path: Path, reading: Reading, *, in_folder: bool) -> Table:
    ending, file = ending_of(path), name_of(path)
    if ending in WORKBOOK_ENDINGS:
        return workbook_table(path, reading)
    if ending in PARQUET_ENDINGS:
        return parquet_table(path)
    if ending in JSON_ENDINGS:
        return json_table(read_lines(path, reading), file, by_line=ending != ".json")
    head, lines = peek(read_lines(path, reading), SNIFFED_LINES)
    if ending == ".xml" and is_author(head):
        return author_table(lines, path)
    if is_fasttext(head) and not _is_header(head, reading):
        return fasttext_table(lines, file)
    if ending in SEPARATOR_BY_ENDING:
        return delimited_table(lines, file, reading, SEPARATOR_BY_ENDING[ending])
    if reading.document == "auto" and head:
        if head[0].startswith("{") and all(is_json(line) for line in head[:2] if line):
            return json_table(lines, file)
        if not in_folder and "".join(head[:3]).replace(" ", "").startswith('[{"'):
            return json_table(lines, file)
        if _is_header(head, reading) or (not in_folder and _asks_for_columns(head, reading)):
            return delimited_table(lines, file, reading, "\t")
    return plain_table(lines, file, reading, in_folder=in_folder)


def _is_header(head: Sequence[str], reading: Reading) -> bool:
    """Whether the first line names a text column among others, and the second has as many cells."""
    if len(head[0]) > LONGEST_HEADER:
        return False
    wanted = TEXT_NAMES.union(map(plain_name, (*reading.text, *reading.usual_text)))
    for separator in SEPARATORS:
        if separator in head[0] and any(plain_name(cell) in wanted for cell in head[0].split(separator)):
            names, *rows = sample_rows(head, separator)
            if sum(is_known_name(name, reading) for name in names) > 1:
                return True
            if rows and separator + " " not in head[0] and len(rows[0]) == len(names):
                return True
    return False


def _asks_for_columns(head: Sequence[str], reading: Reading) -> bool:
    """Whether `--text` names the only column, or numbers those of a file with tabs and no header."""
    numbered = "\t" in head[0] and any(name.isdecimal() for name in reading.text)
    return numbered or plain_name(head[0]) in map(plain_name, reading.text)
