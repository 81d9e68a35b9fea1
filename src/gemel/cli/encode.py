"""`gemel encode`."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice, tee
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Option

from gemel.cli import options as flags
from gemel.cli.outputs import check_file
from gemel.cli.printing import note, say, say_json
from gemel.cli.reading import MEDIA, reads
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading, Rows
    from gemel.distributed import Ranks
    from gemel.model import Model
    from gemel.vectors.encoder import Floats


@reads("set", *MEDIA)
def encode(
    model: flags.ModelPath,
    data: flags.Data,
    out: Annotated[Path, Option("-o", "--out", metavar="OUT.npy", help="The NumPy file to write.")],
    merge: flags.Merge = "mean",
    *,
    reading: "Reading",
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Write one vector for each row or set, in the order of the input."""
    from gemel.data import read_batches, read_rows
    from gemel.distributed import Ranks
    from gemel.model import as_model
    from gemel.storage.atomic import atomic_write, lock_output

    if out.suffix.lower() != ".npy":
        raise GemelError(f"{out} does not end in .npy, but vectors are written as a NumPy file; rename it.")
    check_file(out, data)
    opened, ranks = as_model(model), Ranks.connect()
    ranks.check_same(opened.history, "weights")
    with ExitStack() as stack:
        ranks.run_on_first(lambda: stack.enter_context(lock_output(out, force=force)))
        draft = ranks.run_on_first(lambda: stack.enter_context(atomic_write(out)))
        file = stack.enter_context((draft if ranks.is_first else Path(os.devnull)).open("wb"))
        if opened.kind == "text":
            blocks = _text_vectors(opened, read_rows(data, reading), merge, ranks)
        else:
            batches = read_batches(data, reading, opened.kind)
            blocks = ranks.map(lambda rows: opened.encode(rows, merge=merge), batches, len)
        count, width, blank = _write(file, blocks)
    if blank:
        cause = "texts hold nothing that the model knows" if opened.kind == "text" else "rows were skipped"
        note(f"Warning: {blank:,} of {count:,} {cause}, and got zero vectors.")
    if json:
        say_json({"out": out, "rows": count, "width": width, "nothing_known": blank})
    else:
        say(f"Wrote {count:,} vectors of width {width} to {out}")


def _text_vectors(model: "Model", rows: "Rows", merge: str, ranks: "Ranks") -> Iterator["Floats"]:
    """In blocks. The first is empty, and tells the width even if there are no rows."""
    from gemel.data import Sets
    from gemel.table.encoder import BATCH_CHARACTERS, BATCH_TEXTS
    from gemel.text.batches import batches
    from gemel.vectors.merges import merged

    def encoded(sets: Sets) -> "Floats":
        vectors = model.encoder.encode(sets.items)
        return merged(merge, vectors, sets.bounds) if rows.are_sets else vectors

    ahead, behind = tee(rows)
    jobs = (
        Sets.of(row.texts or ("",) for row in islice(behind, len(batch)))
        for batch in batches((row.text for row in ahead), BATCH_CHARACTERS, BATCH_TEXTS)
    )
    yield encoded(Sets.of([[""]]))[:0]
    yield from ranks.map(
        encoded, jobs, lambda sets: zlib.crc32("\n".join(sets.items).encode(errors="replace"))
    )


def _write(file: IO[bytes], blocks: Iterator["Floats"]) -> tuple[int, int, int]:
    """How many vectors there were, their width, and how many are zero. The header has room for any count."""
    from numpy.lib.format import write_array_header_1_0

    count = width = blank = 0

    def write_header() -> None:
        file.seek(0)
        write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (count, width)})

    for number, vectors in enumerate(blocks):
        if number == 0:
            width = vectors.shape[1]
            write_header()
        file.write(vectors.astype("<f4", copy=False).tobytes())
        count, blank = count + len(vectors), blank + int((~vectors.any(axis=1)).sum())
    write_header()
    return count, width, blank
