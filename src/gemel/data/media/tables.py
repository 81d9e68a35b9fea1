"""Tables that list media: finding the column of files, and the items that each row names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gemel.data.columns import LABEL_NAMES, matches, named_column, plain_name
from gemel.data.files import is_folder
from gemel.data.formats import open_table
from gemel.data.labels import cell_label
from gemel.data.media.decoding import kind_of_file
from gemel.data.media.folders import SETS_BY_PLACE, media_in, set_by_place
from gemel.data.media.items import Item, Kind, Sound, Source
from gemel.data.media.values import as_source, is_image, members
from gemel.data.reading import Reading
from gemel.data.row_texts import visit_in
from gemel.data.table import Table, is_gap, listed
from gemel.errors import GemelError

INDEX = "index.csv"
PATH_NAMES = (
    *("path", "file path", "filepath", "image path", "audio path", "image", "img", "scan", "audio", "sound"),
    *("file", "filename", "file name"),
)
TELLING_ROWS = 20
LONGEST_PATH = 1024

Cells = Mapping[str, Any]


def open_index(path: Path, reading: Reading) -> Table:
    """The names of path columns help to find the header under a title."""
    names = (reading.path,) if reading.path else PATH_NAMES
    return open_table(
        path, replace(reading, remembered=replace(reading.remembered, text=names)), in_folder=False
    )


def cell_path(cell: str, base: Path) -> Path:
    """A table written on Windows has backslashes."""
    return base / os.path.expanduser(cell.strip().replace("\\", "/"))  # noqa: PTH111 (Path's may raise)


def cell_kind(cell: Any, base: Path, *, folders: bool = False) -> Kind:
    """The kind of a cell's first item, where a string counts as a file."""
    value = next((member for _, member in members(cell)), None)
    if isinstance(value, Item):
        return "sound" if value.header.rate else "image"
    if isinstance(value, Sound):
        return "sound"
    if isinstance(value, str) and 0 < len(value.strip()) < LONGEST_PATH and "://" not in value:
        value = cell_path(value, base)
    if not isinstance(value, os.PathLike):
        return "image" if is_image(value) else "text"
    if folders and is_folder(Path(value)):
        value = next(media_in(Path(value)), value)
    return kind_of_file(Path(value))


def column_kind(column: str, head: Sequence[Cells], base: Path, *, folders: bool) -> Kind:
    cells = [row.get(column) for row in head]
    filled = [cell for cell in cells if (cell.strip() if isinstance(cell, str) else not is_gap(cell))]
    kinds = [cell_kind(cell, base, folders=folders) for cell in filled]
    return max(kinds, key=kinds.count, default="text")


def path_column(head: Sequence[Cells], base: Path, reading: Reading, file: str) -> str | None:
    """The column that the user named, or else the one whose first cells are media."""
    columns = list(dict.fromkeys(name for row in head for name in row if isinstance(name, str)))
    if reading.path:
        return named_column(reading.path, columns, file, "--path")
    usual = [column for name in PATH_NAMES for column in matches(name, columns)]
    for column in usual:
        if column_kind(column, head, base, folders=True) != "text":
            return column
    found = [column for column in columns if column_kind(column, head, base, folders=False) != "text"]
    if len(found) > 1:
        raise GemelError(f"{file}: the columns {listed(found)} all name files; choose one with --path.")
    return found[0] if found else None


def label_column(columns: Sequence[str]) -> str | None:
    """The one that has a usual name."""
    usual = matches("label", columns) or [name for name in columns if plain_name(name) in LABEL_NAMES]
    usual = usual or [name for name in columns if plain_name(name) in ("diagnosis", "outcome")]
    return usual[0] if len(usual) == 1 else None


@dataclass(frozen=True)
class Layout:
    """What the columns of one table mean."""

    base: Path
    path: str
    label: str | None
    set: str | None
    set_by_place: str | None
    visit: str | None

    @staticmethod
    def of(head: Sequence[Cells], base: Path, reading: Reading, file: str) -> "Layout":
        columns = list(dict.fromkeys(str(name) for row in head for name in row))
        path = path_column(head, base, reading, file) or next(iter(matches("path", columns)), None)
        if path is None:
            raise GemelError(f"{file}: none of {listed(columns)} names files; choose a column with --path.")
        named = [named_column(name, columns, file, "--label") for name in reading.labels]
        label, wanted = named[0] if named else label_column(columns), reading.set or reading.remembered.set
        visit = reading.visit and named_column(reading.visit, columns, file, "--visit")
        if wanted in SETS_BY_PLACE and not matches(wanted, columns):
            return Layout(base, path, label, None, wanted, visit)
        if wanted and (reading.set or matches(wanted, columns)):
            return Layout(base, path, label, named_column(wanted, columns, file, "--set"), None, visit)
        if visit:
            raise GemelError(f"{file}: visits are those of a set; name the column of patients with --set.")
        return Layout(base, path, label, None, None, None)

    def items(self, cells: Cells, row: int, origin: str) -> Iterator[Item]:
        """A cell may name a folder, such as a DICOM series, or hold a set."""
        label = cell_label(cells.get(self.label), origin) if self.label else None
        name = cell_label(cells.get(self.set), origin) if self.set else None
        if self.set and name is None:
            raise GemelError(f"{origin} has nothing in column {self.set!r}; name its set or drop the row.")
        when = visit_in(cells, self.visit, origin)
        cell = cells.get(self.path)
        if (not cell.strip() if isinstance(cell, str) else is_gap(cell)) or not any(members(cell)):
            raise GemelError(f"{origin} has nothing in column {self.path!r}; name a file or drop the row.")
        for visit, value in members(cell):
            source = cell_path(value, self.base) if isinstance(value, str) else as_source(value, origin)
            inside: list[Source] = []
            if isinstance(source, Path) and is_folder(source):
                inside += media_in(source)
            for each in inside or [source]:
                own = set_by_place(each, self.set_by_place) if name is None else str(name)
                yield Item(each, row, origin, label, own, when or visit, cells)
