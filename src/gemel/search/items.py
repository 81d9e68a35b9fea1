"""What an index holds: texts, each with the file and line where it starts."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gemel.data import DataSource, Reading, as_texts, slice_order
from gemel.data.batches import table_texts
from gemel.data.columns import matches
from gemel.data.files import existing, is_pipe
from gemel.data.from_python import texts_and_paths
from gemel.data.media import Kind, MediaItem
from gemel.data.probing import skip_undecodable
from gemel.data.schema import open_tables
from gemel.storage.bundle import Bundle
from gemel.storage.disk import hash_json
from gemel.storage.manifest import DIGEST_LETTERS

WHOLE_FILE = "file"  # the key of a file that is one document, image or sound


@dataclass(frozen=True)
class Items:
    """Columns. A text that came from no file has None in all the others."""

    texts: list[str] = field(default_factory=list)
    files: list[str | None] = field(default_factory=list)
    lines: list[int | None] = field(default_factory=list)
    sources: list[str | None] = field(default_factory=list)
    """A digest of the file's full path, and of the sheet and columns that were read. Format 1 has none."""
    keys: list[str | None] = field(default_factory=list)
    """The part of the source that an edit replaces: all of it, an id or a line. With None, no edit does."""

    def append(
        self,
        text: str,
        file: str | None = None,
        line: int | None = None,
        source: str | None = None,
        key: str | None = None,
    ) -> None:
        for column, value in zip(vars(self).values(), (text, file, line, source, key), strict=True):
            column.append(value)

    def extend(self, other: Items) -> None:
        for column, more in zip(vars(self).values(), vars(other).values(), strict=True):
            column.extend(more)

    def copy(self) -> Items:
        return Items(*(column.copy() for column in vars(self).values()))

    def take(self, positions: Sequence[int]) -> Items:
        return Items(*([column[at] for at in positions] for column in vars(self).values()))

    def relocate(self, position: int, read: Items, at: int) -> None:
        """Give an item the place of its copy in `read`, and an image or sound its new label, if any."""
        self.texts[position] = read.texts[at] or self.texts[position]
        self.lines[position], self.keys[position] = read.lines[at], read.keys[at]
        self.sources[position] = read.sources[at]

    def to_bundle(self) -> Bundle:
        files = list(zip(self.files, self.sources, strict=True))
        numbers = {file: number for number, file in enumerate(dict.fromkeys(files))}
        places = {
            "names": [name for name, _ in numbers],
            "sources": [source for _, source in numbers],
            "files": [numbers[file] for file in files],
            "lines": self.lines,
            "keys": self.keys,
        }
        texts = json.dumps(self.texts, ensure_ascii=False)
        return Bundle("items", {"texts": texts, "places": json.dumps(places)})

    @staticmethod
    def from_bundle(bundle: Bundle) -> Items:
        texts, places = json.loads(bundle.documents["texts"]), json.loads(bundle.documents["places"])
        places = {"sources": [None] * len(places["names"]), "keys": [None] * len(texts)} | places
        files, sources = ([places[name][at] for at in places["files"]] for name in ("names", "sources"))
        return Items(texts, files, places["lines"], sources, places["keys"])


def read_items(data: object, reading: Reading, *, sentences: bool) -> Items:
    """Return the items in one path, or in an iterable where a `str` is a text and a `Path` a file or folder.

    Blank strings are kept, so that positions match the caller's list; the blank parts of files are not.
    """
    values = texts_and_paths(data, reading)
    existing(value for value in values if isinstance(value, os.PathLike))
    texts = as_texts(["" if isinstance(value, os.PathLike) else value for value in values])
    items = Items()
    for value, text in zip(values, texts, strict=True):
        if isinstance(value, os.PathLike):
            _read_files(existing([value]), reading, sentences, items)
        elif sentences:
            for _, sentence in _locate_sentences(text):
                items.append(sentence)
        else:
            items.append(text)
    return items


def read_media_items(data: object, reading: Reading, kind: Kind) -> tuple[Items, list[MediaItem]]:
    """Return the entries and the images or sounds. A label stands for the text, a frame for the line."""
    rows = skip_undecodable(DataSource.of(data, reading, kind).load(), reading)
    labels = np.repeat(np.array(next(iter(rows.labels.values()), [None] * len(rows)), object), rows.sizes)
    items, order = Items(), slice_order(rows)[0]
    for item, label in ((rows.items[at], labels[at]) for at in order):
        file = str(item.source) if isinstance(item.source, Path) else None
        frame = item.frame + 1 if item.header.frames > 1 else None
        source = file and _digest(os.path.realpath(file))
        items.append("" if label is None else str(label), file, frame, source, file and WHOLE_FILE)
    return items, [rows.items[at] for at in order]


def _read_files(paths: Iterable[Path], reading: Reading, sentences: bool, items: Items) -> None:
    for path in paths:
        is_piped = is_pipe(path)
        for table, schema in open_tables(path, reading):
            source = _digest(None if is_piped else os.path.realpath(table.file), reading.sheet, schema.text)
            id_column = next(iter(matches("id", table.columns)), "")
            for record, text in table_texts(table, schema, reading):
                name = record.cells.get(id_column)
                row = f"line {record.line}" if name in (None, "") else f"id {name}"
                key = None if is_piped else WHOLE_FILE if table.whole else row
                for breaks, piece in _locate_sentences(text) if sentences else _trim(text):
                    # The line breaks in a table's cell need not be its file's.
                    line = record.line + breaks * table.plain
                    items.append(piece, table.file, line, source, key)


def _digest(*source: object) -> str:
    """A full path would tell those who get the index of its maker's folders."""
    return hash_json(source)[:DIGEST_LETTERS]


def _trim(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number of line breaks before `text` and the text stripped, unless it is blank."""
    if piece := text.strip():
        yield text.count("\n", 0, text.find(piece[0])), piece


def _locate_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number of line breaks before each sentence, and the sentence."""
    from gemel.text.shards import split_sentences

    breaks = start = 0
    for sentence in filter(None, map(str.strip, split_sentences(text))):
        found = max(text.find(sentence, start), start)
        breaks += text.count("\n", start, found)
        yield breaks, sentence
        breaks, start = breaks + sentence.count("\n"), found + len(sentence)
