"""The listing: every image or sound of the input as a light record, checked but not decoded."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from gemel.data.files import ending_of, existing, files_in, is_folder
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.media.bad import Bad, BadItemError, settle
from gemel.data.media.decoding import kind_of_file, read_header
from gemel.data.media.folders import SETS_BY_PLACE, folder_item, natural, set_by_place
from gemel.data.media.items import Item, Kind
from gemel.data.media.kinds import NOTES, index_of
from gemel.data.media.tables import TELLING_ROWS, Layout, open_index
from gemel.data.media.values import as_source, is_several, members, rows_of
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import listed, peek
from gemel.errors import GemelError


@dataclass(frozen=True)
class Listing(Sequence[Item]):
    """The items, in the order of the input except that neighbours are brought together."""

    kind: Kind
    items: Sequence[Item]
    rows: int
    """The number of input rows. One whose files were all skipped has no item."""
    skipped: Sequence[Bad]
    reading: Reading

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, place: Any) -> Any:
        return self.items[place]


def as_listing(values: Sequence[Any]) -> Listing:
    """Of arrays, sounds and files, or of listed items. Each item's `row` is the place of its value."""
    if not isinstance(values[0], Item):
        listing = list_media(list(values))
        if listing.rows != len(values):
            raise GemelError(
                "A folder or a table stands where one image or sound is expected; give its files."
            )
        return listing
    items = [replace(item, row=place) for place, item in enumerate(values)]
    if isinstance(values, Listing):
        return replace(values, items=items, rows=len(items))
    return _of_items(items, len(items))


def listing_of(*parts: Sequence[Item]) -> Listing:
    """The items of several listings as one, each file once. Rows and sequences are numbered anew."""
    rows: dict[Hashable, int] = {}
    sequences: dict[Hashable, int] = {}
    items = {
        item.identity: replace(
            item,
            row=rows.setdefault((number, item.row), len(rows)),
            sequence=sequences.setdefault((number, item.sequence), len(sequences)),
        )
        for number, part in enumerate(parts)
        for item in part
    }
    return _of_items(sorted(items.values(), key=lambda item: item.sequence), len(rows))


def _of_items(items: Sequence[Item], rows: int) -> Listing:
    kind: Kind = "sound" if items[0].header.rate else "image"
    if any(bool(item.header.rate) != (kind == "sound") for item in items):
        raise GemelError("The data holds both images and sounds; give one kind.")
    return Listing(kind, items, rows, (), DEFAULT_READING)


def list_media(data: Any, reading: Reading = DEFAULT_READING) -> Listing:
    """`data` is a path or rows. A `Path` among the rows may be a folder or a table, and then gives many."""
    if isinstance(data, Listing):
        return data
    rows = count()
    found: list[Item] = []
    bad: list[Bad] = []
    for item in _items(existing([data]) if isinstance(data, str | os.PathLike) else data, rows, reading):
        try:
            found.append(replace(item, header=read_header(item.source)))
        except BadItemError as error:
            bad.append(Bad(item, str(error)))
    if blank := [item.place for item in found if not item.header.frames]:
        reading.notify(f"Skipped DICOM files that hold no image: {listed(blank)}.")
        found = [item for item in found if item.header.frames]
    sounds = 2 * sum(bool(item.header.rate) for item in found) > len(found)
    cause = "it is an image among sounds" if sounds else "it is a sound among images"
    bad += [Bad(item, cause) for item in found if bool(item.header.rate) != sounds]
    found = [item for item in found if bool(item.header.rate) == sounds]
    settle(bad, reading.notify, skip=reading.skip_bad, any_good=bool(found))
    if not found:
        alone = data[0] if isinstance(data, list) and len(data) == 1 else data
        where = f" in {os.fspath(alone)}" if isinstance(alone, str | os.PathLike) else ""
        raise GemelError(f"There are no images or sounds{where}; give a folder of them or a table of paths.")
    return Listing("sound" if sounds else "image", _in_sequences(found), next(rows), bad, reading)


def _items(data: Any, rows: Iterator[int], reading: Reading) -> Iterator[Item]:
    head, values = peek(rows_of(data), TELLING_ROWS)
    is_frame = head and all(isinstance(value, Mapping) for value in head)
    layout = Layout.of(head, Path(), reading, "The data frame") if is_frame else None
    for number, value in enumerate(values):
        origin = f"row {number}"
        if layout and isinstance(value, Mapping):
            yield from layout.items(value, next(rows), origin)
        elif isinstance(value, os.PathLike):
            yield from _from_path(Path(value), rows, reading)
        else:
            row, name = next(rows), origin if is_several(value) else None
            if not any(members(value)):
                raise GemelError(f"The set in {origin} is empty; drop the row or give it an item.")
            for visit, member in members(value):
                yield Item(as_source(member, origin), row, origin, set=name, visit=visit)


def _from_path(path: Path, rows: Iterator[int], reading: Reading) -> Iterator[Item]:
    if is_folder(path):
        path = index_of(path, reading) or path
    if not is_folder(path) and ending_of(path) in TABLE_ENDINGS:
        table = open_index(path, reading)
        head, records = peek(table, TELLING_ROWS)
        if head:
            layout = Layout.of([record.cells for record in head], path.parent, reading, table.file)
            for record in records:
                yield from layout.items(record.cells, next(rows), f"{table.file}:{record.line}")
        return
    if reading.visit:
        raise GemelError(
            f"{path} is no table with a column {reading.visit!r}; list the files and visits in one."
        )
    if reading.set not in (None, *SETS_BY_PLACE):
        raise GemelError(f"{path} is no table with a column {reading.set!r}; use --set folder or --set file.")
    unit = reading.set or (reading.remembered.set if reading.remembered.set in SETS_BY_PLACE else None)
    if not is_folder(path):
        yield Item(path, next(rows), set=set_by_place(path, unit))
        return
    others = []
    for file in sorted(files_in(path), key=natural):
        if kind_of_file(file) != "text":
            yield folder_item(file, path, next(rows), unit)
        elif file.stem.lower() not in NOTES:
            others.append(file.relative_to(path))
    if others:
        reading.notify(f"{path}: skipped what is no image or sound: {listed(others)}.")


def _in_sequences(found: Sequence[Item]) -> list[Item]:
    """One item a frame. Each sequence stands where its first file stood."""
    sequences: dict[Hashable, list[Item]] = {}
    for number, item in enumerate(found):
        sequences.setdefault(_sequence_of(item) or number, []).append(item)
    return [
        replace(item, frame=frame, sequence=number)
        for number, files in enumerate(sequences.values())
        for item in (sorted(files, key=_position) if len(files) > 1 else files)
        for frame in range(item.header.frames)
    ]


def _sequence_of(item: Item) -> Hashable:
    """Slices belong together in a DICOM series, or in one folder of a set. A stack is a sequence alone."""
    if item.header.frames > 1 or not (item.set or item.header.series):
        return None
    folder = item.source.parent if isinstance(item.source, Path) else None
    return (item.set, item.visit, item.header.series or folder)


def _position(item: Item) -> tuple[int, str]:
    """The sort is stable, so a set in Python keeps the order that it was given in."""
    by_name = isinstance(item.source, Path) and item.set != item.origin
    return item.header.instance, natural(item.source) if by_name and isinstance(item.source, Path) else ""
