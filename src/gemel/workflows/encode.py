"""`encode`: the vectors of files of any size, streamed into a NumPy file."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from numpy.lib.format import write_array_header_1_0

from gemel.data import Dataset, Reading, read_batches
from gemel.data.files import Location, Locations
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import peek
from gemel.distributed import Ranks
from gemel.errors import GemelError
from gemel.model import AnyModel, as_model, encode_rows, with_least_size
from gemel.storage.atomic import atomic_write, lock_output
from gemel.vectors.encoder import Floats


class Encoded(NamedTuple):
    """The shape of the matrix that was written, and how many of its rows are zero."""

    rows: int
    width: int
    nothing_known: int


def encode(
    model: AnyModel,
    data: Locations,
    out: Location,
    *,
    merge: str = "mean",
    reading: Reading = DEFAULT_READING,
    force: bool = False,
    distributed: bool = False,
) -> Encoded:
    """Write a float32 matrix to `out`, an .npy file, with one row for each row or set of the files.

    With `distributed`, the ranks that torchrun has started share the batches, and each must make this call.
    """
    path = Path(out)
    if path.suffix.lower() != ".npy":
        raise GemelError(f"{out} does not end in .npy, but vectors are written as a NumPy file; rename it.")
    opened, ranks = as_model(model), Ranks.connect(distributed)
    ranks.check_same(opened.history, "weights")
    reading = with_least_size(reading, opened.encoder)

    def encode_batch(batch: Dataset) -> Floats:
        return encode_rows(opened.encoder, batch.drop_blank_items() if batch.is_sets else batch, merge)[0]

    with ExitStack() as stack:
        ranks.run_on_first(lambda: stack.enter_context(lock_output(path, force=force)))
        draft = ranks.run_on_first(lambda: stack.enter_context(atomic_write(path)))
        file = stack.enter_context((draft if ranks.is_first else Path(os.devnull)).open("wb"))
        blocks = ranks.map(encode_batch, read_batches(data, reading, opened.kind), _checksum)
        written = _write_npy(file, blocks)
    if written.nothing_known:
        cause = "texts hold nothing that the model knows" if opened.kind == "text" else "rows were skipped"
        reading.notify(f"{written.nothing_known:,} of {written.rows:,} {cause}, and got zero vectors.")
    return written


def _checksum(batch: Dataset) -> int:
    """Ranks may know the same file by different paths, so of an image or sound only the header counts."""
    items = (item if isinstance(item, str) else str(item and item.header) for item in batch.items)
    return zlib.crc32("\n".join(items).encode(errors="replace"))


def _write_npy(file: IO[bytes], blocks: Iterator[Floats]) -> Encoded:
    """The header has room for any number of rows, and is written again once that is known."""
    (first,), blocks = peek(blocks, 1)
    rows, width, blank = 0, first.shape[1], 0
    header = {"descr": "<f4", "fortran_order": False}
    write_array_header_1_0(file, {**header, "shape": (rows, width)})
    for vectors in blocks:
        file.write(vectors.astype("<f4", copy=False).tobytes())
        rows, blank = rows + len(vectors), blank + int((~vectors.any(axis=1)).sum())
    file.seek(0)
    write_array_header_1_0(file, {**header, "shape": (rows, width)})
    return Encoded(rows, width, blank)
