"""Rows that are not data: the further headers of a survey's export, and a last row of totals."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gemel.data.columns import matches, names_among, plain_name
from gemel.data.reading import Reading
from gemel.data.table import Record, peek

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

SURVEY_ROWS = 12  # among which its headers lie, below any title
IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:""")  # in Qualtrics' third header
RESPONSE_COLUMNS = ("responseid", "v1")  # the second in its legacy format
TOTAL = re.compile(
    r"(?:grand |overall )?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt(?:summe|ergebnis)?"
    r"|итого|合计|合計)(?: général| general| geral)?\s*:?",
    re.IGNORECASE,
)
AMOUNT = re.compile(r"[-+$€£ ]*+\d[\d.,' ]*+[%€]?|=.+")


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
    """Leave out a last row that holds only a word such as `Total` and numbers."""
    head, records = peek(records, length=lambda record: sum(len(str(cell)) for cell in record.cells.values()))
    held = None
    for record in records:
        if held:
            yield held
        held = record if _is_total(record, head) else None
        if not held:
            yield record
    if held:
        reading.notify(f"{file}, line {held.line}: the last row holds totals, and was left out.")


def _is_total(record: Record, head: Sequence[Record]) -> bool:
    """The text `Total` with the class 1 is data where other rows have that class."""
    filled = ((name, text) for name, cell in record.cells.items() if (text := str(cell).strip()))
    if len(record.cells) < 2 or not TOTAL.fullmatch(next(filled, ("", ""))[1]):
        return False
    amounts = dict(filled)
    others = [other.cells for other in head if other is not record]
    is_seen = (any(cells[name] == record.cells[name] for cells in others) for name in amounts)
    return all(map(AMOUNT.fullmatch, amounts.values())) and not (amounts and all(is_seen))
