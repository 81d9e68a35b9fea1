"""Where the texts of a table's rows stand in its file, which may spell some characters otherwise."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from gemel.data.table import encodable
from gemel.reuse.books.book import LINE_END, Anchor

# What stands for one other character: in plain text and TSV, in CSV, in JSON, and in the CSV of Spark.
SPELLINGS = (
    re.compile(r"\r\n?"),
    re.compile(r'\r\n?|""'),
    re.compile(r'\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:[0-9a-f]{4})|\\["\\/bfnrt]'),
    re.compile(r'\r\n?|\\["\\]'),
)
CELL_START, CELL_END = "\t,;|\"' \n", re.compile(r'[\t,;|"\n](?!:)|$')
MOST_TRIES = 20  # a short text may also be part of the cells before its own


class Original:
    """The decoded file of a table."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(end.end() for end in LINE_END.finditer(text))]

    def anchors(self, cell: str, at: int, lines: range) -> list[Anchor] | None:
        """For a `cell` that starts `at` some place in the book and lies within the `lines` of the file."""
        start, stop = (self._start_of(line) for line in (lines.start, lines.stop))
        row = self._text[start:stop]
        for spelling in SPELLINGS:
            if (found := _find(cell, spelling.sub(_meant, row))) >= 0:
                escapes = list(spelling.finditer(row))
                return [
                    Anchor(at + inside, start + offset, bisect_right(self._starts, start + offset), width)
                    for inside, offset, width in _steps(escapes, found, len(cell))
                ]
        return None

    def _start_of(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self._text)


def _meant(escape: re.Match[str]) -> str:
    if escape[0].startswith("\\"):
        return encodable(json.loads(f'"{escape[0]}"'))
    return '"' if escape[0] == '""' else "\n"


def _find(cell: str, row: str) -> int:
    """The first place where `cell` is a whole one, or failing that its first place."""
    at = first = row.find(cell)
    for _ in range(MOST_TRIES):
        if at < 0:
            break
        if (not at or row[at - 1] in CELL_START) and CELL_END.match(row, at + len(cell)):
            return at
        at = row.find(cell, at + 1)
    return first


def _steps(escapes: Sequence[re.Match[str]], found: int, length: int) -> Iterator[tuple[int, int, int]]:
    """Place in the cell, offset in the row and width: of the cell's start, of each escape, and after each."""
    steps, surplus = {0: (found, 1)}, 0
    for escape in escapes:
        inside, width = escape.start() - surplus - found, len(escape[0])
        surplus += width - 1
        if inside < 0:
            steps[0] = (found + surplus, 1)
        elif inside < length:
            steps[inside], steps[inside + 1] = (escape.start(), width), (escape.end(), 1)
    return ((inside, *step) for inside, step in steps.items() if inside < length)
