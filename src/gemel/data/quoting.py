"""Lines as rows of cells, where double quotes may be syntax or part of the text."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

from gemel.data import limits
from gemel.data.headers import GridRow
from gemel.data.reading import Reading
from gemel.data.table import HEAD_CHARACTERS, HEAD_ROWS, peek
from gemel.errors import GemelError

QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')
BACKSLASHED = re.compile(r'\\(["\\])')  # as Spark and MySQL write a quote within a cell


def quoted_rows(
    lines: Iterator[str], separator: str, line: int, file: str, reading: Reading, *, spaced: bool = False
) -> Iterator[GridRow]:
    """RFC 4180 from the given `line` on. Where a row breaks it, what its writer meant is tried."""
    taken: list[str] = []

    def fed(lines: Iterator[str]) -> Iterator[str]:
        length = 0
        for text in lines:
            length = len(text) + (length + 1 if taken else 0)
            if length > limits.LONGEST_ROW:
                raise long_row(file, line)
            taken.append(text)
            yield text + "\n"

    reader = csv.reader(fed(lines), delimiter=separator, strict=True, skipinitialspace=spaced)
    backslashed = mended = False
    while True:
        try:
            cells = next(reader, None)
        except csv.Error:
            if not backslashed and any('\\"' in text for text in taken):
                backslashed, lines, taken = True, map(_doubled, chain(taken, lines)), []
                reader = csv.reader(fed(lines), reader.dialect)
                continue
            if len(taken) > 1 or not (cells := _typed_cells(taken[0], separator)):
                raise GemelError(
                    f"{file}, line {line}: a cell opens with a double quote but does not end with one; "
                    'put the whole cell in double quotes and write those inside it twice ("").'
                ) from None
            if not mended:
                reading.notify(f"{file}, line {line}: stray double quotes were read as part of the text.")
            mended = True
        if cells is None:
            return
        yield GridRow(cells, line)
        line += len(taken)
        taken.clear()


def long_row(file: str, line: int) -> GemelError:
    excess = f"opens a row of more than {limits.LONGEST_ROW:,} characters"
    return limits.past_limit(f"{file}, line {line}", excess, "close any open quote, or split the text")


def _doubled(line: str) -> str:
    return BACKSLASHED.sub(lambda found: '""' if found[1] == '"' else found[1], line)


def _typed_cells(line: str, separator: str) -> list[str]:
    """The cells of `"Great" they said,"a "fine" film" ,x`. There are none if a quote stays open."""
    cells, parts, is_open = [], list[str](), False
    for part in line.split(separator):
        if parts or part.lstrip().startswith('"'):
            is_open ^= part.count('"') % 2 == 1
        parts.append(part)
        if not is_open:
            cell, parts = separator.join(parts), []
            bare = cell.strip()
            cells.append(bare[1:-1].replace('""', '"') if bare[:1] == bare[-1:] == '"' else cell)
    return [] if is_open else cells


def maybe_quoted_rows(
    lines: Iterator[str], separator: str, first: int, file: str, reading: Reading
) -> Iterator[GridRow]:
    """Spreadsheets quote the cells of a TSV file and data sets do not. The first quotes show which it is."""
    width = None
    for number, line in enumerate(lines, first):
        if '"' in line:
            sample, rest = peek(chain([line], lines), length=len)
            if _is_quoted(sample, separator, width or line.count(separator) + 1):
                yield from quoted_rows(rest, separator, number, file, reading)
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
    if len(sample) == HEAD_ROWS or sum(map(len, sample)) >= HEAD_CHARACTERS:  # it may end inside a cell
        unquoted = re.sub(f'(?<![^{separator}\n])"(?:[^"]++|"")*+$', "", unquoted)
    if width == 1:  # a lone column is CSV, where a quote within an unquoted text is harmless
        return not re.search('^"', unquoted, re.MULTILINE)
    return '"' not in unquoted
