"""A table as a book: each row is a segment, cited by its id and anchored in the file."""

from __future__ import annotations

import json
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gemel.data.batches import table_texts
from gemel.data.columns import is_text_name, matches, plain_name, text_columns
from gemel.data.reading import Reading, Schema
from gemel.data.table import Record, Table, encodable, is_gap, joined_text
from gemel.reuse.books.book import LINE_END, Anchor, Book, Segment

ID_NAMES = ("id", "reference", "ref", "citation", "locus", "key")
PART_NAMES = ("work", "book", "chapter", "act", "scene", "verse", "line")

# What stands for one other character: in plain text and TSV, in CSV, in JSON, and in the CSV of Spark.
ESCAPES = (
    re.compile(r"\r\n?"),
    re.compile(r'\r\n?|""'),
    re.compile(r'\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:[0-9a-f]{4})|\\["\\/bfnrt]'),
    re.compile(r'\r\n?|\\["\\]'),
)
CELL_START, CELL_END = "\t,;|\"' \n", re.compile(r'[\t,;|"\n](?!:)|$')
MOST_TRIES = 20  # a short text may also be part of the cells before its own


def parse_table(table: Table, reading: Reading, original: str | None, name: str) -> Book:
    """Return a table as a book. `original` is the decoded file, if it is text: offsets then count in it."""
    schema = Schema(_choose_text_columns(table, reading))
    rows = [(record, text) for record, text in table_texts(table, schema, reading) if text.strip()]
    columns = () if table.plain else table.columns
    free = {plain_name(column): column for column in columns if column not in schema.text}
    references = _cite_rows([record.cells for record, _ in rows], free)
    segments, anchors, at = [], [], 0
    for (record, text), reference in zip(rows, references, strict=True):
        segments.append(Segment(at, at + len(text), False, reference or f"{name}, line {record.line}"))
        starts = [at, *(at + end.end() for end in LINE_END.finditer(text) if end.end() < len(text))]
        anchors += [Anchor(start, start, record.line) for start in starts]  # a cell's lines are all one row
        at += len(text) + 1
    if original:
        records = [record for record, _ in rows]
        anchors = _anchor_rows(TableFile(original), records, segments, schema.text) or anchors
    texts = "\n".join(text for _, text in rows)
    return Book(table.file, name, texts, tuple(segments), tuple(anchors), True, columns)


def _choose_text_columns(table: Table, reading: Reading) -> tuple[str, ...]:
    """A table that lacks what `--text` names is read by its evident text column, if it has one."""
    if table.plain or not table.columns:
        return ("text",)
    if not _has_named(table.columns, reading) and any(map(is_text_name, table.columns)):
        reading = replace(reading, text=())
    return text_columns(table.columns, reading, table.file)


def check_named_columns(books: Sequence[Book], reading: Reading) -> None:
    """Refuse a `--text` that fits none of the tables."""
    tables = [book for book in books if book.columns]
    if tables and not any(_has_named(book.columns, reading) for book in tables):
        text_columns(tables[0].columns, reading, tables[0].file)


def _has_named(columns: Sequence[str], reading: Reading) -> bool:
    return all(matches(name, columns) for name in reading.text)


def _cite_rows(rows: Sequence[Mapping[str, object]], free: Mapping[str, str]) -> list[str]:
    """Return references from an id column, or from book, chapter and verse, or from the only free column."""
    named = [name for name in ID_NAMES if name in free][:1]
    if named and "work" in free and len({str(row.get(free[named[0]])) for row in rows}) < len(rows):
        named = ["work", *named]  # an id that is unique stays whole, as tables of known quotations give it
    names = named or [name for name in PART_NAMES if name in free] or (list(free) if len(free) == 1 else [])
    return [_cite_row({name: row.get(free[name]) for name in names}) for row in rows]


def _cite_row(cells: Mapping[str, object]) -> str:
    parts = {name: str(cell).strip() for name, cell in cells.items() if not is_gap(cell)}
    if parts.get("chapter") and parts.get("verse"):
        parts["chapter"] += ":" + parts.pop("verse")
    return " ".join(filter(None, parts.values()))


def _anchor_rows(
    original: TableFile, records: Sequence[Record], segments: Sequence[Segment], columns: Sequence[str]
) -> list[Anchor] | None:
    """Return the anchors of all cells, or None if one is not on its line, as in a JSON array."""
    anchors = []
    stops = [*(record.line for record in records[1:]), sys.maxsize]
    for record, segment, stop in zip(records, segments, stops, strict=False):
        at = segment.start
        for cell in filter(None, (joined_text(record.cells, [column]) for column in columns)):
            if (found := original.anchors(cell, at, range(record.line, stop))) is None:
                return None
            anchors += found
            at += len(cell) + len("\n\n")
    return anchors


class TableFile:
    """The decoded file of a table, in which some characters of the cells are escaped."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(end.end() for end in LINE_END.finditer(text))]

    def anchors(self, cell: str, at: int, lines: range) -> list[Anchor] | None:
        """Return the anchors of a `cell` that starts `at` an offset of the book, in `lines` of the file."""
        start, stop = (self._start_of(line) for line in (lines.start, lines.stop))
        row = self._text[start:stop]
        for pattern in ESCAPES:
            if (found := _find_cell(cell, pattern.sub(_unescape, row))) >= 0:
                escapes = list(pattern.finditer(row))
                return [
                    Anchor(at + inside, start + offset, bisect_right(self._starts, start + offset), width)
                    for inside, offset, width in _map_offsets(escapes, found, len(cell))
                ]
        return None

    def _start_of(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self._text)


def _unescape(escape: re.Match[str]) -> str:
    if escape[0].startswith("\\"):
        return encodable(json.loads(f'"{escape[0]}"'))
    return '"' if escape[0] == '""' else "\n"


def _find_cell(cell: str, row: str) -> int:
    """Return the first offset at which `cell` is a whole cell, or failing that its first offset."""
    at = first = row.find(cell)
    for _ in range(MOST_TRIES):
        if at < 0:
            break
        if (not at or row[at - 1] in CELL_START) and CELL_END.match(row, at + len(cell)):
            return at
        at = row.find(cell, at + 1)
    return first


def _map_offsets(escapes: Sequence[re.Match[str]], found: int, length: int) -> Iterator[tuple[int, int, int]]:
    """Yield (offset in the cell, offset in the row, width) at the start, at each escape and after it."""
    steps, surplus = {0: (found, 1)}, 0
    for escape in escapes:
        inside, width = escape.start() - surplus - found, len(escape[0])
        surplus += width - 1
        if inside < 0:
            steps[0] = (found + surplus, 1)
        elif inside < length:
            steps[inside], steps[inside + 1] = (escape.start(), width), (escape.end(), 1)
    return ((inside, *step) for inside, step in steps.items() if inside < length)
