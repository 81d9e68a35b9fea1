"""Excel and OpenDocument workbooks. Cells become the text that saving as CSV would give."""

import io
from datetime import datetime, time
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.columns import is_known_name
from gemel.read.files import byte_blocks
from gemel.read.grid import TITLE_ROWS, GridRow, grid_table
from gemel.read.reading import Reading
from gemel.read.table import Table, listed


def workbook_table(path: Path, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(byte_blocks(path))))
        if reading.sheet is None:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            ]
        else:
            names = [_named_sheet(reading.sheet, book.sheet_names, path)]
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise GemelError(
            f"{path} cannot be opened as a workbook ({error}); save it again as xlsx, without a password."
        ) from None
    grids = {
        name: [
            GridRow(cells, line) for line, row in enumerate(rows, 1) if any(cells := list(map(_shown, row)))
        ]
        for name, rows in sheets.items()
    }
    return grid_table(_only_grid(grids, path, reading), str(path), reading)


def _named_sheet(wanted: str, names: list[str], path: Path) -> str:
    for name in names:
        if name.casefold().strip() == wanted.casefold().strip():
            return name
    raise GemelError(f"{path} has no sheet {wanted!r}; give --sheet one of {listed(names)}.")


def _only_grid(grids: dict[str, list[GridRow]], path: Path, reading: Reading) -> list[GridRow]:
    """The one sheet that holds anything, or the one that has a known column name."""
    filled = [name for name, grid in grids.items() if grid]
    if len(filled) <= 1:
        return grids[filled[0]] if filled else []
    likely = [
        name
        for name in filled
        if any(is_known_name(cell, reading) for row in grids[name][:TITLE_ROWS] for cell in row.cells)
    ]
    if len(likely) != 1:
        raise GemelError(f"{path} has the sheets {listed(filled)}; choose one with --sheet.")
    reading.notify(f"{path}: of the sheets {listed(filled)}, {likely[0]!r} was read; --sheet picks another.")
    return grids[likely[0]]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.replace("\r\n", "\n") if isinstance(value, str) else str(value)
