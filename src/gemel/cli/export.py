"""`gemel export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gemel.cli.options import Force, Json, ModelPath
from gemel.cli.printing import say, say_json


def export(
    model: ModelPath,
    format: Annotated[
        str,
        Option("--format", metavar="NAME", help="sentence-transformers (model2vec too), word2vec or onnx."),
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT", help="A folder; for word2vec a file, binary if .bin.")
    ],
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a model in a format that other programs open."""
    from gemel import exporting

    exporting.export(model, format, out, force=force)
    if json:
        say_json({"format": format, "out": out})
    else:
        say(f"Wrote {out} as {format}.")
