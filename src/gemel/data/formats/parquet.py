"""Parquet, streamed in batches, with the columns of a Hive partition."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gemel.data import limits
from gemel.data.archives import BLOCK_BYTES
from gemel.data.files import STANDARD_INPUT
from gemel.data.formats.input_file import InputFile
from gemel.data.streams import join_blocks, watch_file
from gemel.data.table import HEAD_CHARACTERS, Record, Table, distinct_names
from gemel.errors import GemelError

ENDINGS = (".parquet", ".pq")
SIGNATURE = b"PAR1\x15"
BATCH_ROWS = 128  # few, because a long text that recurs is stored once but comes out in every row
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # as Python writes it, so that 007 stays text


def is_parquet(file: InputFile) -> bool:
    return file.start.startswith(SIGNATURE)


def read_parquet(file: InputFile) -> Table:
    """Return a Parquet file's table. It is read from its end, so a pipe or packed file is held whole."""
    import pyarrow
    import pyarrow.parquet

    path, name, check_unchanged = file.path, file.name, watch_file(file.path)
    in_place = path != STANDARD_INPUT and path.is_file() and path.suffix.lower() == file.ending
    content = (
        None if in_place else join_blocks(file.blocks, limits.LARGEST_WHOLE, name, "give the unpacked file")
    )
    try:
        # Left to itself, Arrow reads whole row groups ahead and keeps them.
        source = path if content is None else io.BytesIO(content)
        opened = pyarrow.parquet.ParquetFile(source, pre_buffer=False, buffer_size=BLOCK_BYTES)
        groups = map(opened.metadata.row_group, range(opened.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        columns = distinct_names(opened.schema_arrow.names)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise _damaged(name, error) from None
    packed = path.stat().st_size if content is None else len(content)
    limits.check_expansion(size, packed, limits.FREE_EXPANSION, name, "export it without compression")
    batch_rows = max(1, min(BATCH_ROWS, HEAD_CHARACTERS * opened.metadata.num_rows // max(1, size)))
    partition = {key: value for key, value in _hive_partition(path).items() if key not in columns}
    rows = enumerate(_rows(opened, batch_rows, name, check_unchanged), 1)
    records = (Record(dict(zip(columns, row, strict=True), **partition), number) for number, row in rows)
    return Table(name, (*columns, *partition), records)


def _hive_partition(path: Path) -> dict[str, object]:
    """Return the cells that the folders above a file stand for, as in `label=spam/part-0.parquet`."""
    cells: dict[str, object] = {}
    for folder in reversed(list(takewhile(lambda folder: "=" in folder.name[1:], path.parents))):
        key, value = map(unquote, folder.name.split("=", 1))
        cells[key] = None if value == HIVE_NULL else int(value) if INTEGER.fullmatch(value) else value
    return cells


def _rows(
    opened: Any, batch_rows: int, file: str, check_unchanged: Callable[[], None]
) -> Iterator[tuple[object, ...]]:
    import pyarrow

    try:
        with opened:
            for batch in opened.iter_batches(batch_size=batch_rows, use_threads=False):
                yield from zip(*map(_values, batch.columns), strict=True)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        check_unchanged()
        raise _damaged(file, error) from None
    check_unchanged()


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
