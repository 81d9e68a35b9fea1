"""What calamine does not tell of a sheet: how far its cells reach, and which numbers show further zeros."""

import posixpath
import re
from functools import cache
from zipfile import ZipFile

from gemel.data import limits
from gemel.data.safe_xml import parse_xml

WORKBOOK, LINKS, STYLES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"
FILLED_CELL = re.compile(rb"<(?:\w++:)?c(\s[^<>]*+)(?<!/)>(?!</)")
ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})""")
STYLE = re.compile(rb"""\ss=["'](\d{1,9})""")
ODS_CONTENT = "content.xml"
ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)([\s/>][^<>]*+)")
ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,9})""")
BUILT_IN_FORMATS = {"2": "0.00"}
DECIMALS = re.compile(r"0++\.(0++)")
LITERAL = re.compile(r'"([^"]*+)"|\\(.)|([-+() ])')
CODE = re.compile(rf"(?:0|{LITERAL.pattern})++")  # as `000`, `00000\-0000` and `"A"000`


def scan_sheet(archive: ZipFile, sheet: str, file: str) -> dict[tuple[int, int], str]:
    """Return the number formats of an xlsx sheet that `show_number` applies, by row and column from 0.

    Refuses a sheet whose range is nearly empty, because calamine takes memory for all of it.
    """
    styles, formats = _style_formats(archive, file), {}
    count, last_row, last_column = 0, (0, b""), (0, b"")
    for cell in FILLED_CELL.finditer(_sheet_xml(archive, sheet, file)):
        if address := ADDRESS.search(cell[1]):
            row, column, name = int(address[2]), _column_number(address[1]), address[1] + address[2]
            count += 1
            last_row, last_column = max(last_row, (row, name)), max(last_column, (column, name))
            if styles and (style := STYLE.search(cell[1])) and (shown := styles.get(int(style[1]))):
                formats[row - 1, column - 1] = shown
    far = " and ".join(dict.fromkeys(name.decode() for _, name in (last_row, last_column)))
    _check_range(last_row[0] * last_column[0], count, file, far)
    return formats


def check_open_document(archive: ZipFile, file: str) -> None:
    """Refuse an `.ods` file with such a sheet. Its cells have no addresses, but may be repeated."""
    content = archive.read(ODS_CONTENT) if ODS_CONTENT in archive.namelist() else b""
    row = column = rows = last_row = last_column = count = 0
    for kind, attributes in map(re.Match.groups, ODS_ELEMENT.finditer(content)):
        times = int(repeated[1]) if (repeated := ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            row = last_row = last_column = count = 0
        elif kind == b"table-row":
            row, column, rows = row + times, 0, times
        else:
            column += times
            if b"value-type" in attributes:
                last_row, last_column, count = row, max(last_column, column), count + times * rows
                _check_range(last_row * last_column, count, file, f"row {row} and column {last_column}")


def _check_range(spanned: int, filled: int, file: str, corner: str) -> None:
    if spanned > max(limits.FREE_SHEET_CELLS, limits.MOST_SHEET_SPARSITY * filled):
        excess = f"has a sheet that spans more than {limits.FREE_SHEET_CELLS:,} cells, nearly all empty"
        raise limits.past_limit(file, excess, f"clear what lies far from the table, out to {corner}")


def show_number(value: float, number_format: str) -> str | None:
    """Return the number with the zeros that its format adds, or None if the format would round it."""
    if decimals := DECIMALS.fullmatch(number_format):
        shown = f"{value:0{len(number_format)}.{len(decimals[1])}f}"
        return shown if float(shown) == value else None
    if value < 0 or not float(value).is_integer():
        return None
    places = LITERAL.sub("", number_format).count("0")
    digits = f"{int(value):0{places}}"
    surplus = len(digits) - places
    filling = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return re.sub(
        f"0|{LITERAL.pattern}",
        lambda part: next(filling) if part[0] == "0" else "".join(part.groups("")),
        number_format,
    )


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet_xml(archive: ZipFile, sheet: str, file: str) -> bytes:
    """Return nothing for the other kinds of workbook."""
    members = {name.lower(): name for name in archive.namelist()}
    if not {WORKBOOK, LINKS} <= members.keys():
        return b""
    book, links = (parse_xml(archive.read(members[name]), file) for name in (WORKBOOK, LINKS))
    entries = (entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    ids = {value for entry in entries for key, value in entry.items() if key.endswith("}id")}
    target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
    member = members.get(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/").lower())
    return archive.read(member) if member else b""


def _style_formats(archive: ZipFile, file: str) -> dict[int, str]:
    """Return the format of each style that pads numbers with zeros, by the style's number."""
    if STYLES not in archive.namelist():
        return {}
    styles = parse_xml(archive.read(STYLES), file)
    known = BUILT_IN_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")
    }
    codes = [known.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*")]
    return {at: code for at, code in enumerate(codes) if DECIMALS.fullmatch(code) or CODE.fullmatch(code)}
