"""Excel and OpenDocument workbooks. Cells become the text that saving as CSV would give."""

import io
import re
from collections.abc import Mapping
from datetime import datetime, time
from typing import Any

from gemel.data import limits
from gemel.data.columns import names_among
from gemel.data.formats import delimited
from gemel.data.formats.grid import TITLE_ROWS, Row, grid_table
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.sheet_xml import check_open_document, scan_sheet, show_number
from gemel.data.formats.zipped import checked_zip
from gemel.data.reading import Reading
from gemel.data.streams import join_blocks
from gemel.data.table import Table, listed
from gemel.errors import GemelError

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".ods")
SIGNATURE = re.compile(rb"PK\x03\x04.*?(?:xl/work(?:book|sheets)|opendocument\.spreadsheet)", re.DOTALL)
XLS_SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")
REMEDY = "save the sheet as CSV"


def is_workbook(file: InputFile) -> bool:
    """Whether the bytes are a workbook's. Shops call TSV files `.xls`, and other documents embed one."""
    if file.ending == ".xls":
        return file.start.startswith(XLS_SIGNATURES)
    return file.ending in ("", *delimited.ENDINGS) and bool(SIGNATURE.match(file.start))


def read_workbook(opened: InputFile) -> Table:
    """Return the table on the sheet that `--sheet` names, or else on the only likely one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    file, reading = opened.name, opened.reading
    content = join_blocks(opened.blocks, limits.LARGEST_WHOLE, file, REMEDY)
    archive = checked_zip(content, limits.LARGEST_WHOLE, file, REMEDY)
    if content.startswith(b"PK") and not archive:
        raise _unopened(file, "it is damaged or cut short")
    if archive:
        check_open_document(archive, file)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if reading.sheet is None:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            ]
        else:
            names = [_named_sheet(reading.sheet, book.sheet_names, file)]
        formats = {name: scan_sheet(archive, name, file) if archive else {} for name in names}
        grids = {name: _grid(book.get_sheet_by_name(name), formats[name]) for name in names}
    except BaseException as error:  # a panic in calamine's Rust is no Exception, and has no public class
        if isinstance(error, CalamineError | OverflowError) or type(error).__name__ == "PanicException":
            raise _unopened(file, str(error)) from None
        raise
    return grid_table(_only_grid(grids, file, reading), file, reading)


def _unopened(file: str, cause: str) -> GemelError:
    if cause.startswith("Cell limit"):
        excess = "has a sheet that spans more than 100 million cells"
        return limits.past_limit(file, excess, "clear what lies far below or beside the table")
    return GemelError(
        f"{file} cannot be opened as a workbook ({cause}); save it again as xlsx, without a password."
    )


def _grid(sheet: Any, formats: Mapping[tuple[int, int], str]) -> list[Row]:
    """Return a sheet's rows. A cell that is merged down several, as a label often is, counts in each."""
    if sheet.start is None:
        return []
    margin = [""] * sheet.start[1]  # `iter_rows` starts at the first row, but not at the first column
    rows = {
        number: margin
        + [_shown(value, formats.get((number, at))) for at, value in enumerate(row, len(margin))]
        for number, row in enumerate(sheet.iter_rows())
        if row.count("") < len(row)
    }
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if merged := rows.get(top, [])[column : column + 1]:
            for number in range(top + 1, min(bottom, sheet.end[0]) + 1):
                if number in rows:
                    rows[number][column] = merged[0]
    return [(number + 1, cells) for number, cells in rows.items()]


def _named_sheet(wanted: str, names: list[str], file: str) -> str:
    for name in names:
        if name.casefold().strip() == wanted.casefold().strip():
            return name
    raise GemelError(f"{file} has no sheet {wanted!r}; give --sheet one of {listed(names)}.")


def _only_grid(grids: dict[str, list[Row]], file: str, reading: Reading) -> list[Row]:
    """Return the one sheet that holds anything, or the one that has a known column name."""
    filled = [name for name, grid in grids.items() if grid]
    if len(filled) <= 1:
        return grids[filled[0]] if filled else []
    likely = [
        name for name in filled if any(names_among(cells, reading) for _, cells in grids[name][:TITLE_ROWS])
    ]
    if len(likely) != 1:
        raise GemelError(f"{file} has the sheets {listed(filled)}; choose one with --sheet.")
    reading.notify(f"{file}: of the sheets {listed(filled)}, {likely[0]!r} was read; --sheet picks another.")
    return grids[likely[0]]


def _shown(value: object, number_format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if number_format and isinstance(value, int | float) and (padded := show_number(value, number_format)):
        return padded
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.replace("\r\n", "\n").replace("\r", "\n") if isinstance(value, str) else str(value)
