"""Parquet, streamed in batches."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.read.files import COMPRESSED_ENDINGS, byte_blocks
from gemel.read.table import HEAD_ROWS, Record, Table


def parquet_table(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        packed = path.suffix.lower() in COMPRESSED_ENDINGS
        file = pyarrow.parquet.ParquetFile(io.BytesIO(b"".join(byte_blocks(path))) if packed else path)
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from None
    return Table(str(path), tuple(file.schema_arrow.names), _records(file, path))


def _records(file: Any, path: Path) -> Iterator[Record]:
    import pyarrow

    try:
        with file:
            rows = (row for batch in file.iter_batches(batch_size=HEAD_ROWS) for row in batch.to_pylist())
            for number, cells in enumerate(rows, 1):
                yield Record(cells, number)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> GemelError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return GemelError(f"{path} cannot be read as Parquet ({cause}); export or copy it again.")
