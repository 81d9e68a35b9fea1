"""Rows to predict, encode or index: one for every row of the input, or for every set, in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gemel.data.files import STANDARD_INPUT, existing
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.sets import question_names
from gemel.data.sources import Source, sources
from gemel.data.table import Record, listed


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` has every one of `Rows.columns`, with None where this row's file lacks it."""

    cells: Mapping[str, object]
    texts: tuple[Any, ...]
    """The row's one text, or those of its set that are not blank. Or its images or sounds."""
    file: str
    line: int
    set: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(map(str, self.texts))


class Rows:
    """The rows of several files under the union of their columns. Files can be iterated again; pipes not.

    The rows of a set that a column names may lie anywhere, so they are gathered in memory. A set has the
    columns on which the rows of every set agree, and not its texts.
    """

    def __init__(self, paths: Sequence[Path], reading: Reading) -> None:
        self._paths, self._reading = paths, reading
        self._pipes: dict[Path, list[Source]] = {}  # these can be opened only once
        self.text_columns: tuple[str, ...] = ()
        self.set_column: str | None = None
        self.are_sets, self.are_authors = False, True
        columns: dict[str, None] = {}
        for path in paths:
            if path == STANDARD_INPUT or not (path.is_file() or path.is_dir()):
                self._pipes[path] = list(sources(path, reading))
            for source in self._sources(path, replace(reading, notify=lambda message: None)):
                columns.update(dict.fromkeys(source.table.columns))
                self.text_columns = self.text_columns or source.text_columns
                self.set_column = self.set_column or source.set_column
                self.are_sets |= source.lists or source.set_column is not None
                self.are_authors &= source.table.author
        self.columns = tuple(name for name in columns if not (self.are_sets and name in self.text_columns))
        self._sets: list[Row] | None = None
        if self.set_column:
            self._sets, self.columns = gathered_rows(self._stream(), self.columns)
            question_names((row.set for row in self._sets), reading.notify)

    def __iter__(self) -> Iterator[Row]:
        return self._stream() if self._sets is None else iter(self._sets)

    def _stream(self) -> Iterator[Row]:
        for path in self._paths:
            for source in self._sources(path, self._reading):
                yield from self._rows(source)

    def _sources(self, path: Path, reading: Reading) -> Iterable[Source]:
        return self._pipes.get(path) or sources(path, reading)

    def _rows(self, source: Source) -> Iterator[Row]:
        table, gaps = source.table, dict.fromkeys(self.columns)
        late: dict[str, None] = {}
        for record, texts, name in self._contents(source):
            cells = {**gaps, **record.cells}
            if len(cells) > len(gaps):
                late.update({key: None for key in cells if key not in gaps and key not in self.text_columns})
            yield Row(cells, texts, table.file, record.line, name)
        if late:
            self._reading.notify(
                f"{table.file}: the keys {listed(late)} first appear too late to become columns; "
                "add them to the first record to keep them."
            )

    def _contents(self, source: Source) -> Iterator[tuple[Record, tuple[str, ...], str | None]]:
        if not self.are_sets:
            return ((record, (text,), None) for record, text in source)
        return (
            (entry.record, tuple(filter(str.strip, entry.texts)), entry.set or entry.place)
            for entry in source.entries(named=True)
        )


def gathered_rows(rows: Iterable[Row], columns: Sequence[str]) -> tuple[list[Row], tuple[str, ...]]:
    """A row a set, and the columns on which no set's rows differ. An empty cell differs from none."""
    sets: dict[str | None, tuple[Row, dict[str, object], list[str]]] = {}
    varying = set()
    for row in rows:
        _, cells, texts = sets.setdefault(row.set, (row, {}, []))
        texts += row.texts
        for column in columns:
            if cells.get(column) in (None, ""):
                cells[column] = row.cells[column]
            elif str(row.cells[column]).strip() not in (str(cells[column]).strip(), "None", ""):
                varying.add(column)
    whole = [replace(first, cells=cells, texts=tuple(texts)) for first, cells, texts in sets.values()]
    return whole, tuple(column for column in columns if column not in varying)


def read_rows(paths: Sequence[Path], reading: Reading = DEFAULT_READING) -> Rows:
    """Checks the paths and finds the columns at once; the rows are read as they are asked for."""
    return Rows(existing(paths), reading)
