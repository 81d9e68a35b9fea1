"""`read_batches`: the rows of files to predict or encode, none left out and in their order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from gemel.data.batches import BATCH_CHARACTERS, BATCH_ROWS, coalesce, count_characters, table_batches
from gemel.data.dataset import Dataset
from gemel.data.files import Locations, as_paths, is_pipe
from gemel.data.kinds import SAMPLE_ROWS
from gemel.data.media.items import Kind
from gemel.data.probing import check_media
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.schema import open_tables
from gemel.data.set_rows import gather_sets
from gemel.data.table import Table, listed, peek

MEDIA_BATCH_ROWS = 256  # few enough for ranks to share a small folder, and for a batch's heat maps to be held


def read_batches(
    data: Locations, reading: Reading = DEFAULT_READING, kind: Kind = "text"
) -> Iterator[Dataset]:
    """One row for every row or set of the files, blank ones included, in order and in batches.

    There is at least one batch, and all have the same `columns`, `schema` and `is_sets`. Rows are read as
    they are asked for, but images, sounds and the sets that a column names are gathered in memory first.
    """
    paths = as_paths(data)
    if kind != "text":
        tables = (each for path in paths for each in open_tables(path, reading, kind))
        batches = [batch for table, schema in tables for batch in table_batches(table, schema, reading, kind)]
        rows = check_media(Dataset.concat(batches or [Dataset.from_items([], kind)]), reading, paths)
        return _cut(gather_sets(rows, reading.notify))
    pipes = {path: list(_peeked(path, reading)) for path in paths if is_pipe(path)}
    empty = _empty_batch(each for path in paths for each in pipes.get(path) or _peeked(path, reading.quiet()))
    stream = (
        batch
        for path in paths
        for table, schema, _ in pipes.get(path) or _peeked(path, reading)
        for batch in _table_rows(table, schema, reading, empty)
    )
    if empty.schema.set:
        return _cut(gather_sets(Dataset.concat([empty, *stream]), reading.notify))
    head, coalesced = peek(coalesce(stream), 1)
    return coalesced if head else iter([empty])


def _peeked(path: Path, reading: Reading) -> Iterator[tuple[Table, Schema, bool]]:
    """Each table with its schema, and whether its first rows hold lists of texts."""
    for table, schema in open_tables(path, reading):
        head, records = peek(table, SAMPLE_ROWS if schema.text and not table.plain else 0)
        has_lists = any(isinstance(record.cells.get(schema.text[0]), list) for record in head)
        yield replace(table, records=records), schema, has_lists


def _empty_batch(tables: Iterable[tuple[Table, Schema, bool]]) -> Dataset:
    """No rows, under the union of the tables' columns. A set has no one value in its text columns."""
    columns: dict[str, None] = {}
    first, is_sets = Schema(), False
    for table, schema, has_lists in tables:
        columns.update(dict.fromkeys(table.columns))
        first = replace(first if first.text else schema, set=first.set or schema.set)
        is_sets |= has_lists or schema.set is not None
    names = tuple(name for name in columns if not (is_sets and name in first.text))
    return replace(Dataset.from_items([]), is_sets=is_sets, schema=first, columns=names)


def _table_rows(table: Table, schema: Schema, reading: Reading, like: Dataset) -> Iterator[Dataset]:
    keys: dict[str, object] = {}
    for batch in table_batches(table, schema, reading, "text", lists=like.is_sets):
        for cells in batch.cells:
            keys.update(cells)
        yield replace(batch, is_sets=like.is_sets, schema=like.schema, columns=like.columns)
    if late := [key for key in keys if key not in (*like.columns, *like.schema.text, *schema.text)]:
        reading.notify(
            f"{table.file}: the keys {listed(late)} first appear too late to become columns; "
            "add them to the first record to keep them."
        )


def _cut(rows: Dataset) -> Iterator[Dataset]:
    start, characters, most = 0, 0, BATCH_ROWS if rows.kind == "text" else MEDIA_BATCH_ROWS
    for row in range(len(rows)):
        characters += count_characters(rows.members(row))
        if row + 1 < len(rows) and (characters >= BATCH_CHARACTERS or row + 1 - start >= most):
            yield rows.take(range(start, row + 1))
            start, characters = row + 1, 0
    yield rows.take(range(start, len(rows)))
