"""From the records of tables to batches of a `Dataset`. `read_batches` streams every row, in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gemel.data.columns import is_text_name
from gemel.data.dataset import Cells, Dataset
from gemel.data.files import Locations, as_paths, is_pipe
from gemel.data.kinds import SAMPLE_ROWS, cell_items
from gemel.data.labels import cell_label
from gemel.data.media.items import Kind, MediaItem
from gemel.data.probing import check_media
from gemel.data.reading import DEFAULT_READING, Reading, Schema
from gemel.data.schema import FILE, open_tables
from gemel.data.set_rows import gather_sets
from gemel.data.table import Record, Table, joined_text, listed, peek
from gemel.data.tags import list_tags
from gemel.data.values import members
from gemel.errors import GemelError

MEDIA_BATCH_ROWS = 256  # few enough for ranks to share a small folder, and for a batch's heat maps to be held

BATCH_ROWS, BATCH_CHARACTERS = 2048, 2_000_000  # a batch's features then take some tens of megabytes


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


def table_texts(
    table: Table, schema: Schema, reading: Reading, *, lists: bool = False
) -> Iterator[tuple[Record, Any]]:
    """Each record with its text. With `lists`, a cell that holds a list gives a list of texts."""
    columns, missing, first = schema.text, 0, 0
    for record in table:
        cell = record.cells.get(columns[0]) if lists and len(columns) == 1 else None
        try:
            text = (
                _listed_texts(cell, columns[0])
                if isinstance(cell, list)
                else joined_text(record.cells, columns)
            )
        except GemelError as error:
            raise GemelError(f"{table.file}, line {record.line}: {error}") from None
        if not text and record.cells.keys().isdisjoint(columns):
            missing, first = missing + 1, first or record.line
        yield record, text
    if missing:
        reading.notify(
            f"{table.file}, line {first}: the key {listed(columns)} is missing "
            f"({missing} such in all), so the text counts as empty."
        )


def table_batches(
    table: Table, schema: Schema, reading: Reading, kind: Kind, *, lists: bool = True
) -> Iterator[Dataset]:
    """A row for each record, in batches. Sets are named but not gathered, and no media file is opened."""
    is_file = kind != "text" and table.plain

    def batch(rows: Sequence[tuple[Record, Any]]) -> Dataset:
        cells = [record.cells for record, _ in rows]
        locations = [table.file if is_file else f"{table.file}:{record.line}" for record, _ in rows]
        if is_file:
            values = [MediaItem(Path(table.file))]
        elif kind == "text":
            values = [text for _, text in rows]
        else:
            base, column = Path(table.file).parent, schema.text[0]
            values = [cell_items(each, column, base, at) for each, at in zip(cells, locations, strict=True)]
        return replace(build_dataset(kind, values, locations, cells, schema), columns=table.columns)

    pending, characters = [], 0
    for row in (
        table_texts(table, schema, reading, lists=lists) if kind == "text" else ((r, "") for r in table)
    ):
        pending.append(row)
        characters += len(row[1]) if isinstance(row[1], str) else sum(map(len, row[1]))
        if characters >= BATCH_CHARACTERS or len(pending) >= BATCH_ROWS:
            yield batch(pending)
            pending, characters = [], 0
    if pending:
        yield batch(pending)


def coalesce(batches: Iterable[Dataset]) -> Iterator[Dataset]:
    """Join small batches, such as those of a folder with one text in each file."""
    pending: list[Dataset] = []
    rows = characters = 0
    for batch in batches:
        pending.append(batch)
        rows, characters = rows + len(batch), characters + count_characters(batch.items)
        if rows >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield Dataset.concat(pending)
            pending, rows, characters = [], 0, 0
    if pending:
        yield Dataset.concat(pending)


def count_characters(items: Sequence[Any]) -> int:
    """Return the total length of texts, and 0 for images or sounds."""
    return sum(map(len, items)) if items and isinstance(items[0], str) else 0


def build_dataset(
    kind: Kind, values: Sequence[Any], locations: Sequence[str], cells: Sequence[Cells], schema: Schema
) -> Dataset:
    """Rows whose `values` are checked items, lists of them, or dicts of visit -> list.

    `schema` says which of the `cells` give the rows' labels, sets and visits.
    """

    def labels(name: str) -> list[Any]:
        """For pretraining, each combination of tags is one label."""
        return [
            str(list_tags(cell, at))
            if isinstance(cell := each.get(name), list) and cell[1:]
            else cell_label(cell, at)
            for each, at in zip(cells, locations, strict=True)
        ]

    def names(name: str | None) -> list[str | None]:
        found = (
            (cell_label(each.get(name), at) for each, at in zip(cells, locations, strict=True))
            if name
            else ()
        )
        return [None if value is None else str(value) for value in found]

    data = replace(
        Dataset.from_items(values, kind),
        locations=locations,
        cells=cells,
        visits=names(schema.visit),
        names=names(schema.set),
        labels={name: labels(name) for name in schema.labels},
        schema=schema,
    )
    if any(isinstance(value, list | dict) for value in values):
        data = _flatten(data)
    if schema.set and kind != "text" and schema.set not in cells[0]:
        data = replace(
            data, names=[_set_by_place(data.members(row)[0], schema.set) for row in range(len(data))]
        )
    if schema.visit:
        for item, visit, location in zip(data.items, data.visits, data.locations, strict=True):
            if visit is None and (kind != "text" or item.strip()):
                raise GemelError(
                    f"{location} has nothing in column {schema.visit!r}; give every row a visit."
                )
    return replace(data, is_sets=True) if schema.set else data


def _flatten(data: Dataset) -> Dataset:
    """Turn the items that are lists or dicts into sets. An empty list becomes one blank text."""
    sets = [list(members(value)) or [(None, "")] for value in data.items]
    flat = data.regroup(range(len(sets)), [[row] * len(each) for row, each in enumerate(sets)])
    visits = [visit for each in sets for visit, _ in each]
    return replace(
        flat,
        items=[item for each in sets for _, item in each],
        visits=flat.visits or (visits if any(visits) else ()),
        is_sets=True,
    )


def _set_by_place(item: MediaItem, unit: str) -> str | None:
    if not isinstance(item.source, Path):
        return None
    return (item.source if unit == FILE else item.source.parent).as_posix()


def _listed_texts(values: Sequence[object], column: str) -> list[str]:
    """A member of the list may be an object with a text, as exports of posts have them."""

    def unwrap(value: object) -> object:
        keys = [key for key in value if is_text_name(key)] if isinstance(value, Mapping) else []
        return value[keys[0]] if isinstance(value, Mapping) and len(keys) == 1 else value

    return [joined_text({column: unwrap(value)}, [column]) for value in values]
