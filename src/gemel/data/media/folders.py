"""Folders of media: their files in natural order, with a label and a split from the folders' names."""

import re
from collections.abc import Iterator
from pathlib import Path

from gemel.data.columns import plain_name
from gemel.data.files import files_in
from gemel.data.labels import cell_label
from gemel.data.media.decoding import format_of
from gemel.data.media.items import Item, Source
from gemel.data.splits import PARTS

SETS_BY_PLACE = ("file", "folder")
DIGITS = 20


def natural(path: Path) -> str:
    """A key by which `slice2` comes before `slice10`, on every system."""
    return re.sub(r"\d+", lambda number: number[0].zfill(DIGITS), path.as_posix().casefold())


def media_in(folder: Path) -> Iterator[Path]:
    return (file for file in files_in(folder) if format_of(file))


def set_by_place(source: Source, unit: str | None) -> str | None:
    if unit is None or not isinstance(source, Path):
        return None
    return (source if unit == "file" else source.parent).as_posix()


def folder_item(file: Path, root: Path, row: int, unit: str | None) -> Item:
    """`root/CLASS/...` gives a label, and `root/train/CLASS/...` a split too. A set's folder is no class."""
    folders = file.parts[len(root.parts) : -2 if unit == "folder" else -1]
    cells = {}
    if folders and plain_name(folders[0]) in PARTS:
        cells["split"], folders = folders[0], folders[1:]
    label = cell_label(folders[0], str(file)) if folders else None
    return Item(file, row, label=label, set=set_by_place(file, unit), cells=cells)
