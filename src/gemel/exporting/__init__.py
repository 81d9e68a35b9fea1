"""Models as files that other programs open."""

import os
from pathlib import Path

from gemel.errors import GemelError
from gemel.exporting import onnx, sentence_transformers, word2vec
from gemel.model import AnyModel, as_model

__all__ = ["export"]

FORMATS = {
    "sentence-transformers": sentence_transformers.write,
    "word2vec": word2vec.write,
    "onnx": onnx.write,
}


def export(model: AnyModel, format: str, out: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write `model` to `out`, whole or not at all. `force` replaces an earlier, unchanged export.

    `sentence-transformers` is a folder, which model2vec opens too. `word2vec` is a file, binary if its
    name ends in `.bin`. `onnx` is a folder with a graph and, for text, its tokeniser.
    A model that the format cannot express is refused with the reason.
    """
    if format not in FORMATS:
        raise GemelError(f"There is no format {format!r}; choose one of {', '.join(FORMATS)}.")
    opened = as_model(model)
    if opened.kind != "text" and format != "onnx":
        raise GemelError(f"The format {format} is for text, and this model for {opened.kind}s; choose onnx.")
    FORMATS[format](opened, Path(out), force)
