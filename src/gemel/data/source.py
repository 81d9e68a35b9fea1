"""`DataSource`: unlabelled data of any size, streamed as batches of a `Dataset`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.batches import BATCH_ROWS, coalesce, table_batches
from gemel.data.columns import NoLabelsError, UnclearColumnError
from gemel.data.dataset import Dataset, dedup_key
from gemel.data.files import existing, files_in, is_folder, is_pipe, on_disk
from gemel.data.from_python import names_a_path, python_batch
from gemel.data.kinds import SAMPLE_ITEMS, SAMPLE_ROWS, detect_kind
from gemel.data.media.items import Kind
from gemel.data.probing import read_headers
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.schema import find_schema, open_tables, with_labels
from gemel.data.set_rows import warn_if_tokens
from gemel.data.table import Table, peek
from gemel.data.values import is_one_item, is_set, iter_rows
from gemel.errors import GemelError

START_WORDS = 6
PYTHON_BATCH_ROWS = BATCH_ROWS // 8  # a generator's texts may be long, and are not measured first


@dataclass(frozen=True, eq=False)
class DataSource:
    """Batches without blank texts or skipped files. It can be read again unless a generator feeds it.

    A set that a column names is not gathered: its rows share a name, and may lie in different batches.
    Images and sounds come as one batch, so that all bad files are named before any work.
    """

    kind: Kind
    rows: Iterable[Any]
    """Items, sets, dicts, `Dataset`s, other sources, and `Path`s of files and folders."""
    reading: Reading = DEFAULT_READING
    labels: bool = False
    """Whether texts need their labels. Images and sounds have theirs wherever one is evident."""
    excluded: Dataset | None = None
    on_excluded: Callable[[int], None] | None = None

    @staticmethod
    def of(data: Any, reading: Reading = DEFAULT_READING, kind: Kind | None = None) -> DataSource:
        """From one path, a `Dataset`, or rows in which a `str` is a text and a `Path` a file or folder.

        With no `kind`, it is told from the data. Missing paths among the first rows fail here.
        """
        if isinstance(data, DataSource):
            return data
        if isinstance(data, Dataset):
            return DataSource(data.kind, [data], reading)
        if isinstance(data, str | os.PathLike):
            data = existing([data])
        elif kind != "text" and is_one_item(data):
            data = [data]
        head, rows = peek(iter_rows(data), SAMPLE_ITEMS)
        if head and all(map(names_a_path, head)):
            raise GemelError(
                f"The strings name files, such as {head[0]!r}, but a string in a list is a text; "
                "wrap each in pathlib.Path to read the files."
            )
        existing(
            row for row in (data if isinstance(data, list | tuple) else head) if isinstance(row, os.PathLike)
        )
        warn_if_tokens(
            [item for row in head if is_set(row) and not isinstance(row, Mapping) for item in row],
            reading.notify,
        )
        return DataSource(
            kind or detect_kind(head, reading), rows if isinstance(data, Iterator) else data, reading
        )

    def __add__(self, other: DataSource | Dataset) -> DataSource:
        """These rows and then the other's."""
        return DataSource(self.kind, [self, other], self.reading)

    def without(self, rows: Dataset, on_excluded: Callable[[int], None] | None = None) -> DataSource:
        """Without copies of the items in `rows`, or other items of its named sets.

        `on_excluded` is told how many items that were, if any, at the end of each pass.
        """
        return DataSource(self.kind, [self], self.reading, excluded=rows, on_excluded=on_excluded)

    @property
    def is_reiterable(self) -> bool:
        """False where a generator or a pipe feeds it."""
        if isinstance(self.rows, Iterator):
            return False
        return not isinstance(self.rows, list | tuple) or all(
            row.is_reiterable
            if isinstance(row, DataSource)
            else not (isinstance(row, os.PathLike) and is_pipe(Path(row)))
            for row in self.rows
        )

    def __iter__(self) -> Iterator[Dataset]:
        batches = self._without_excluded(self._batches())
        if self.kind != "text":
            parts = list(batches)
            batches = iter([_distinct(Dataset.concat(parts))] if len(parts) > 1 else parts)
        return (batch for batch in batches if len(batch))

    def load(self) -> Dataset:
        """All rows in memory."""
        return Dataset.concat(list(self) or [Dataset.from_items([], self.kind)])

    def texts(self) -> Iterator[str]:
        return chain.from_iterable(batch.items for batch in self)

    def cache_key(self) -> tuple[list[Path], str] | None:
        """The files that the rows come from, and a digest of all else that shapes them.

        None unless the rows are files, or files and datasets of texts.
        """
        key = self._contents() if self.is_reiterable else None
        return key if key and key[0] else None

    def _contents(self) -> tuple[list[Path], str] | None:
        if not isinstance(self.rows, list | tuple):
            return None
        files: list[Path] = []
        settings: list[object] = [replace(self.reading, notify=print), self.labels, _digest(self.excluded)]
        for row in self.rows:
            if isinstance(row, os.PathLike):
                paths = existing([row])
                found = chain.from_iterable(files_in(path) if is_folder(path) else [path] for path in paths)
                files += dict.fromkeys(map(on_disk, found))
                settings.append(paths)
            elif isinstance(row, Dataset) and row.kind == "text":
                settings.append(_digest(row))
            elif isinstance(row, DataSource) and (key := row._contents()):
                files += key[0]
                settings.append(key[1])
            else:
                return None
        return files, hashlib.sha256(ascii(settings).encode()).hexdigest()

    def _batches(self) -> Iterator[Dataset]:
        """Rows that are datasets or sources have been checked already."""
        for is_ready, run in groupby(
            iter_rows(self.rows), key=lambda row: isinstance(row, Dataset | DataSource)
        ):
            if is_ready:
                for part in run:
                    inner = replace(part, labels=self.labels) if isinstance(part, DataSource) else [part]
                    yield from (batch.drop_blank_items().drop_empty_rows() for batch in inner)
                continue
            batches = coalesce(self._read(run))
            if self.kind != "text":
                whole = Dataset.concat(list(batches) or [Dataset.from_items([], self.kind)])
                batches = iter([read_headers(whole, self.reading, self._paths())])
            yield from (batch.drop_blank_items().drop_empty_rows() for batch in batches)

    def _read(self, rows: Iterator[Any]) -> Iterator[Dataset]:
        schema, start = None, 0
        for are_paths, run in groupby(rows, key=lambda row: isinstance(row, os.PathLike)):
            while chunk := list(islice(run, PYTHON_BATCH_ROWS)):
                if are_paths:
                    yield from chain.from_iterable(map(self._read_path, existing(chunk)))
                else:
                    if isinstance(chunk[0], Mapping):
                        schema = schema or self._frame_schema(chunk[:SAMPLE_ROWS])
                    yield python_batch(chunk, self.kind, schema, start)
                start += len(chunk)

    def _read_path(self, path: Path) -> Iterator[Dataset]:
        for table, schema in open_tables(path, self.reading, self.kind):
            if table.columns:
                yield from table_batches(*self._with_labels(table, schema), self.reading, self.kind)

    def _frame_schema(self, head: Sequence[Any]) -> Schema:
        records = [{str(name): row[name] for name in row} for row in head if isinstance(row, Mapping)]
        table = Table("The data frame", tuple(records[0]), iter(()))
        schema = find_schema(table.columns, records, table.file, Path(), self.reading, self.kind)
        return self._with_labels(table, schema)[1]

    def _with_labels(self, table: Table, schema: Schema) -> tuple[Table, Schema]:
        if self.labels or (self.kind != "text" and self.reading.labels):
            return with_labels(table, schema, self.reading)
        if self.kind != "text":
            with suppress(NoLabelsError, UnclearColumnError):
                return with_labels(table, schema, self.reading)
        return table, schema

    def _without_excluded(self, batches: Iterator[Dataset]) -> Iterator[Dataset]:
        if self.excluded is None:
            yield from batches
            return
        keys, starts = set(map(dedup_key, self.excluded.items)), set(map(_start, self.excluded.items))
        names, count = set(self.excluded.names) - {None}, 0
        for batch in batches:
            keep = np.array(
                [_start(item) not in starts or dedup_key(item) not in keys for item in batch.items], bool
            )
            if batch.names:
                keep &= np.repeat([name not in names for name in batch.names], batch.sizes)
            count += int((~keep).sum())
            yield batch.keep_items(keep.tolist()).drop_empty_rows()
        if count and self.on_excluded:
            self.on_excluded(count)

    def _paths(self) -> list[Path]:
        rows = self.rows if isinstance(self.rows, list | tuple) else ()
        return [Path(row) for row in rows if isinstance(row, os.PathLike)]


def read_texts(data: Any, reading: Reading = DEFAULT_READING) -> Iterator[str]:
    """Stream the texts that are not blank, from whatever `DataSource.of` takes."""
    return DataSource.of(data, reading, "text").texts()


def _start(item: Any) -> str:
    """The key of a text's first words, which rules out most copies without reading all of a long text."""
    return dedup_key(" ".join(item.split(None, START_WORDS)[:START_WORDS]) if isinstance(item, str) else item)


def _distinct(data: Dataset) -> Dataset:
    """Each frame of each file once, though both the pile and the labelled rows may name it."""
    last = {item.identity: at for at, item in enumerate(data.items)}
    if len({bool(item.header.rate) for item in data.items}) > 1:
        raise GemelError("The data holds both images and sounds; give one kind.")
    return data.keep_items(
        [last[item.identity] == at for at, item in enumerate(data.items)]
    ).drop_empty_rows()


def _digest(data: Dataset | None) -> str:
    contents = data and (list(map(str, data.items)), data.sizes, data.names, data.labels)
    return hashlib.sha256(ascii(contents).encode()).hexdigest()
