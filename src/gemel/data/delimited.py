"""CSV and TSV: finds the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gemel.data import limits
from gemel.data.columns import is_known_name, names_among
from gemel.data.grid import grid_table
from gemel.data.headers import LONE_TITLES, TITLE_ROWS, GridRow, is_just_text
from gemel.data.quoting import long_row, maybe_quoted_rows, quoted_rows
from gemel.data.reading import Reading
from gemel.data.table import Table, peek

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose texts may hold any of the others
ANY_CELL = 2**31 - 1  # the most that the csv module takes on Windows; its default cuts at 128 KB
DECLARED_SEPARATOR = re.compile(r'"?sep=(?:\\t|([^"]))"?[,;\t]*', re.IGNORECASE)  # Excel's first line
SNIFFED_LINES = 200
EVEN_SHARE = 0.8  # of a table's rows have one width; the commas of prose give many widths


def delimited_table(lines: Iterable[str], file: str, reading: Reading, expected: str = ",") -> Table:
    """`expected` is the separator that the file's ending suggests."""
    _allow_long_cells()
    head, lines = peek(_short_enough(lines, file), SNIFFED_LINES, len)
    first = 1
    if head and (declared := DECLARED_SEPARATOR.fullmatch(head[0])):
        separator, first = declared[1] or "\t", 2
        next(lines)
    else:
        separator = find_separator(head, reading, expected)
    if separator == "," and head and all(line.endswith(";") for line in head if line):
        lines = (line.rstrip(";") for line in lines)  # saved by an Excel that took each line for one cell
    if separator in ("\t", NO_SEPARATOR):
        rows = maybe_quoted_rows(lines, separator, first, file, reading)
    else:
        spaced = _is_spaced(head[first - 1 :], separator, reading)
        rows = quoted_rows(lines, separator, first, file, reading, spaced=spaced)
    return grid_table(_narrow_enough(rows, file), file, reading)


def _allow_long_cells() -> None:
    """The setting holds for the whole process, so it is only ever raised."""
    csv.field_size_limit(max(csv.field_size_limit(), ANY_CELL))


def _short_enough(lines: Iterable[str], file: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > limits.LONGEST_ROW:
            raise long_row(file, number)
        yield line


def _narrow_enough(rows: Iterable[GridRow], file: str) -> Iterator[GridRow]:
    for row in rows:
        if len(row.cells) > limits.MOST_COLUMNS:
            excess = f"has more than {limits.MOST_COLUMNS:,} cells"
            raise limits.past_limit(f"{file}, line {row.line}", excess, "keep only the columns that you need")
        yield row


def _is_spaced(head: Sequence[str], separator: str, reading: Reading) -> bool:
    """Whether a space follows each separator of the header, as in `"text", "label"`."""
    lines = [line for line in head if separator in line][:TITLE_ROWS]
    header = max(lines, key=lambda line: names_among(line.split(separator, TITLE_ROWS), reading), default="")
    return 0 < header.count(separator) == header.count(separator + " ")


def find_separator(head: Sequence[str], reading: Reading, expected: str) -> str:
    """The separator that shows the most known names in one row, or else gives rows of the most even width."""
    scores = {}
    for separator in SEPARATORS:
        rows = sample_rows(head, separator)
        wide = [row for row in rows[:TITLE_ROWS] if len(row) > 1]
        if not wide:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        names = max(names_among(row[: limits.MOST_COLUMNS], reading) for row in wide)
        evenness = count / len(rows) if width > 1 else 0
        scores[separator] = (names, evenness, separator == expected)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None:
        return NO_SEPARATOR
    names, evenness, _ = scores[best]
    return NO_SEPARATOR if _is_one_column(sample_rows(head, best), best, names, evenness, reading) else best


def _is_one_column(
    rows: Sequence[list[str]], separator: str, names: int, evenness: float, reading: Reading
) -> bool:
    """Whether the separator is only the punctuation of texts. `names` is the most that it shows in a row."""
    first, even = rows[0], evenness >= EVEN_SHARE
    if any(is_just_text(row) for row in rows[: 1 if names else LONE_TITLES + 1] if len(row) == 1):
        return True
    if len(first) == 1 and is_known_name(first[0], reading):  # the header, or else a title such as "Feedback"
        return not (names > 1 or (names and even))
    like_prose = len(first) == 1 or any(cell.count(" ") > 1 for cell in first)
    return separator != "\t" and not names and not even and like_prose


def sample_rows(head: Sequence[str], separator: str, *, quoted: bool = False) -> list[list[str]]:
    """The rows of a file's first lines, read leniently, without the blank ones.

    Between tabs, double quotes are text unless `quoted`.
    """
    _allow_long_cells()
    if separator == "\t" and not quoted:
        rows: Iterable[list[str]] = (line.split("\t") for line in head)
    else:
        rows = csv.reader(head, delimiter=separator, skipinitialspace=True)
    return [row for row in rows if any(map(str.strip, row))]
