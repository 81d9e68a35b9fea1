"""Whether data is text, images or sounds, from a look at its start."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from gemel.data.columns import is_text_name, plain_name
from gemel.data.files import ending_of, existing, files_in, is_file, is_folder
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.media.decoding import kind_of_file
from gemel.data.media.items import Kind
from gemel.data.media.tables import (
    INDEX,
    PATH_NAMES,
    TELLING_ROWS,
    Cells,
    cell_kind,
    column_kind,
    open_index,
    path_column,
)
from gemel.data.media.values import members, rows_of
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import peek
from gemel.errors import GemelError

TELLING_FILES = 5000
NOTES = ("readme", "license", "licence", "copying", "sources", "citation", "changelog")
BYTES_A_TEXT = 2000
FEW_FIGURES = 20  # more media than this are the data, however long the annotations beside them


@dataclass(frozen=True)
class Peeked:
    """A stream whose start can be looked at without being used up."""

    head: list[Any]
    whole: Iterator[Any]

    def __iter__(self) -> Iterator[Any]:
        return self.whole


def peekable(data: Any) -> Any:
    """`data` itself, unless it can be read only once. Use the result in its place."""
    return Peeked(*peek(data, TELLING_ROWS)) if isinstance(data, Iterator) else data


def head_of(data: Any) -> list[Any]:
    """The first rows, after `peekable`; none if `data` has no rows."""
    try:
        return list(islice(rows_of(data.head if isinstance(data, Peeked) else data), TELLING_ROWS))
    except ValueError:
        return []


def kind_of(data: Any, reading: Reading = DEFAULT_READING) -> Kind:
    """A generator must go through `peekable` first. What is unclear counts as text."""
    if isinstance(data, Iterator):
        raise TypeError("kind_of would use up the start of a generator; pass it through peekable first.")
    quiet = replace(reading, notify=lambda message: None)
    if isinstance(data, str | os.PathLike):
        data = existing([data])[:TELLING_ROWS]
    head = head_of(data)
    if head and all(isinstance(row, Mapping) for row in head):
        return _rows_kind(head, Path(), quiet, "The data frame")
    firsts = [member for row in head for _, member in islice(members(row), 1)]
    kinds = [_value_kind(value, quiet) for value in firsts]
    return max(kinds, key=kinds.count, default="text")


def index_of(folder: Path, reading: Reading) -> Path | None:
    """The folder's `index.csv`, if it lists media."""
    index = folder / INDEX
    return index if is_file(index) and _table_kind(index, reading) != "text" else None


def folder_kind(folder: Path) -> Kind:
    """The kind of most files. Notes, and text files that are named like a media file, do not count."""
    files = {file: kind_of_file(file) for file in islice(files_in(folder), TELLING_FILES)}
    votes = Counter[Kind](kind for kind in files.values() if kind != "text")
    if not votes:
        return "text"
    stems = {*NOTES, *(file.stem.lower() for file, kind in files.items() if kind != "text")}
    texts = [file for file, kind in files.items() if kind == "text" and file.stem.lower() not in stems]
    kind, count = votes.most_common(1)[0]
    return kind if count > len(texts) + _further_texts(texts, count) else "text"


def _further_texts(files: Sequence[Path], media_count: int) -> int:
    """Long text files count as many, so that a corpus outweighs the few figures beside it."""
    if media_count > FEW_FIGURES:
        return 0
    return sum(file.stat().st_size for file in files if file.is_file()) // BYTES_A_TEXT


def _value_kind(value: Any, reading: Reading) -> Kind:
    if isinstance(value, str):  # a string is a text
        return "text"
    if not isinstance(value, os.PathLike):
        return cell_kind(value, Path())
    path = Path(value)
    if is_folder(path):
        index = index_of(path, reading)
        return _table_kind(index, reading) if index else folder_kind(path)
    return _table_kind(path, reading) if ending_of(path) in TABLE_ENDINGS else kind_of_file(path)


def _table_kind(path: Path, reading: Reading) -> Kind:
    if not is_file(path) or (reading.text and not reading.path):
        return "text"
    try:
        table = open_index(path, replace(reading, notify=lambda message: None))
        head = [record.cells for record in islice(table, TELLING_ROWS)]
    except GemelError:
        return "text"
    return _rows_kind(head, path.parent, reading, table.file)


def _rows_kind(head: Sequence[Cells], base: Path, reading: Reading, file: str) -> Kind:
    """With texts and files it is text, unless the files have a usual name and no column is `text`."""
    names = [plain_name(str(name)) for row in head[:1] for name in row]
    has_texts = "text" in names or (any(map(is_text_name, names)) and {*PATH_NAMES}.isdisjoint(names))
    if not head or (not reading.path and (reading.text or has_texts)):
        return "text"
    column = path_column(head, base, reading, file)
    kind = column_kind(column, head, base, folders=True) if column else "text"
    return "image" if reading.path and kind == "text" else kind
