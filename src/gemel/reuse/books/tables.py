"""A table as a book: each row is a segment of its own, cited by its id."""

import re
from collections.abc import Sequence

from gemel.read.columns import plain_name, text_columns
from gemel.read.reading import Reading
from gemel.read.sources import Source
from gemel.read.table import Table, is_gap
from gemel.reuse.books.book import LINE_END, Anchor, Book, Segment

ID_NAMES = ("id", "reference", "ref", "citation", "locus", "key")
CELL_END = re.compile(r' *(?:[\t,;|"\\\r\n]|$)')
PART_NAMES = ("work", "book", "chapter", "act", "scene", "verse", "line")


def table_book(source: Source, original: str | None, name: str) -> Book:
    """`original` is the decoded file, if it is text: then the offsets of passages count in it."""
    ids = () if source.table.plain else _id_columns(source.table.columns, source.text_columns)
    texts, segments, anchors, at = [], [], [], 0
    for record, text in source:
        if text.strip():
            cells = (record.cells.get(column) for column in ids)
            reference = " ".join(str(cell).strip() for cell in cells if not is_gap(cell)).strip()
            segments.append(Segment(at, at + len(text), False, reference or f"{name}, line {record.line}"))
            anchors.append(Anchor(at, at, record.line))
            texts.append(text)
            at += len(text) + 1
    exact = _anchors_in(original, texts, anchors) if original else None
    return Book(source.table.file, name, "\n".join(texts), tuple(segments), tuple(exact or anchors), True)


def columns_of(table: Table, reading: Reading) -> tuple[str, ...]:
    if table.plain or not table.columns:
        return ("text",)
    return text_columns(table.columns, reading, table.file)


def _id_columns(columns: Sequence[str], taken: Sequence[str]) -> Sequence[str]:
    """The column with a usual name, or those of book, chapter and verse, or else the only other one."""
    free = {plain_name(column): column for column in columns if column not in taken}
    named = [free[name] for name in ID_NAMES if name in free][:1]
    parts = [free[name] for name in PART_NAMES if name in free]
    return named or parts or (list(free.values()) if len(free) == 1 else [])


def _anchors_in(original: str, texts: Sequence[str], rows: Sequence[Anchor]) -> list[Anchor] | None:
    """Where the rows' texts stand in the file, piece by piece between the characters that it escapes."""
    starts = [0, *(end.end() for end in LINE_END.finditer(original)), len(original)]
    anchors = []
    for text, row in zip(texts, rows, strict=True):
        at, last = row.at, len(starts) - 1
        offset, stop = starts[min(row.line - 1, last)], starts[min(row.line + text.count("\n"), last)]
        for line, content in enumerate(text.split("\n"), row.line):
            for piece in content.split('"'):
                if (offset := _find(piece, original, offset, stop)) < 0:
                    return None
                anchors.append(Anchor(at, offset, line))
                at, offset = at + len(piece) + 1, offset + len(piece)
    return anchors


def _find(piece: str, original: str, start: int, stop: int) -> int:
    """The first place where `piece` ends a cell, and so is not just part of an earlier one."""
    at = first = original.find(piece, start, stop)
    while at >= 0 and not CELL_END.match(original, at + len(piece)):
        at = original.find(piece, at + 1, stop)
    return first if at < 0 else at
