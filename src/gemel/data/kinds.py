"""Telling texts from images and sounds by the start of the data, and finding those that a cell holds."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.columns import is_text_name, matches, named_column, plain_name
from gemel.data.dataset import Cells
from gemel.data.files import files_in, format_ending, is_file, is_folder
from gemel.data.folders import NOTES, natural_key
from gemel.data.formats import TABLE_ENDINGS, open_table
from gemel.data.media.decoding import detect_format, file_kind
from gemel.data.media.images import as_array
from gemel.data.media.items import Kind, MediaItem, Sound
from gemel.data.reading import Reading
from gemel.data.table import Table, is_gap, listed
from gemel.data.values import is_image, is_set, members
from gemel.errors import GemelError

INDEX = "index.csv"
PATH_NAMES = (
    *("path", "file path", "filepath", "image path", "audio path", "image", "img", "scan", "audio", "sound"),
    *("file", "filename", "file name"),
)
SAMPLE_ROWS, SAMPLE_FILES = 20, 5000
SAMPLE_ITEMS = 200  # so many file names, or single words, in a row are no coincidence
LONGEST_PATH = 1024  # a longer string is a text
BYTES_A_TEXT = 2000
FEW_FIGURES = 20  # more media than this are the data, however long the annotations beside them


def detect_kind(rows: Sequence[Any], reading: Reading) -> Kind:
    """The kind of the first `rows`: dicts, items, sets, or `Path`s of files and folders. In doubt, text."""
    head, quiet = rows[:SAMPLE_ROWS], reading.quiet()
    if head and all(isinstance(row, Mapping) for row in head):
        return _records_kind(head, Path(), quiet, "The data frame")
    return _commonest([_value_kind(item, quiet) for row in head for _, item in islice(members(row), 1)])


def open_media_table(path: Path, reading: Reading) -> Table:
    """A table that lists files. The usual names of that column help to find the header under a title."""
    names = (reading.path,) if reading.path else (*reading.remembered.text, *PATH_NAMES)
    return open_table(
        path, replace(reading, remembered=replace(reading.remembered, text=names)), in_folder=False
    )


def media_table_in(folder: Path, reading: Reading) -> Path | None:
    """The folder's `index.csv`, if it lists images or sounds."""
    index = folder / INDEX
    return index if is_file(index) and _table_kind(index, reading.quiet()) != "text" else None


def media_files_in(folder: Path) -> Iterator[Path]:
    """Yield the images and sounds under `folder`, in natural order."""
    return (file for file in sorted(files_in(folder), key=natural_key) if detect_format(file))


def cell_path(cell: str, base: Path) -> Path:
    """The file that a cell names, relative to `base`. A table written on Windows has backslashes."""
    return base / os.path.expanduser(cell.strip().replace("\\", "/"))  # noqa: PTH111 (Path's may raise)


def cell_items(cells: Cells, column: str, base: Path, location: str) -> Any:
    """The images or sounds in a cell, where a string names a file or a folder, such as a DICOM series."""
    cell = cells.get(column)
    if (not cell.strip() if isinstance(cell, str) else is_gap(cell)) or not any(members(cell)):
        raise GemelError(f"{location} has nothing in column {column!r}; name a file or drop the row.")
    visits: dict[str | None, list[MediaItem]] = {}
    for visit, value in members(cell):
        source = cell_path(value, base) if isinstance(value, str) else value
        is_series = isinstance(source, os.PathLike) and is_folder(Path(source))
        for each in (is_series and list(media_files_in(Path(source)))) or [source]:
            visits.setdefault(visit, []).append(as_media_item(each, location))
    return visits if is_set(cell) or len(visits[None]) > 1 else visits[None][0]


def as_media_item(value: Any, location: str) -> MediaItem:
    """An image or sound from a `Path`, an array, a Pillow image or a `Sound`."""
    if isinstance(value, MediaItem):
        return value
    if isinstance(value, Sound | os.PathLike):
        return MediaItem(value if isinstance(value, Sound) else Path(value), origin=location)
    if is_image(value):
        return MediaItem(as_array(value) if hasattr(value, "getexif") else np.asarray(value), origin=location)
    remedy = (
        "wrap a file's name in pathlib.Path" if isinstance(value, str) else "give an array, Sound or Path"
    )
    raise GemelError(f"There is no image or sound in {location}, only {value!r:.60}; {remedy}.")


