"""What an index holds: texts, each with the file and line where it starts."""

from __future__ import annotations

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gemel.data import DataSource, Reading, as_texts, slice_order
from gemel.data.batches import table_texts
from gemel.data.files import existing
from gemel.data.from_python import texts_and_paths
from gemel.data.media import Kind, MediaItem
from gemel.data.probing import skip_undecodable
from gemel.data.schema import open_tables
from gemel.storage.bundle import Bundle


@dataclass(frozen=True)
class Items:
    """Three columns. A text that came from no file has None in the other two."""

    texts: list[str] = field(default_factory=list)
    files: list[str | None] = field(default_factory=list)
    lines: list[int | None] = field(default_factory=list)

    def append(self, text: str, file: str | None = None, line: int | None = None) -> None:
        self.texts.append(text)
        self.files.append(file)
        self.lines.append(line)

    def extend(self, other: Items) -> None:
        self.texts.extend(other.texts)
        self.files.extend(other.files)
        self.lines.extend(other.lines)

    def relocate(self, read: Items) -> Items:
        """Give the texts that were `read` again from the same file their new lines, and return the others."""
        files: dict[str | None, str] = {}  # by each of its names
        for each in filter(None, set(read.files)):
            files |= dict.fromkeys(_spell(each), each)
        if not files:
            return read
        places: dict[tuple[str | None, str], deque[int]] = defaultdict(deque)
        for place, (text, file) in enumerate(zip(self.texts, self.files, strict=True)):
            if file in files:
                places[files[file], text].append(place)
        others = Items()
        for text, file, line in zip(read.texts, read.files, read.lines, strict=True):
            if known := places.get((files.get(file), text)):
                self.lines[known.popleft()] = line
            else:
                others.append(text, file, line)
        return others

    def to_bundle(self) -> Bundle:
        numbers = {file: number for number, file in enumerate(dict.fromkeys(self.files))}
        places = {
            "names": list(numbers),
            "files": [numbers[file] for file in self.files],
            "lines": self.lines,
        }
        texts = json.dumps(self.texts, ensure_ascii=False)
        return Bundle("items", {"texts": texts, "places": json.dumps(places)})

    @staticmethod
    def from_bundle(bundle: Bundle) -> Items:
        places = json.loads(bundle.documents["places"])
        files = [places["names"][number] for number in places["files"]]
        return Items(json.loads(bundle.documents["texts"]), files, places["lines"])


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
        items.append(
            "" if label is None else str(label),
            str(item.source) if isinstance(item.source, Path) else None,
            item.frame + 1 if item.header.frames > 1 else None,
        )
    return items, [rows.items[at] for at in order]


def _read_files(paths: Iterable[Path], reading: Reading, sentences: bool, items: Items) -> None:
    for path in paths:
        for table, schema in open_tables(path, reading):
            for record, text in table_texts(table, schema, reading):
                for breaks, piece in _locate_sentences(text) if sentences else _trim(text):
                    # The line breaks in a table's cell need not be its file's.
                    items.append(piece, table.file, record.line + breaks * table.plain)


def _spell(file: str) -> set[str]:
    """Return the usual names of a file: as given, in full, and from the current folder."""
    full = str(Path(file).absolute())
    return {file, full, full.removeprefix(f"{Path.cwd()}{os.sep}")}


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
