"""`gemel encode`."""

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
    from gemel.model import Model
    from gemel.read import Reading, Rows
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
    import numpy as np

    from gemel.model import as_model
    from gemel.read import read_rows
    from gemel.read.media import list_media
    from gemel.store.placing import placed_file

    if out.suffix.lower() != ".npy":
        raise GemelError(f"{out} does not end in .npy, but vectors are written as a NumPy file; rename it.")
    check_file(out, data)
    opened = as_model(model)
    with placed_file(out, force=force) as draft, draft.open("xb") as file:
        if opened.kind == "text":
            count, width, blank = _write_vectors(file, opened, read_rows(data, reading), merge)
        else:
            vectors = opened.encode(list_media(data, reading), merge=merge)
            (count, width), blank = vectors.shape, int((~vectors.any(axis=1)).sum())
            np.save(file, vectors)
    if blank:
        cause = "texts hold nothing that the model knows" if opened.kind == "text" else "rows were skipped"
        note(f"Warning: {blank:,} of {count:,} {cause}, and got zero vectors.")
    if json:
        say_json({"out": out, "rows": count, "width": width, "nothing_known": blank})
    else:
        say(f"Wrote {count:,} vectors of width {width} to {out}")


def _write_vectors(file: IO[bytes], model: "Model", rows: "Rows", merge: str) -> tuple[int, int, int]:
    """How many vectors there were, their width, and how many are zero. The header has room for any count."""
    from numpy.lib.format import write_array_header_1_0

    from gemel.read import Sets
    from gemel.table.encoder import BATCH_CHARACTERS, BATCH_TEXTS
    from gemel.text.batches import batches
    from gemel.vectors.merges import merged

    def encoded(sets: Sets) -> "Floats":
        vectors = model.encoder.encode(sets.items)
        return merged(merge, vectors, sets.bounds) if rows.are_sets else vectors

    def write_header(count: int) -> None:
        file.seek(0)
        write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (count, width)})

    count, width, blank = 0, encoded(Sets.of([[""]])).shape[1], 0
    write_header(0)
    ahead, behind = tee(rows)
    for batch in batches((row.text for row in ahead), BATCH_CHARACTERS, BATCH_TEXTS):
        vectors = encoded(Sets.of(row.texts or ("",) for row in islice(behind, len(batch))))
        file.write(vectors.astype("<f4", copy=False).tobytes())
        count += len(batch)
        blank += int((~vectors.any(axis=1)).sum())
    write_header(count)
    return count, width, blank
