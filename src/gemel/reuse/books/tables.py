"""A table as a book: each row is a segment of its own, cited by its id."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gemel.data.columns import is_text_name, matches, plain_name, text_columns
from gemel.data.reading import Reading
from gemel.data.sources import Source
from gemel.data.table import Record, Table, is_gap, joined_text
from gemel.reuse.books.book import LINE_END, Anchor, Book, Segment
from gemel.reuse.books.placing import Original

ID_NAMES = ("id", "reference", "ref", "citation", "locus", "key")
PART_NAMES = ("work", "book", "chapter", "act", "scene", "verse", "line")


def table_book(source: Source, original: str | None, name: str) -> Book:
    """`original` is the decoded file, if it is text: then the offsets of passages count in it."""
    rows = [(record, text) for record, text in source if text.strip()]
    columns = () if source.table.plain else source.table.columns
    free = {plain_name(column): column for column in columns if column not in source.text_columns}
    references = _references([record.cells for record, _ in rows], free)
    segments, anchors, at = [], [], 0
    for (record, text), reference in zip(rows, references, strict=True):
        segments.append(Segment(at, at + len(text), False, reference or f"{name}, line {record.line}"))
        starts = [at, *(at + end.end() for end in LINE_END.finditer(text) if end.end() < len(text))]
        anchors += [Anchor(start, start, record.line) for start in starts]  # a cell's lines are all one row
        at += len(text) + 1
    if original:
        records = [record for record, _ in rows]
        anchors = _anchors_in(Original(original), records, segments, source.text_columns) or anchors
    texts = "\n".join(text for _, text in rows)
    return Book(source.table.file, name, texts, tuple(segments), tuple(anchors), True, columns)


def columns_of(table: Table, reading: Reading) -> tuple[str, ...]:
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


def _references(rows: Sequence[Mapping[str, object]], free: Mapping[str, str]) -> list[str]:
    """By the column with a usual name, or those of book, chapter and verse, or else the only other one."""
    named = [name for name in ID_NAMES if name in free][:1]
    if named and "work" in free and len({str(row.get(free[named[0]])) for row in rows}) < len(rows):
        named = ["work", *named]  # an id that is unique stays whole, as tables of known quotations give it
    names = named or [name for name in PART_NAMES if name in free] or (list(free) if len(free) == 1 else [])
    return [_cited({name: row.get(free[name]) for name in names}) for row in rows]


def _cited(cells: Mapping[str, object]) -> str:
    parts = {name: str(cell).strip() for name, cell in cells.items() if not is_gap(cell)}
    if parts.get("chapter") and parts.get("verse"):
        parts["chapter"] += ":" + parts.pop("verse")
    return " ".join(filter(None, parts.values()))


def _anchors_in(
    original: Original, records: Sequence[Record], segments: Sequence[Segment], columns: Sequence[str]
) -> list[Anchor] | None:
    """None if a text is not where its line says, as in a JSON array."""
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
