"""Documents for pretraining, streamed from files or from Python."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from gemel.data.files import existing
from gemel.data.items import as_text, elements, names_a_path, not_a_text
from gemel.data.label_sources import class_folder, label_columns
from gemel.data.labels import cell_label
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.sets import members, question_tokens
from gemel.data.sources import sources
from gemel.data.table import encodable, is_set, peek
from gemel.errors import GemelError

CHECKED_STRINGS = 100  # so many paths in a row are no coincidence


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    set: str | None = None
    """The documents of one set share this name. Those of a table need not be next to each other."""
    label: str | None = None


def read_documents(
    data: object, reading: Reading = DEFAULT_READING, *, labels: bool = False
) -> Iterator[Document]:
    """The documents in one path, or in an iterable of texts (`str`), files or folders (`Path`) and sets.

    With `labels`, a file's documents carry those of its label column, or of its class's folder.
    Blank documents are left out. Missing paths fail here, except those that a generator yields late.
    """
    if isinstance(data, str | os.PathLike):
        return _from_paths(existing([data]), reading, labels)
    head, values = peek(elements(data, reading), CHECKED_STRINGS)
    if head and all(map(names_a_path, head)):
        raise GemelError(
            f"The strings name files, such as {head[0]!r}, but a string in a list is a text; "
            "wrap each in pathlib.Path to read the files."
        )
    sets: list[Any] = [value for value in head if is_set(value)]
    question_tokens(list(chain.from_iterable(sets)), reading.notify)
    known = data if isinstance(data, list | tuple) else head
    existing(value for value in known if isinstance(value, os.PathLike))
    return chain.from_iterable(_from_value(value, row, reading, labels) for row, value in enumerate(values))


def read_texts(data: object, reading: Reading = DEFAULT_READING) -> Iterator[str]:
    """The texts of `read_documents`, whatever sets they are in."""
    return (document.text for document in read_documents(data, reading))


def _from_value(value: object, row: int, reading: Reading, labels: bool) -> Iterable[Document]:
    if isinstance(value, str):
        return [Document(encodable(str(value)))] if value.strip() else []
    if isinstance(value, Document):
        return [value]
    if isinstance(value, os.PathLike):
        return _from_paths(existing([value]), reading, labels)
    if not is_set(value):
        raise not_a_text(value, row)
    texts = (as_text(each, row) for each in members(value, row))
    return [Document(text, f"row {row}") for text in texts if text.strip()]


def _from_paths(paths: list[Path], reading: Reading, labels: bool) -> Iterator[Document]:
    for path in paths:
        for source in sources(path, reading):
            wanted = labels and bool(source.table.columns)
            folder = class_folder(source, path) if wanted else None
            columns = label_columns(source, folder, reading, ()) if wanted else ()
            for entry in source.entries():
                cells = [entry.record.cells.get(column) for column in columns] or [folder]
                found = [cell_label(cell, entry.place) for cell in cells] if wanted else [None]
                label = None if None in found else " ".join(map(str, found))
                for text in entry.texts:
                    if text and not text.isspace():
                        yield Document(text, entry.set, label)
