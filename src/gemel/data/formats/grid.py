"""From the rows of a CSV file or a sheet to a table: finds the header, and drops what is no data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile

from gemel.data.columns import is_known_name, is_text_name, matches, names_among, plain_name
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import Record, Table, distinct_names, listed, peek
from gemel.errors import GemelError

TITLE_ROWS = 30  # the most rows that an export puts above its header
LONE_TITLES = 3  # the most above a table of one column, where titles look like its texts
RECURRING_SHARE = 0.01  # of the rows; a cell that its column holds more often is a value and no name
COLUMN_NAME = re.compile(r"[\w.\-]{1,30}(?<!\.)")  # one word, as opposed to a text
FORMULA_GUARD = re.compile(r"'+[=+\-@]")  # as `gemel.storage.tables` writes it

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

SURVEY_ROWS = 12  # among which its headers lie, below any title
IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:""")  # in Qualtrics' third header
RESPONSE_COLUMNS = ("responseid", "v1")  # the second in its legacy format
TOTAL = re.compile(
    r"(?:grand |overall )?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt(?:summe|ergebnis)?"
    r"|итого|合计|合計)(?: général| general| geral| count| rows| records| responses| tickets| \(.*\))?\s*:?",
    re.IGNORECASE,
)
STATISTIC = re.compile(r"(?:average|avg|mean|median|count|min|max|minimum|maximum)\s*:?", re.IGNORECASE)
FOOTER_ROWS = 5  # the most that are left out, from the totals on
UNIT = re.compile(r"\([^()]{1,20}\)|\[[^\[\]]{1,20}\]")
RULE = re.compile(r"\[-\]|:?[-=]{3,}:?")  # no unit, or the line that SQL and Markdown draw under a header
AMOUNT = re.compile(r"[-+$€£ ]*+\d[\d.,' ]*+[%€]?|=.+")


def grid_table(grid: Iterable[Row], file: str, reading: Reading) -> Table:
    """Return the table under the header that is found among the first rows."""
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
    below = [cells for _, cells in filled[position + 1 :]]
    if below and _are_units(below[0], below):
        line = filled[position + 1][0]
        reading.notify(f"{file}, line {line}: the row holds only units or dashes, and was left out.")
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


def _are_units(cells: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether several cells are filled, all as `(kg)` or `---`. One that recurs, as `[deleted]`, is data."""
    filled = {at: cell.strip() for at, cell in enumerate(cells) if cell.strip()}
    units = {at: cell for at, cell in filled.items() if not RULE.fullmatch(cell)}
    is_unit = (UNIT.fullmatch(cell) and not _recurs(cells, at, rows) for at, cell in units.items())
    return len(filled) > 1 and len({*units.values()}) == len(units) and all(is_unit)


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


def drop_survey_headers(rows: Iterable[Row], file: str, reading: Reading) -> Iterator[Row]:
    """Of the headers of Qualtrics or SurveyMonkey, keep the ids, or the questions if they name more."""
    top, rows = peek(rows, SURVEY_ROWS, lambda row: sum(map(len, row[1])))
    filled = [row for row in top if any(map(str.strip, row[1]))]
    runs = (filled[start : start + 3] for start in range(len(filled)))
    found = (run[:count] for run in runs if (count := _count_headers([cells for _, cells in run])) > 1)
    if not (headers := next(found, [])):
        return rows
    given = (*(reading.text or reading.remembered.text), *reading.labels)

    def count_names(row: Row) -> tuple[int, int]:
        return sum(bool(matches(name, row[1])) for name in given), names_among(row[1], reading)

    kept = max(headers[:2], key=count_names)
    reading.notify(
        f"{file} is a survey with {len(headers)} header rows; all but line {kept[0]} were left out."
    )
    dropped = {line for line, _ in headers} - {kept[0]}
    return (row for row in rows if row[0] not in dropped)


def _count_headers(rows: Sequence[list[str]]) -> int:
    for number, cells in enumerate(rows[1:], 2):
        if any(map(IMPORT_ID.match, cells)):
            return number
    for name, second, *third in zip(*rows, strict=False) if len(rows) > 1 else ():
        if name.casefold() in RESPONSE_COLUMNS:
            precedes_ids = not second.startswith("R_") and any(cell.startswith("R_") for cell in third)
            if precedes_ids or plain_name(second).replace(" ", "") == "responseid":
                return 2
        if second == "Open-Ended Response":
            return 2
    return 1


def drop_totals(records: Iterable[Record], file: str, reading: Reading) -> Iterator[Record]:
    """Leave out a last row of only a word such as `Total` and numbers, with any averages or notes below."""
    head, records = peek(records, length=lambda record: sum(len(str(cell)) for cell in record.cells.values()))
    held: list[Record] = []
    for record in records:
        if held and not _continues_footer(record, held, head):
            yield from held
            held = []
        if held or _is_summary(record, TOTAL, head):
            held.append(record)
        else:
            yield record
    if held:
        which = "the last row holds totals, and was" if len(held) == 1 else "totals and the rows below were"
        reading.notify(f"{file}, line {held[0].line}: {which} left out.")


def _continues_footer(record: Record, footer: Sequence[Record], head: Sequence[Record]) -> bool:
    """Under totals that have numbers, a lone cell is a note, such as the date of the export."""
    is_note = len(_filled(record)) == 1 and len(_filled(footer[0])) > 1 and len(_filled(footer[-1])) > 1
    return len(footer) < FOOTER_ROWS and (is_note or _is_summary(record, STATISTIC, head))


def _is_summary(record: Record, word: re.Pattern[str], head: Sequence[Record]) -> bool:
    """The text `Total` with the class 1 is data where other rows have that class."""
    amounts = _filled(record)
    if len(record.cells) < 2 or not word.fullmatch(amounts.pop(next(iter(amounts), ""), "")):
        return False
    others = [other.cells for other in head if other is not record]
    is_seen = (any(cells[name] == record.cells[name] for cells in others) for name in amounts)
    return all(map(AMOUNT.fullmatch, amounts.values())) and not (amounts and all(is_seen))


def _filled(record: Record) -> dict[str, str]:
    return {name: text for name, cell in record.cells.items() if (text := str(cell).strip())}
