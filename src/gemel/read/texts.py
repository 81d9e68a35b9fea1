"""Documents for pretraining, streamed from files or from Python."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.files import existing
from gemel.read.items import elements, names_a_path, not_a_text
from gemel.read.reading import DEFAULT_READING, Reading
from gemel.read.sources import sources
from gemel.read.table import encodable, peek

CHECKED_STRINGS = 100  # so many paths in a row are no coincidence


def read_texts(data: object, reading: Reading = DEFAULT_READING) -> Iterator[str]:
    """The documents in one path, or in an iterable where a `str` is a text and a `Path` a file or folder.

    Blank documents are left out. Missing paths fail here, except those that a generator yields late.
    """
    if isinstance(data, str | os.PathLike):
        return _from_paths(existing([data]), reading)
    head, items = peek(elements(data, reading), CHECKED_STRINGS)
    if head and all(map(names_a_path, head)):
        raise GemelError(
            f"The strings name files, such as {head[0]!r}, but a string in a list is a text; "
            "wrap each in pathlib.Path to read the files."
        )
    known = data if isinstance(data, list | tuple) else head
    existing(item for item in known if isinstance(item, os.PathLike))
    return chain.from_iterable(_from_item(item, row, reading) for row, item in enumerate(items))


def _from_item(item: object, row: int, reading: Reading) -> Iterable[str]:
    if isinstance(item, str):
        return [encodable(str(item))] if item.strip() else []
    if isinstance(item, os.PathLike):
        return _from_paths(existing([item]), reading)
    raise not_a_text(item, row)


def _from_paths(paths: list[Path], reading: Reading) -> Iterator[str]:
    for path in paths:
        for source in sources(path, reading):
            for _, text in source:
                if text and not text.isspace():
                    yield text
