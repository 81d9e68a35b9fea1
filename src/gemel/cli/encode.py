"""`gemel encode`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gemel.cli import options as flags
from gemel.cli.printing import say, say_json
from gemel.workflows.outputs import check_file

if TYPE_CHECKING:
    from gemel.data import Reading


@flags.reads("set", *flags.MEDIA)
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
    import gemel

    check_file(out, data)
    written = gemel.encode(model, data, out, merge=merge, reading=reading, force=force, distributed=True)
    if json:
        say_json({"out": out, **written._asdict()})
    else:
        say(f"Wrote {written.rows:,} vectors of width {written.width} to {out}")