def path_column(head: Sequence[Cells], base: Path, reading: Reading, file: str) -> str | None:
    """The column that the user named, or else the one whose first cells are images or sounds."""
    columns = list(dict.fromkeys(name for row in head for name in row if isinstance(name, str)))
    if reading.path:
        return named_column(reading.path, columns, file, "--path")
    for name in (*reading.remembered.text, *PATH_NAMES):
        for column in matches(name, columns):
            if _column_kind(column, head, base, folders=True) != "text":
                return column
    found = [column for column in columns if _column_kind(column, head, base, folders=False) != "text"]
    if len(found) > 1:
        raise GemelError(f"{file}: the columns {listed(found)} all name files; choose one with --path.")
    return found[0] if found else None


def item_column_kind(column: str, head: Sequence[Cells]) -> Kind:
    """The kind of the items in a data frame's column."""
    return _column_kind(column, head, Path(), folders=False)


def _value_kind(value: Any, reading: Reading) -> Kind:
    if isinstance(value, str):
        return "text"
    if not isinstance(value, os.PathLike):
        return _cell_kind(value, Path(), folders=False)
    path = Path(value)
    if is_folder(path):
        index = media_table_in(path, reading)
        return _table_kind(index, reading) if index else _folder_kind(path)
    return _table_kind(path, reading) if format_ending(path) in TABLE_ENDINGS else file_kind(path)


def _folder_kind(folder: Path) -> Kind:
    """The kind of most files. Notes, and text files that are named like a media file, do not count."""
    files = {file: file_kind(file) for file in islice(files_in(folder), SAMPLE_FILES)}
    media = {file: kind for file, kind in files.items() if kind != "text"}
    if not media:
        return "text"
    stems = {*NOTES, *(file.stem.lower() for file in media)}
    texts = [file for file in files if file not in media and file.stem.lower() not in stems]
    kind, count = Counter[Kind](media.values()).most_common(1)[0]
    weight = len(texts)
    if count <= FEW_FIGURES:  # a corpus in one long file outweighs the few figures beside it
        weight += sum(file.stat().st_size for file in texts if file.is_file()) // BYTES_A_TEXT
    return kind if count > weight else "text"


def _table_kind(path: Path, reading: Reading) -> Kind:
    if not is_file(path) or (reading.text and not reading.path):
        return "text"
    try:
        table = open_media_table(path, reading)
        head = [record.cells for record in islice(table, SAMPLE_ROWS)]
    except GemelError:  # it is raised again when the table is read
        return "text"
    return _records_kind(head, path.parent, reading, table.file)


def _records_kind(head: Sequence[Cells], base: Path, reading: Reading, file: str) -> Kind:
    """Return a table's kind. Texts win over files, unless those have a usual name and none is `text`."""
    names = [plain_name(str(name)) for row in head[:1] for name in row]
    has_texts = "text" in names or (any(map(is_text_name, names)) and {*PATH_NAMES}.isdisjoint(names))
    if not head or (not reading.path and (reading.text or has_texts)):
        return "text"
    column = path_column(head, base, reading, file)
    kind = _column_kind(column, head, base, folders=True) if column else "text"
    return "image" if reading.path and kind == "text" else kind


def _column_kind(column: str, head: Sequence[Cells], base: Path, *, folders: bool) -> Kind:
    cells = [row.get(column) for row in head]
    filled = [cell for cell in cells if (cell.strip() if isinstance(cell, str) else not is_gap(cell))]
    return _commonest([_cell_kind(cell, base, folders=folders) for cell in filled])


def _cell_kind(cell: Any, base: Path, *, folders: bool) -> Kind:
    """The kind of a cell's first item, where a string may name a file or, with `folders`, a folder."""
    value = next((item for _, item in members(cell)), None)
    if isinstance(value, MediaItem):
        return "sound" if value.header.rate else "image"
    if isinstance(value, Sound):
        return "sound"
    if isinstance(value, str) and 0 < len(value.strip()) < LONGEST_PATH and "://" not in value:
        value = cell_path(value, base)
    if not isinstance(value, os.PathLike):
        return "image" if is_image(value) else "text"
    if folders and is_folder(Path(value)):
        value = next(filter(detect_format, files_in(Path(value))), value)
    return file_kind(Path(value))


def _commonest(kinds: Sequence[Kind]) -> Kind:
    return max(kinds, key=kinds.count, default="text")
