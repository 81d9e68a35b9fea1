"""Opening any file as a table: by its ending where that tells the format, and by its content if not."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gemel.data import limits
from gemel.data.decoding import text_blocks
from gemel.data.delimited import delimited_table
from gemel.data.encodings import NotTextError
from gemel.data.files import byte_blocks, ending_of, existing, is_folder, name_of
from gemel.data.json_files import is_json, json_table
from gemel.data.lines import lines_of
from gemel.data.pan import author_table, is_author
from gemel.data.parquet import parquet_table
from gemel.data.plain import fasttext_table, is_fasttext, plain_table
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.sniffing import asks_for_columns, has_header
from gemel.data.table import Table, peek
from gemel.data.workbooks import workbook_table
from gemel.errors import GemelError

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_ENDINGS = (".parquet", ".pq")
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
SEPARATOR_BY_ENDING = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
PARQUET_SIGN = b"PAR1\x15"
WORKBOOK_SIGN = re.compile(rb"PK\x03\x04.*?(?:xl/work(?:book|sheets)|opendocument\.spreadsheet)", re.DOTALL)
OFFICE_SIGNS = (b"PK", b"\xd0\xcf\x11\xe0")
WEB_PAGE = re.compile(r"\s*+<(?:!doctype html|html|\?xml|table)\b", re.IGNORECASE)
JSON_ARRAY = re.compile(r'\s*+\[\s*+{\s*+"')
SNIFFED_LINES = 20


def read_table(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> Table:
    """One file as columns and a stream of records. Plain text has the columns `file`, `line` and `text`."""
    file, *others = existing([path])
    if others or is_folder(file):
        raise GemelError(f"{os.fspath(path)} is not one file; name a single table.")
    return open_table(file, reading, in_folder=False)


def open_table(path: Path, reading: Reading, *, in_folder: bool) -> Table:
    ending, file = ending_of(path), name_of(path)
    head, blocks = peek(byte_blocks(path), 1)
    start = b"".join(head)
    if ending == ".xls" and not start.startswith(OFFICE_SIGNS):  # web shops call their TSV files so
        ending = ".tsv"
    if is_binary_table(ending, start):
        is_parquet = ending in PARQUET_ENDINGS or start.startswith(PARQUET_SIGN)
        return parquet_table(path, blocks) if is_parquet else workbook_table(blocks, file, reading)
    longest = limits.LARGEST_WHOLE if ending == ".json" else None
    lines = lines_of(text_blocks(blocks, file, reading), file, longest)
    if ending in JSON_ENDINGS:
        return json_table(lines, file, by_line=ending != ".json")
    return _text_table(lines, path, ending, reading, in_folder=in_folder)


def is_binary_table(ending: str, start: bytes) -> bool:
    """Whether a file is Parquet or a workbook, whatever it was renamed to."""
    if ending in ("", *SEPARATOR_BY_ENDING) and WORKBOOK_SIGN.match(start):  # other documents embed workbooks
        return True
    return ending in (*WORKBOOK_ENDINGS, *PARQUET_ENDINGS) or start.startswith(PARQUET_SIGN)


def _text_table(lines: Iterator[str], path: Path, ending: str, reading: Reading, *, in_folder: bool) -> Table:
    file = name_of(path)
    head, lines = peek(lines, SNIFFED_LINES, len)
    filled = [line for line in head if line and not line.isspace()]
    if ending == ".xml" and is_author(head):
        return author_table(lines, path)
    if is_fasttext(filled) and not has_header(filled, reading):
        return fasttext_table(lines, file)
    if ending in SEPARATOR_BY_ENDING:
        if filled and not reading.text and WEB_PAGE.match(filled[0]):
            raise NotTextError(f"{file} holds HTML or XML; open it in a spreadsheet, and save it as CSV.")
        return delimited_table(lines, file, reading, SEPARATOR_BY_ENDING[ending])
    if reading.document == "auto" and filled:
        if filled[0].startswith("{") and all(map(is_json, filled[:2])):
            return json_table(lines, file)
        if not in_folder and JSON_ARRAY.match("".join(line[:100] for line in filled[:3])):
            return json_table(lines, file)
        if has_header(filled, reading) or (not in_folder and asks_for_columns(filled[0], reading)):
            return delimited_table(lines, file, reading, "\t")
    return plain_table(lines, file, reading, in_folder=in_folder)
