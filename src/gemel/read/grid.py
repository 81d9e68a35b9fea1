"""From the rows of a CSV file or a sheet to a table: finds the header, skips blank rows, checks widths."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

from gemel.errors import GemelError
from gemel.read.columns import is_known_name, is_text_name
from gemel.read.reading import DEFAULT_READING, Reading
from gemel.read.table import Record, Table, listed, peek

TITLE_ROWS = 30  # the most rows that an export puts above its header
FORMULA_GUARD = re.compile(r"'+[=+\-@]")  # as `gemel.store.tables` writes it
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


def grid_table(grid: Iterable[GridRow], file: str, reading: Reading) -> Table:
    head, rows = peek(dropwhile(lambda row: not row.width, grid))
    filled = [row for row in head if row.width]
    if not filled:
        return Table(file, (), iter(()))
    header = _header(filled, reading)
    if header is None:
        width = max(row.width for row in filled)
        reading.notify(f"{file} seems to have no header, so line {filled[0].line} was read as data.")
        columns = tuple(str(number + 1) for number in range(width))
        return Table(file, columns, _records(rows, columns, [], file, reading))
    if header is not filled[0]:
        reading.notify(f"{file}: line {header.line} was taken for the header, and what is above it skipped.")
    elif header.width == 1 and not _names(header, reading):
        reading.notify(f"{file}: {listed(header.cells[:1])} was taken for a header; if not, pass --text 1.")
    width = min(len(header.cells), max(row.width for row in filled[filled.index(header) :]))
    columns = _distinct(header.cells[:width])
    body = islice(rows, head.index(header) + 1, None)
    return Table(file, columns, _records(body, columns, header.cells, file, reading))


def _header(rows: Sequence[GridRow], reading: Reading) -> GridRow | None:
    """The row with the most known names that has only titles above it, or else the first of full width."""
    usual_width = Counter(row.width for row in rows).most_common(1)[0][0]
    top = rows[:TITLE_ROWS]
    candidates = [row for position, row in enumerate(top) if _may_be_header(row, top[:position], reading)]
    best = max(candidates, key=lambda row: (_names(row, reading), row.width >= usual_width))
    by_number = reading.text or reading.usual_text
    if by_number and all(name.isdecimal() for name in by_number):
        words = [cell for cell in best.cells if not cell.strip().isdecimal()]
        numbered = not words and best.width > 1  # pandas names columns 0, 1, ...
        named = any(is_known_name(cell, DEFAULT_READING) for cell in words) and best is rows[0]
        return best if numbered or named else None
    if _names(best, reading):
        return best
    first = next((row for row in top if row.width >= usual_width), rows[0])
    words = first.cells[0].split()
    like_a_name = COLUMN_NAME.fullmatch(" ".join(words)) or (len(words) == 2 and is_text_name(words[1]))
    return first if first.width > 1 or like_a_name else None


def _may_be_header(row: GridRow, above: Sequence[GridRow], reading: Reading) -> bool:
    """One known name could be a label or a short text, unless the rows above look like titles."""
    if all(title.filled < row.filled or title.cells[0].startswith("#") for title in above):
        return True
    set_apart = len(above) == 1 and above[0].filled == 1 and row.line > above[0].line + 1
    return _names(row, reading) > (0 if set_apart else 1)


def _names(row: GridRow, reading: Reading) -> int:
    return sum(is_known_name(cell, reading) for cell in set(row.cells))


def _distinct(cells: Sequence[str]) -> tuple[str, ...]:
    """Column names. One that is missing is made from the column's number; one that repeats gets a count."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = first = _unguarded(cell).strip() or f"column {number}"
        count = 1
        while name in names:
            count += 1
            name = f"{first} ({count})"
        names[name] = None
    return tuple(names)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA_GUARD.match(cell) else cell


def _records(
    rows: Iterable[GridRow], columns: tuple[str, ...], header: list[str], file: str, reading: Reading
) -> Iterator[Record]:
    width, short, repeated = len(columns), [], []
    for row in rows:
        cells = row.cells
        if not any(map(str.strip, cells)) and not (width == 1 and cells == [""]):
            continue
        if width > 1 and cells == header:
            repeated.append(row.line)
            continue
        if len(cells) > width and row.width > width:
            raise GemelError(
                f"{file}, line {row.line}: {row.width} cells stand under a header of {width}; "
                "put a text that holds the separator in double quotes, or give every column a name."
            )
        if len(cells) < width:
            short.append(row.line)
            cells = cells + [""] * (width - len(cells))
        yield Record(dict(zip(columns, map(_unguarded, cells), strict=False)), row.line)
    if repeated:
        reading.notify(f"{file}, line {repeated[0]}: the header comes again and was skipped.")
    if short:
        reading.notify(
            f"{file}, line {short[0]}: fewer cells than the header has ({len(short)} such in all); "
            "the missing ones count as empty."
        )
