"""Whether a file without a table's ending is a table all the same, as Excel's `.txt` files are."""

from collections.abc import Sequence

from gemel.data.columns import LONGEST_NAME, is_text_name, matches, names_among
from gemel.data.delimited import DECLARED_SEPARATOR, SEPARATORS, sample_rows
from gemel.data.reading import Reading

TITLE_LINES = 10
LONGEST_HEADER = 2000  # characters; a longer line is prose


def has_header(head: Sequence[str], reading: Reading) -> bool:
    """Whether one of the first lines, none of them blank, names a text column among others."""
    return bool(DECLARED_SEPARATOR.fullmatch(head[0])) or any(
        _is_header(head[position:], separator, reading, below_a_title=position > 0)
        for position, line in enumerate(head[:TITLE_LINES])
        for separator in SEPARATORS
        if len(line) <= LONGEST_HEADER and separator in line
    )


def _is_header(lines: Sequence[str], separator: str, reading: Reading, *, below_a_title: bool) -> bool:
    like_prose = separator + " " in lines[0]
    if below_a_title and like_prose:
        return False
    cells = lines[0].split(separator)
    column = next((at for at, cell in enumerate(cells) if _names_text(cell, reading)), None)
    if column is None:
        return False
    names, *rows = sample_rows(lines, separator) or [[]]
    if names_among(names, reading) > 1:
        return not below_a_title or _is_mostly_even(lines, separator)
    is_label = any(row[column : column + 1] == [cells[column]] for row in rows)
    return bool(rows) and len(rows[0]) == len(names) and not (below_a_title or like_prose or is_label)


def _is_mostly_even(lines: Sequence[str], separator: str) -> bool:
    """A quoted text may run over several lines, and past the last."""
    names, *rows = sample_rows(lines, separator, quoted=True) or [[]]
    is_cut = sum(line.count('"') for line in lines) % 2
    return 2 * (sum(len(row) == len(names) for row in rows) + is_cut) > len(rows)


def _names_text(cell: str, reading: Reading) -> bool:
    if len(cell) > LONGEST_NAME:
        return False
    given = [name for name in (*reading.text, *reading.remembered.text) if not name.isdecimal()]
    return (cell.count(" ") <= 2 and is_text_name(cell)) or any(matches(name, [cell]) for name in given)


def asks_for_columns(line: str, reading: Reading) -> bool:
    """Whether `--text` names the only column, or numbers those of a file with tabs and no header."""
    numbered = "\t" in line and any(name.isdecimal() for name in (*reading.text, *reading.remembered.text))
    return numbered or (len(line) <= LONGEST_NAME and any(matches(name, [line]) for name in reading.text))
