"""CSV and TSV, also under other endings, as Excel's `.txt` files are."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from gemel.data import limits
from gemel.data.columns import LONGEST_NAME, is_known_name, is_text_name, matches, names_among
from gemel.data.files import NotTextError
from gemel.data.formats.grid import LONE_TITLES, TITLE_ROWS, Row, grid_table
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.merged_rows import refuse_merged_rows
from gemel.data.reading import Reading
from gemel.data.table import Table, peek
from gemel.errors import GemelError

ENDINGS = (".csv", ".tsv", ".tab", ".xls")
SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose texts may hold any of the others
ANY_CELL = 2**31 - 1  # the most that the csv module takes on Windows; its default cuts at 128 KB
SAMPLE_LINES = 200
DECLARED_SEPARATOR = re.compile(r'"?sep=(?:\\t|([^"]))"?[,;\t]*', re.IGNORECASE)  # Excel's first line
WEB_PAGE = re.compile(r"\s*+<(?:!doctype html|html|\?xml|table)\b", re.IGNORECASE)
QUOTED = r'"((?:[^"]++|"")*+)(?:"|\Z)'  # a sample may end inside a cell
QUOTED_CELL = re.compile(rf"(?<![^{SEPARATORS}\n ]){QUOTED}")
INSIDE_A_CELL = re.compile(f'[{SEPARATORS}\n"]')


class _Header(NamedTuple):
    names: int
    """How many of its cells are known column names."""
    is_even: bool
    """The next row has as many cells."""
    is_first: bool
    line: str
    separator: str

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows each separator, as in `"text", "label"`, or in prose."""
        return self.line.count(self.separator) == self.line.count(self.separator + " ")


def is_delimited(file: InputFile) -> bool:
    if file.reading.document != "auto" or not file.head:
        return False
    return has_header(file) or (not file.in_folder and _asks_for_columns(file.head[0], file.reading))


def has_header(file: InputFile) -> bool:
    """Whether one of the first lines names a text column among others, and is no sentence."""
    reading = file.reading
    if DECLARED_SEPARATOR.fullmatch(file.head[0]):
        return True
    cells = (cell for line in file.head for cell in INSIDE_A_CELL.split(line, TITLE_ROWS))
    if not any(_names_text(cell, reading) for cell in cells):
        return False
    if not (header := _find_header(_without_quoting(file.head), reading)):
        return False
    if not any(_names_text(cell, reading) for cell in header.line.split(header.separator)):
        return False
    is_cut = sum(line.count('"') for line in file.head) % 2 == 1  # a quoted text runs past the first lines
    signs = header.is_first, header.names > 1, (header.is_even or is_cut) and not header.is_spaced
    return sum(signs) >= 2


def _names_text(cell: str, reading: Reading) -> bool:
    if len(cell) > LONGEST_NAME:
        return False
    given = [name for name in (*reading.text, *reading.remembered.text) if not name.isdecimal()]
    return (cell.count(" ") <= 2 and is_text_name(cell)) or any(matches(name, [cell]) for name in given)


def _asks_for_columns(line: str, reading: Reading) -> bool:
    """Whether `--text` names the only column, or numbers those of a file with tabs and no header."""
    numbered = "\t" in line and any(name.isdecimal() for name in (*reading.text, *reading.remembered.text))
    return numbered or (len(line) <= LONGEST_NAME and any(matches(name, [line]) for name in reading.text))


def read_delimited(file: InputFile) -> Table:
    """Return the table in a CSV or TSV file, whose separator and quoting are detected."""
    if file.head and not file.reading.text and WEB_PAGE.match(file.head[0]):
        raise NotTextError(f"{file.name} holds HTML or XML; open it in a spreadsheet, and save it as CSV.")
    csv.field_size_limit(max(csv.field_size_limit(), ANY_CELL))  # for the whole process, so never lowered
    head, lines = peek(file.lines, SAMPLE_LINES, len)
    first, is_spaced = 1, False
    if head and (declared := DECLARED_SEPARATOR.fullmatch(head[0])):
        separator, first = declared[1] or "\t", 2
        next(lines)
    else:
        separator, is_spaced = _find_dialect(_without_quoting(head), file)
    if separator in ("\t", NO_SEPARATOR):
        rows = _maybe_quoted_rows(lines, separator, first, file.name)
    else:
        rows = _parse_rows(lines, first, file.name, separator, is_spaced=is_spaced)
    return grid_table(refuse_merged_rows(rows, separator + " " * is_spaced, file), file.name, file.reading)


def _without_quoting(lines: Iterable[str]) -> list[str]:
    """Return a line for each row that is not blank, with no separator left inside a quoted cell."""
    text = QUOTED_CELL.sub(lambda cell: INSIDE_A_CELL.sub("_", cell[1]), "\n".join(lines))
    return [line for line in text.split("\n") if line.strip(SEPARATORS + " ")][:TITLE_ROWS]


