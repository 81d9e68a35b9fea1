"""From the rows of a CSV file or a sheet to a table: finds the header, skips blank rows, checks widths."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile

from gemel.data.columns import is_known_name, is_text_name, names_among, plain_name
from gemel.data.formats.extra_rows import Row, drop_survey_headers, drop_totals
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import Record, Table, distinct_names, listed, peek
from gemel.errors import GemelError

TITLE_ROWS = 30  # the most rows that an export puts above its header
LONE_TITLES = 3  # the most above a table of one column, where titles look like its texts
RECURRING_SHARE = 0.01  # of the rows; a cell that its column holds more often is a value and no name
COLUMN_NAME = re.compile(r"[\w.\-]{1,30}(?<!\.)")  # one word, as opposed to a text
FORMULA_GUARD = re.compile(r"'+[=+\-@]")  # as `gemel.storage.tables` writes it


def grid_table(grid: Iterable[Row], file: str, reading: Reading) -> Table:
    grid = dropwhile(lambda row: not _width(row[1]), grid)
    head, rows = peek(drop_survey_headers(grid, file, reading), length=_length)
    if not (filled := [row for row in head if _width(row[1])]):
        return Table(file, (), iter(()))
    position = _find_header([cells for _, cells in filled], reading)
    width = max(_width(cells) for _, cells in filled[position:])
    if position is None:
        reading.notify(f"{file} seems to have no header, so line {filled[0][0]} was read as data.")
        columns = tuple(str(number + 1) for number in range(width))
        return Table(file, columns, _records(rows, columns, [], file, reading))
    line, header = filled[position]
    if position:
        reading.notify(f"{file}: line {line} was taken for the header, and what is above it skipped.")
    elif _count_filled(header) == 1 and not names_among(header, reading):
        name = listed([header[_width(header) - 1]])
        reading.notify(f"{file}: {name} was taken for a header; if not, pass --text {_width(header)}.")
    columns = distinct_names(_unguard(cell).strip() for cell in header[:width])
    body = dropwhile(lambda row: row[0] <= line, rows)
    return Table(file, columns, drop_totals(_records(body, columns, header, file, reading), file, reading))


def _find_header(rows: Sequence[list[str]], reading: Reading) -> int | None:
    """Return the place of the first row with the most column names, or None if that row is data."""
    usual_width = Counter(map(_width, rows)).most_common(1)[0][0]

    def rank(position: int) -> tuple[int, bool, bool]:
        cells = rows[position]
        known = (at for at, cell in enumerate(cells) if is_known_name(cell, reading))
        names = names_among({*cells} - {cells[at] for at in known if _recurs(cells, at, rows)}, reading)
        if names == 1 and not _are_titles(rows[:position], cells):  # it could be a label or a short text
            names = 0
        return names, _width(cells) >= usual_width, names == 1 and plain_name("".join(cells)) == "text"

    position = max(range(min(len(rows), TITLE_ROWS)), key=rank)
    cells, has_names = rows[position], rank(position)[0] > 0
    given = reading.text or reading.remembered.text
    if given and all(name.isdecimal() for name in given):
        is_numbered = len(cells) > 1 and all(cell.strip().isdecimal() for cell in cells)  # as pandas has it
        has_names = has_names and position == 0 and names_among(cells, DEFAULT_READING) > 0
        return position if has_names or is_numbered else None
    if has_names:
        return position
    if max(map(_count_filled, rows)) > 1:
        return None if any(_recurs(cells, at, rows) for at in range(len(cells))) else position
    words = "".join(cells).split()
    is_name = COLUMN_NAME.fullmatch(" ".join(words)) or (len(words) == 2 and is_text_name(words[1]))
    return position if is_name else None


def _are_titles(above: Sequence[list[str]], cells: list[str]) -> bool:
    """Whether the rows above are narrower than this one, or are a few lone cells."""
    widest = max(map(_count_filled, above), default=0)
    return widest < _count_filled(cells) or (widest == 1 and len(above) <= LONE_TITLES)


def _recurs(cells: list[str], column: int, rows: Sequence[list[str]]) -> bool:
    """Whether the cell is a value of its column, as the class `question` is. A repeated header is not."""
    if cells[column].strip().lower() in ("", "text"):
        return False
    again = sum(other[column : column + 1] == [cells[column]] and other != cells for other in rows)
    return again > RECURRING_SHARE * len(rows)


def _width(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last that holds anything."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def _count_filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _length(row: Row) -> int:
    return len(row[1]) + sum(map(len, row[1]))


def _unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA_GUARD.match(cell) else cell


def _records(
    rows: Iterable[Row], columns: tuple[str, ...], header: list[str], file: str, reading: Reading
) -> Iterator[Record]:
    width, short, first_short, repeated = len(columns), 0, 0, 0
    for line, cells in rows:
        if not any(map(str.strip, cells)) and not (width == 1 and cells == [""]):
            continue
        if width > 1 and cells == header:
            repeated = repeated or line
            continue
        if len(cells) > width and _width(cells) > width:
            raise GemelError(
                f"{file}, line {line}: {_width(cells)} cells stand under a header of {width}; "
                "put a text that holds the separator in double quotes, or give every column a name."
            )
        if len(cells) < width:
            short, first_short = short + 1, first_short or line
        padded = cells + [""] * (width - len(cells))
        yield Record(dict(zip(columns, map(_unguard, padded), strict=False)), line)
    if repeated:
        reading.notify(f"{file}, line {repeated}: the header comes again and was skipped.")
    if short:
        reading.notify(
            f"{file}, line {first_short}: fewer cells than the header has ({short} such in all); "
            "the missing ones count as empty."
        )
