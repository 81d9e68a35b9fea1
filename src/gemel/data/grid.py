"""From the rows of a CSV file or a sheet to a table: names the columns, skips blank rows, checks widths."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice

from gemel.data.columns import BOOKKEEPING_NAMES, names_among, plain_name
from gemel.data.headers import GridRow, header_among
from gemel.data.reading import Reading
from gemel.data.table import Record, Table, listed, peek
from gemel.errors import GemelError

FORMULA_GUARD = re.compile(r"'+[=+\-@]")  # as `gemel.storage.tables` writes it
RULE = re.compile(r"\s*+(?::?-{2,}+:?\s*+)?")  # a cell of the line that Markdown or SQL draws under a header
TELLING_ROWS = 5


def grid_table(grid: Iterable[GridRow], file: str, reading: Reading) -> Table:
    head, rows = peek(dropwhile(lambda row: not row.width, grid), length=_length)
    filled = [row for row in head if row.width]
    if not filled:
        return Table(file, (), iter(()))
    header = header_among(filled, reading)
    if header is None:
        width = max(row.width for row in filled)
        reading.notify(f"{file} seems to have no header, so line {filled[0].line} was read as data.")
        columns = tuple(str(number + 1) for number in range(width))
        return Table(file, columns, _records(rows, columns, [], file, reading))
    names, below = header.cells, filled[filled.index(header) + 1 :]
    if header is not filled[0]:
        reading.notify(f"{file}: line {header.line} was taken for the header, and what is above it skipped.")
    elif header.filled == 1 and not names_among(names, reading):
        name = listed([names[header.width - 1]])
        reading.notify(f"{file}: {name} was taken for a header; if not, pass --text {header.width}.")
    if _has_row_names(header, below):
        reading.notify(f"{file}: the first cell of each row was taken for its number, which has no header.")
        names = ["", *names]
    columns = _distinct(names[: max(row.width for row in [header, *below])])
    is_ruled = below and below[0].filled > 1 and all(map(RULE.fullmatch, below[0].cells))
    body = islice(rows, head.index(below[0] if is_ruled else header) + 1, None)
    return Table(file, columns, _records(body, columns, header.cells, file, reading))


def _length(row: GridRow) -> int:
    return len(row.cells) + sum(map(len, row.cells))


def _has_row_names(header: GridRow, below: Sequence[GridRow]) -> bool:
    """R numbers its rows in a first column, and leaves that out of the header."""
    numbers = {row.cells[0] for row in below if len(row.cells) == len(header.cells) + 1}
    return (
        len(numbers) == len(below) >= TELLING_ROWS
        and all(map(str.isdecimal, numbers))
        and any(row.width > len(header.cells) for row in below)
        and plain_name(header.cells[0]) not in {"", *BOOKKEEPING_NAMES}
    )


def _distinct(cells: Sequence[str]) -> tuple[str, ...]:
    """Column names. One that is missing is made from the column's number; one that repeats gets a count."""
    names: dict[str, None] = {}
    counts = Counter[str]()
    for number, cell in enumerate(cells, 1):
        name = first = _unguarded(cell).strip() or f"column {number}"
        while name in names:
            counts[first] += 1
            name = f"{first} ({counts[first] + 1})"
        names[name] = None
    return tuple(names)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA_GUARD.match(cell) else cell


def _records(
    rows: Iterable[GridRow], columns: tuple[str, ...], header: list[str], file: str, reading: Reading
) -> Iterator[Record]:
    width, short, first_short, repeated = len(columns), 0, 0, 0
    for row in rows:
        cells = row.cells
        if not any(map(str.strip, cells)) and not (width == 1 and cells == [""]):
            continue
        if width > 1 and cells == header:
            repeated = repeated or row.line
            continue
        if len(cells) > width and row.width > width:
            raise GemelError(
                f"{file}, line {row.line}: {row.width} cells stand under a header of {width}; "
                "put a text that holds the separator in double quotes, or give every column a name."
            )
        if len(cells) < width:
            short, first_short = short + 1, first_short or row.line
            cells = cells + [""] * (width - len(cells))
        yield Record(dict(zip(columns, map(_unguarded, cells), strict=False)), row.line)
    if repeated:
        reading.notify(f"{file}, line {repeated}: the header comes again and was skipped.")
    if short:
        reading.notify(
            f"{file}, line {first_short}: fewer cells than the header has ({short} such in all); "
            "the missing ones count as empty."
        )