def _find_header(rows: Sequence[str], reading: Reading) -> _Header | None:
    """Return the row and the separator that show the most column names, if any do."""
    headers = (
        _Header(
            names_among(row.split(separator, limits.MOST_COLUMNS), reading),
            row.count(separator) == below.count(separator),
            position == 0,
            row,
            separator,
        )
        for position, (row, below) in enumerate(pairwise([*rows, ""]))
        for separator in SEPARATORS
        if separator in row
    )
    likely = (header for header in headers if header.names + (header.is_even or header.is_first) > 1)
    return max(likely, key=lambda header: (header.names, header.is_even), default=None)


def _find_dialect(rows: Sequence[str], file: InputFile) -> tuple[str, bool]:
    """Return the separator, and whether a space follows it: as the header shows, or else by `csv.Sniffer`."""
    header = _find_header(rows, file.reading)
    lone = [row.strip().lower() for row in rows[: LONE_TITLES + 1] if not INSIDE_A_CELL.search(row)]
    if header and (header.names > 1 or "text" not in lone):
        return header.separator, header.is_spaced
    if file.ending != ".csv" and rows and "\t" in rows[0]:
        return "\t", False
    if any(is_known_name(name, file.reading) for name in lone):
        return NO_SEPARATOR, False
    try:
        dialect = csv.Sniffer().sniff(re.sub(f"[^{SEPARATORS}\n ]+", "x", "\n".join(rows)), SEPARATORS)
    except csv.Error:
        return NO_SEPARATOR, False
    return dialect.delimiter, dialect.skipinitialspace


def _parse_rows(
    lines: Iterable[str],
    line: int,
    file: str,
    separator: str,
    *,
    is_spaced: bool = False,
    is_quoted: bool = True,
) -> Iterator[Row]:
    """Yield the rows by RFC 4180, within the limits, or else as typed. The first starts on `line`."""
    first, length, width, latest = line, 0, 0, ""

    def limited_lines() -> Iterator[str]:
        nonlocal length, latest
        for latest in lines:
            if (length := length + len(latest) + 1) > limits.LONGEST_ROW + 1:
                excess = f"opens a row of more than {limits.LONGEST_ROW:,} characters"
                raise limits.past_limit(f"{file}, line {line}", excess, "close any open quote, or split it")
            yield latest + "\n"

    reader = csv.reader(
        limited_lines(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=is_spaced,
        strict=True,
    )
    while True:
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            is_one_line = line + 1 == first + reader.line_num
            if not is_one_line or not (cells := _split_as_typed(latest, separator)) or len(cells) != width:
                raise GemelError(
                    f"{file}, line {line}: a cell opens with a double quote but does not end with one; "
                    'put the whole cell in double quotes and write those inside it twice ("").'
                ) from None
        if len(cells) > limits.MOST_COLUMNS:
            excess = f"has more than {limits.MOST_COLUMNS:,} cells"
            raise limits.past_limit(f"{file}, line {line}", excess, "keep only the columns that you need")
        yield line, cells
        line, length, width = first + reader.line_num, 0, len(cells) or width


def _split_as_typed(line: str, separator: str) -> list[str]:
    """Return the cells of a line such as `"Great" they said,good`, or none if a quote is open or escaped."""
    one = re.escape(separator)
    typed = re.compile(f'( *+(?:"[^"]*+")++[^{one}]*+|(?! *")[^{one}]*+){one}')
    if '\\"' in line or not re.fullmatch(f"(?:{typed.pattern})++", line + separator):
        return []
    cells = [cell.strip() for cell in typed.findall(line + separator)]
    return [cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell for cell in cells]


def _maybe_quoted_rows(lines: Iterator[str], separator: str, first: int, file: str) -> Iterator[Row]:
    """Spreadsheets quote the cells of a TSV file and data sets do not. The first quotes show which it is."""
    quoted: list[str] = []

    def until_a_quote() -> Iterator[str]:
        for text in lines:
            if '"' in text:
                quoted.append(text)
                return
            yield text

    width = 0
    for line, cells in _parse_rows(until_a_quote(), first, file, separator, is_quoted=False):
        yield line, cells
        first, width = line + 1, len(cells) or width
    if quoted:
        sample, rest = peek(chain(quoted, lines), length=len)
        is_quoted = _is_quoted(sample, separator, width or sample[0].count(separator) + 1)
        yield from _parse_rows(rest, first, file, separator, is_quoted=is_quoted)


def _is_quoted(sample: Sequence[str], separator: str, width: int) -> bool:
    """Whether every double quote of the lines is syntax, and was needed or is on every row."""
    rows = [line.split(separator) for line in sample if line]
    if width > 1 and all(len(row) == width for row in rows):
        cells = [cell for row in rows for cell in row if '"' in cell]
        if not all(re.fullmatch('"(?:[^"]++|"")*+"', cell) for cell in cells):
            return False
        return any(re.search('[",;]|^$', cell[1:-1]) for cell in cells) or len(cells) >= len(rows) > 1
    unquoted = re.sub(f"(?<![^{separator}\n]){QUOTED}(?![^{separator}\n])", "", "\n".join(sample))
    if width == 1:  # a lone column is CSV, where a quote within an unquoted text is harmless
        return not re.search('^"', unquoted, re.MULTILINE)
    return '"' not in unquoted
