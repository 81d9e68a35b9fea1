"""Labelled images and sounds, and sets of them, from a table of paths or from a folder a class."""

from collections.abc import Sequence
from pathlib import Path

from gemel.data.columns import matches, named_column
from gemel.data.examples import Example
from gemel.data.groups import source_columns
from gemel.data.labelled import Labelled, labelled_of
from gemel.data.labels import cell_label
from gemel.data.media.listing import Listing
from gemel.data.media.rows import by_row, holds_sets
from gemel.data.media.tables import label_column
from gemel.data.reading import Schema
from gemel.data.splits import part_of
from gemel.data.table import listed
from gemel.errors import GemelError


def labelled_media(listing: Listing, paths: Sequence[Path], split: str | None, group: str | None) -> Labelled:
    """As `read_labelled`, of the `listing` of these `paths`."""
    reading, file, are_sets = listing.reading, str(paths[0]), holds_sets(listing)
    names = list(dict.fromkeys(name for item in listing for name in item.cells))
    labels = tuple(named_column(name, names, file, "--label") for name in reading.labels)
    labels = labels or tuple(
        found for name in reading.remembered.labels for found in matches(name, names)[:1]
    )
    labels = labels or tuple(filter(None, [label_column(names)]))
    if not labels and all(item.label is None for item in listing):
        remedy = f"give --label one of {listed(names)}" if listing[0].origin else "give one folder a class"
        raise GemelError(f"There are no labelled {listing.kind}s in {file}; {remedy}.")
    split = split and named_column(split, names, file, "--split")
    group = group and named_column(group, names, file, "--group")
    free = source_columns((name for name in names if name not in (*labels, reading.path)), listing.kind)
    examples = []
    for first, items in by_row(listing):
        cells, place = first.cells, first.origin or first.place
        part = cell_label(cells.get(split), place) if split else None
        example = Example(
            texts=tuple(items),
            labels=tuple(cell_label(cells.get(name), place) for name in labels) or (first.label,),
            group=cell_label(cells.get(group), place) if group else None,
            part=None if part is None else part_of(part, place),
            set=(first.set or place) if are_sets else None,
            place=place,
            file=first.origin.rpartition(":")[0] or file,
            sources={name: cells.get(name) for name in free},
        )
        examples += [example] if items or first.set else []
    columns = Schema((reading.path,) if reading.path else (), labels, reading.set or reading.remembered.set)
    return labelled_of(examples, paths, columns, reading, split, group)
