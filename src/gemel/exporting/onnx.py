"""A folder with `model.onnx` and what makes its input: `tokenizer.json`, or for pixels `input.json`."""

import json
from dataclasses import asdict
from pathlib import Path

from tokenizers import Tokenizer

from gemel.data.reading import warn
from gemel.errors import GemelError
from gemel.model import Model
from gemel.recipes.stages import Network, Shape
from gemel.storage.atomic import atomic_folder


def write(model: Model, out: Path, force: bool) -> None:
    (_write_text if model.kind == "text" else _write_media)(model, out, force)
    if model.encoder.has_learned_similarity:
        warn(f"{out} holds the encoder without its learned similarity.")


def _write_media(model: Model, out: Path, force: bool) -> None:
    from gemel.neural.onnx import trace_vision
    from gemel.neural.vision.encoder import VisionEncoder

    if not isinstance(model.encoder, VisionEncoder):
        raise GemelError("The format onnx holds one encoder; export each of the joined models by itself.")
    with atomic_folder(out, force=force) as draft:
        (draft / "model.onnx").write_bytes(trace_vision(model.encoder))
        (draft / "input.json").write_text(
            json.dumps({"kind": model.kind, **asdict(model.encoder.inputs)}), "ascii"
        )


def _write_text(model: Model, out: Path, force: bool) -> None:
    from gemel.neural.onnx import trace_text
    from gemel.neural.text.encoder import TextEncoder

    encoder, table = model.encoder, model.table
    if table and (table.settings.bits or table.spells_unknown_words):
        option = "bits" if table.settings.bits else "ngrams"
        raise GemelError(
            f"An ONNX graph cannot express this model's {option}; train with --option {option}=false."
        )
    if table and table is encoder:
        network = Network(activation="none", output="mean")
        encoder = TextEncoder.over(table, Shape(similarity=table.similarity, network=network), 0)
    if not isinstance(encoder, TextEncoder):
        raise GemelError("The format onnx holds one encoder of text; export each such model by itself.")
    tokeniser = Tokenizer.from_str(encoder.tokeniser.to_str())
    tokeniser.enable_padding()
    with atomic_folder(out, force=force) as draft:
        (draft / "model.onnx").write_bytes(trace_text(encoder))
        (draft / "tokenizer.json").write_bytes(tokeniser.to_str().encode())
    if table is not model.encoder:
        warn(f"{out} reads a text in one piece; cut those over {encoder.longest} tokens, as gemel does.")
