"""Models as files that other programs open."""

import os
from pathlib import Path

from gemel.data.reading import warn
from gemel.errors import GemelError
from gemel.exporting import onnx, sentence_transformers, word2vec
from gemel.model import AnyModel, as_model
from gemel.storage.manifest import MANIFEST, read_manifest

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
    Of a classifier only the encoder is written, and a warning says so.
    """
    if format not in FORMATS:
        raise GemelError(f"There is no format {format!r}; choose one of {', '.join(FORMATS)}.")
    opened = as_model(getattr(model, "model_", model))
    if opened.kind != "text" and format != "onnx":
        raise GemelError(f"The format {format} is for text, and this model for {opened.kind}s; choose onnx.")
    FORMATS[format](opened, Path(out), force)
    if _is_classifier(model):
        warn(
            f"{out} holds the classifier's encoder without its classes: it gives vectors, not predictions. "
            "To predict elsewhere, copy the classifier's folder and open it with gemel.load."
        )


def _is_classifier(model: object) -> bool:
    """Whether `model` is a fitted classifier, or the folder of one."""
    if isinstance(model, list | tuple):
        return any(map(_is_classifier, model))
    if isinstance(model, str | os.PathLike) and (Path(model) / MANIFEST).is_file():
        return bool(read_manifest(Path(model)).get("kind") == "classifier")
    return hasattr(model, "classes_")
