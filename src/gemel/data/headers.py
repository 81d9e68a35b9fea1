"""Which row of a CSV file or a sheet is the header, if any is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gemel.data.columns import BOOKKEEPING_NAMES, is_known_name, is_text_name, names_among, plain_name
from gemel.data.reading import DEFAULT_READING, Reading

TITLE_ROWS = 30  # the most rows that an export puts above its header
LONE_TITLES = 3  # the most above a table of one column, where titles look like its texts
RECURRING_SHARE = 0.01  # of the rows; a cell that its column holds more often is a value and no name
COLUMN_NAME = re.compile(r"[\w.\-]{1,30}(?<!\.)")  # one word, as opposed to a text


@dataclass(frozen=True, slots=True)
class GridRow:
    cells: list[str]
    line: int

    @property
    def width(self) -> int:
        """The number of cells up to the last that holds anything."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1].strip()), 0)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def header_among(rows: Sequence[GridRow], reading: Reading) -> GridRow | None:
    """The row with the most known names that has only titles above it, or else the first of full width."""
    usual_width = Counter(row.width for row in rows).most_common(1)[0][0]
    top = rows[:TITLE_ROWS]
    names = {row.line: _names(row, rows, reading) for row in top}
    candidates = [row for at, row in enumerate(top) if _may_be_header(row, top[:at], names[row.line])]
    best = max(
        candidates, key=lambda row: (names[row.line], row.width >= usual_width, is_just_text(row.cells))
    )
    by_number = reading.text or reading.remembered.text
    if by_number and all(name.isdecimal() for name in by_number):
        words = [cell for cell in best.cells if not cell.strip().isdecimal()]
        numbered = not words and best.width > 1  # pandas names columns 0, 1, ...
        named = best is rows[0] and _names(best, rows, DEFAULT_READING)
        return best if numbered or named else None
    if names[best.line]:
        return best
    first = next((row for row in top if row.width >= usual_width), rows[0])
    if first.filled > 1 or max(row.filled for row in rows) > 1:
        has_values = any(_recurs(first, column, rows) for column in range(first.width))
        return None if has_values and BOOKKEEPING_NAMES.isdisjoint(map(plain_name, first.cells)) else first
    words = first.cells[first.width - 1].split()
    like_a_name = COLUMN_NAME.fullmatch(" ".join(words)) or (len(words) == 2 and is_text_name(words[1]))
    return first if like_a_name else None


def _may_be_header(row: GridRow, above: Sequence[GridRow], names: int) -> bool:
    """One known name could be a label or a short text, unless the rows above look like titles."""
    filled = row.filled
    if names > 1 or all(title.filled < filled or title.cells[0].startswith("#") for title in above):
        return True
    if not names or len(above) > LONE_TITLES:
        return False
    set_apart = len(above) == 1 and above[0].filled == 1 and row.line > above[0].line + 1
    of_one_column = all(title.filled == 1 for title in above) and is_text_name("".join(row.cells))
    return set_apart or of_one_column or is_just_text(row.cells)


def is_just_text(cells: Sequence[str]) -> bool:
    return "".join(cells).strip().lower() == "text"


def _names(row: GridRow, rows: Sequence[GridRow], reading: Reading) -> int:
    """A class such as `question` or `y` is no name."""
    cells = enumerate(row.cells)
    values = {cell for at, cell in cells if is_known_name(cell, reading) and _recurs(row, at, rows)}
    return names_among(set(row.cells) - values, reading)


def _recurs(row: GridRow, column: int, rows: Sequence[GridRow]) -> bool:
    cell = row.cells[column : column + 1]
    if cell[0].strip().lower() in ("", "text"):
        return False
    again = sum(other.cells[column : column + 1] == cell and other.cells != row.cells for other in rows)
    return again > RECURRING_SHARE * len(rows)
