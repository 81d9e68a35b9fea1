"""CSV and TSV: finds the separator, and whether double quotes are syntax or part of the text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from gemel.errors import GemelError
from gemel.read.columns import is_known_name
from gemel.read.grid import TITLE_ROWS, GridRow, grid_table
from gemel.read.reading import Reading
from gemel.read.table import HEAD_ROWS, Table, peek

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose texts may hold any of the others
LONGEST_CELL = 2**31 - 1  # the most that the csv module takes on Windows; its default cuts at 128 KB
DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)  # Excel's first line
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
SNIFFED_LINES = 200
EVEN_SHARE = 0.8  # of a table's rows have one width; the commas of prose give many widths


def delimited_table(lines: Iterable[str], file: str, reading: Reading, expected: str = ",") -> Table:
    """`expected` is the separator that the file's ending suggests."""
    csv.field_size_limit(LONGEST_CELL)
    head, lines = peek(lines, SNIFFED_LINES)
    first = 1
    if head and (declared := DECLARED_SEPARATOR.fullmatch(head[0])):
        separator, first = declared[1], 2
        next(lines)
    else:
        separator = find_separator(head, reading, expected)
    if separator in ("\t", NO_SEPARATOR):
        return grid_table(_maybe_quoted(lines, separator, first, file), file, reading)
    header = next((line for line in head[first - 1 :] if separator in line), "")
    spaced = 0 < header.count(separator) == header.count(separator + " ")
    return grid_table(_quoted(lines, separator, first, file, spaced=spaced), file, reading)


def find_separator(head: Sequence[str], reading: Reading, expected: str) -> str:
    """The separator that shows the most known names in one row, or else gives rows of the most even width."""
    scores = {}
    for separator in SEPARATORS:
        rows = sample_rows(head, separator)
        wide = [row for row in rows[:TITLE_ROWS] if len(row) > 1]
        if not wide:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        names = max(sum(is_known_name(cell, reading) for cell in row) for row in wide)
        evenness = count / len(rows) if width > 1 else 0
        scores[separator] = (names, evenness, separator == expected)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None:
        return NO_SEPARATOR
    names, evenness, _ = scores[best]
    first = sample_rows(head, best)[0]
    if names < 2 and len(first) == 1 and is_known_name(first[0], reading):
        return NO_SEPARATOR
    like_prose = len(first) == 1 or any(cell.count(" ") > 1 for cell in first)
    return NO_SEPARATOR if best != "\t" and not names and evenness < EVEN_SHARE and like_prose else best


def sample_rows(head: Sequence[str], separator: str) -> list[list[str]]:
    """The rows of a file's first lines, read leniently, without the blank ones."""
    csv.field_size_limit(LONGEST_CELL)
    if separator == "\t":
        rows: Iterable[list[str]] = (line.split("\t") for line in head)
    else:
        rows = csv.reader(head, delimiter=separator, skipinitialspace=True)
    return [row for row in rows if any(map(str.strip, row))]


def _quoted(
    lines: Iterable[str], separator: str, first: int, file: str, *, spaced: bool = False
) -> Iterator[GridRow]:
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=spaced)
    line = first
    try:
        for cells in reader:
            yield GridRow(cells, line)
            line = first + reader.line_num
    except csv.Error:
        raise GemelError(
            f"{file}, line {line}: a cell opens with a double quote but does not end with one; "
            'put the whole cell in double quotes and write those inside it twice ("").'
        ) from None


def _maybe_quoted(lines: Iterator[str], separator: str, first: int, file: str) -> Iterator[GridRow]:
    """Spreadsheets quote the cells of a TSV file and data sets do not. The first quotes show which it is."""
    width = None
    for number, line in enumerate(lines, first):
        if '"' in line:
            sample, rest = peek(chain([line], lines))
            if _is_quoted(sample, separator, width or line.count(separator) + 1):
                yield from _quoted(rest, separator, number, file)
            else:
                yield from (_split(line, separator, at) for at, line in enumerate(rest, number))
            return
        yield (row := _split(line, separator, number))
        width = len(row.cells) or width


def _split(line: str, separator: str, number: int) -> GridRow:
    return GridRow(line.split(separator) if line else [], number)


def _is_quoted(sample: list[str], separator: str, width: int) -> bool:
    rows = [line.split(separator) for line in sample if line]
    if width > 1 and all(len(row) == width for row in rows):
        matches = [QUOTED_CELL.fullmatch(cell) for row in rows for cell in row if '"' in cell]
        if not all(matches):
            return False
        needed = any(re.search('[",;]|^$', match[1]) for match in matches if match)
        return needed or len(matches) >= len(rows) > 1
    unquoted = re.sub(
        f"(?<![^{separator}\n]){QUOTED_CELL.pattern}(?![^{separator}\n])", "", "\n".join(sample)
    )
    if len(sample) == HEAD_ROWS:  # it may end inside a cell
        unquoted = re.sub(f'(?<![^{separator}\n])"(?:[^"]|"")*+$', "", unquoted)
    if width == 1:  # a lone column is CSV, where a quote within an unquoted text is harmless
        return not re.search('^"', unquoted, re.MULTILINE)
    return '"' not in unquoted
