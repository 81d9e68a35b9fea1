"""Rows to predict, encode or index: one for every row of the input, in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gemel.read.files import STANDARD_INPUT, existing
from gemel.read.reading import DEFAULT_READING, Reading
from gemel.read.sources import Source, sources
from gemel.read.table import listed


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` has every one of `Rows.columns`, with None where this row's file lacks it."""

    cells: Mapping[str, object]
    text: str
    file: str
    line: int


class Rows:
    """The rows of several files under the union of their columns. Files can be iterated again; pipes not."""

    def __init__(self, paths: Sequence[Path], reading: Reading) -> None:
        self._paths, self._reading = paths, reading
        self._pipes: dict[Path, list[Source]] = {}  # these can be opened only once
        self.text_columns: tuple[str, ...] = ()
        columns: dict[str, None] = {}
        for path in paths:
            if path == STANDARD_INPUT or not (path.is_file() or path.is_dir()):
                self._pipes[path] = list(sources(path, reading))
            for source in self._sources(path, replace(reading, notify=lambda message: None)):
                columns.update(dict.fromkeys(source.table.columns))
                self.text_columns = self.text_columns or source.text_columns
        self.columns: tuple[str, ...] = tuple(columns)

    def __iter__(self) -> Iterator[Row]:
        for path in self._paths:
            for source in self._sources(path, self._reading):
                yield from self._rows(source)

    def _sources(self, path: Path, reading: Reading) -> Iterable[Source]:
        return self._pipes.get(path) or sources(path, reading)

    def _rows(self, source: Source) -> Iterator[Row]:
        table, gaps = source.table, dict.fromkeys(self.columns)
        late: dict[str, None] = {}
        for record, text in source:
            cells = {**gaps, **record.cells}
            if len(cells) > len(gaps):
                late.update({key: None for key in cells if key not in gaps})
            yield Row(cells, text, table.file, record.line)
        if late:
            self._reading.notify(
                f"{table.file}: the keys {listed(late)} first appear too late to become columns; "
                "add them to the first record to keep them."
            )


def read_rows(paths: Sequence[Path], reading: Reading = DEFAULT_READING) -> Rows:
    """Checks the paths and finds the columns at once; the rows are read as they are asked for."""
    return Rows(existing(paths), reading)
