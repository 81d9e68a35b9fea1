"""Parquet, streamed in batches."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from gemel.data import limits
from gemel.data.files import COMPRESSED_ENDINGS, STANDARD_INPUT, name_of, watch_file
from gemel.data.packed import BLOCK_BYTES, whole
from gemel.data.table import HEAD_CHARACTERS, Record, Table
from gemel.errors import GemelError

BATCH_ROWS = 128  # few, because a long text that recurs is stored once but comes out in every row


def parquet_table(path: Path, blocks: Iterable[bytes]) -> Table:
    """The format starts at its end, so the `blocks` of a pipe or a compressed file are first gathered."""
    import pyarrow
    import pyarrow.parquet

    file, check_unchanged = name_of(path), watch_file(path)
    in_place = path != STANDARD_INPUT and path.is_file() and path.suffix.lower() not in COMPRESSED_ENDINGS
    content = None if in_place else whole(blocks, limits.LARGEST_WHOLE, file, "give the unpacked file")
    try:
        # Left to itself, Arrow reads whole row groups ahead and keeps them.
        source = path if content is None else io.BytesIO(content)
        opened = pyarrow.parquet.ParquetFile(source, pre_buffer=False, buffer_size=BLOCK_BYTES)
        groups = map(opened.metadata.row_group, range(opened.num_row_groups))
        size, columns = sum(group.total_byte_size for group in groups), tuple(opened.schema_arrow.names)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise _damaged(file, error) from None
    packed = path.stat().st_size if content is None else len(content)
    limits.check_expansion(size, packed, limits.FREE_EXPANSION, file, "export it without compression")
    rows = max(1, min(BATCH_ROWS, HEAD_CHARACTERS * opened.metadata.num_rows // max(1, size)))
    return Table(file, columns, _records(opened, rows, file, check_unchanged))


def _records(
    opened: Any, batch_rows: int, file: str, check_unchanged: Callable[[], None]
) -> Iterator[Record]:
    import pyarrow

    try:
        with opened:
            batches = opened.iter_batches(batch_size=batch_rows, use_threads=False)
            for number, cells in enumerate((row for batch in batches for row in _rows(batch)), 1):
                yield Record(cells, number)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        check_unchanged()
        raise _damaged(file, error) from None
    check_unchanged()


def _rows(batch: Any) -> Iterator[dict[str, object]]:
    names = batch.schema.names
    return (dict(zip(names, row, strict=True)) for row in zip(*map(_values, batch.columns), strict=True))


def _values(column: Any) -> list[object]:
    """Python has no nanoseconds and no year 10000, and on Windows it may lack the time zones."""
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError, KeyError):
        import pyarrow

        if pyarrow.types.is_timestamp(column.type):
            column = column.cast(pyarrow.timestamp(column.type.unit))
        return list(column.cast(pyarrow.string()).to_pylist())


def _damaged(file: str, error: Exception) -> GemelError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return GemelError(f"{file} cannot be read as Parquet ({cause}); export or copy it again.")
