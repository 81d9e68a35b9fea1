"""Writing a model in a format that other programs open: sentence-transformers, word2vec or ONNX."""

import bz2
import gzip
import json
import lzma
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors.numpy import save
from tokenizers import Tokenizer, models

from gemel.data.files import format_ending
from gemel.data.table import listed
from gemel.errors import GemelError, warn
from gemel.model import AnyModel, Model, as_model
from gemel.recipes.stages import Network, Shape
from gemel.storage.atomic import atomic_folder, atomic_write, lock_output
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.table.encoder import TableEncoder
from gemel.text.tokeniser import list_tokens
from gemel.vectors.encoder import Floats, Joined

STATIC_MODEL_FILES = {
    # By their older names, which every version of sentence-transformers knows.
    "modules.json": [
        {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
        {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
    ],
    # Without the null, model2vec would cut texts at 512 tokens.
    "config.json": {"model_type": "model2vec", "normalize": True, "max_length": None},
    "config_sentence_transformers.json": {"prompts": {}, "similarity_fn_name": "cosine"},
}
# gensim takes a file's compression from its name.
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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
    if isinstance(opened.encoder, Joined):
        raise GemelError(
            "An export holds one encoder, and this model joins several; export each by itself, "
            "or fit with --teacher in place of --published."
        )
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


def _write_sentence_transformers(model: Model, out: Path, force: bool) -> None:
    """Write a static model. Its readers take the plain mean of rows, so weights and centre are folded in."""

    def refuse(reason: str, remedy: str) -> GemelError:
        return GemelError(f"The sentence-transformers format {reason}; {remedy}.")

    table = model.encoder
    if not isinstance(table, TableEncoder):
        raise refuse("is written for a plain table, which this model is not", "export as onnx")
    if table.settings.bits:
        raise refuse("cannot round a text's vector to bits", "train with the similarity cosine")
    if table.similarity != "cosine":
        raise refuse(
            f"scores by cosine, but this model by {table.similarity}",
            "export as word2vec, or train with the similarity cosine",
        )
    if table.spells_unknown_words:
        raise refuse(
            "cannot spell unknown words from their n-grams, as this model does",
            "export as word2vec, or train with --option ngrams=false",
        )
    with atomic_folder(out, force=force) as draft:
        for name, document in STATIC_MODEL_FILES.items():
            (draft / name).write_text(json.dumps(document, indent=1))
        (draft / "tokenizer.json").write_bytes(table.tokeniser.to_str().encode())
        (draft / "model.safetensors").write_bytes(save({"embeddings": table.weighted_rows}))


def _write_word2vec(model: Model, out: Path, force: bool) -> None:
    """Write whole words with their vectors, the frequent ones first."""
    table = model.encoder
    if not isinstance(table, TableEncoder):
        raise GemelError("The word2vec format holds a plain table, which this model is not; export as onnx.")
    if not model.words and not isinstance(table.tokeniser.model, models.WordLevel):
        raise GemelError("This model has no list of whole words; export it as sentence-transformers.")
    if table.settings.bits:
        raise GemelError("The word2vec format holds floats, not bits; train with --option bits=false.")
    opener = OPENERS.get(out.suffix.lower(), open)
    with lock_output(out, force=force), atomic_write(out) as draft, opener(draft, "wb") as file:
        words, vectors = _encode_whole_words(model, table)
        spaced = {word for word in words if len(word.encode().split()) > 1}
        kept = [number for number in np.flatnonzero(vectors.any(axis=1)) if words[number] not in spaced]
        file.write(f"{len(kept)} {model.width}\n".encode())
        binary, numbers = (
            format_ending(out) == ".bin",
            b" ".join([b"%.9g"] * model.width),
        )  # exact for float32
        for number in kept:
            vector = vectors[number]
            row = vector.astype("<f4").tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(words[number].encode() + b" " + row + b"\n")
    if spaced:
        warn(f"{out} lacks the words with a space, which its format cannot hold: {listed(sorted(spaced))}.")
    if table.similarity != "cosine":
        warn(f"{out} cannot say that its vectors are for {table.similarity}; other programs assume cosine.")
    if table.spells_unknown_words:
        warn(f"{out} holds the known words alone; other programs cannot spell the rest from n-grams.")


def _encode_whole_words(model: Model, table: TableEncoder) -> tuple[list[str], Floats]:
    """Return every row of a table of words at its own length; of any other, the corpus's words encoded."""
    if not isinstance(table.tokeniser.model, models.WordLevel):
        taught = list_tokens(table.tokeniser)[table.own_shape[0] :] if table.own_shape else []
        words = list(dict.fromkeys([*model.recurring_words, *taught]))
        return words, table.encode(words)
    order = np.argsort(-table.counts, kind="stable")
    order = order[table.weights[order] > 0]
    tokens = list_tokens(table.tokeniser)
    return [tokens[number] for number in order], table.weighted_rows[order] / table.weights[order, None]


def _write_onnx(model: Model, out: Path, force: bool) -> None:
    """Write `model.onnx` and what makes its input: `tokenizer.json`, or for pixels `input.json`."""
    from gemel.neural.onnx import trace_text, trace_vision
    from gemel.neural.text.encoder import TextEncoder
    from gemel.neural.vision.encoder import VisionEncoder

    encoder, table = model.encoder, model.table
    if table and (table.settings.bits or table.spells_unknown_words):
        option = "bits" if table.settings.bits else "ngrams"
        raise GemelError(
            f"An ONNX graph cannot express this model's {option}; train with --option {option}=false."
        )
    if table and table is encoder:
        network = Network(activation="none", output="mean")
        encoder = TextEncoder.from_table(table, Shape(similarity=table.similarity, network=network), 0)
    encoder = cast(TextEncoder | VisionEncoder, encoder)
    with atomic_folder(out, force=force) as draft:
        if isinstance(encoder, VisionEncoder):
            (draft / "model.onnx").write_bytes(trace_vision(encoder))
            (draft / "input.json").write_text(
                json.dumps({"kind": model.kind, **asdict(encoder.inputs)}), "ascii"
            )
        else:
            tokeniser = Tokenizer.from_str(encoder.tokeniser.to_str())
            tokeniser.enable_padding()
            (draft / "model.onnx").write_bytes(trace_text(encoder))
            (draft / "tokenizer.json").write_bytes(tokeniser.to_str().encode())
    if isinstance(model.encoder, TextEncoder):
        warn(
            f"{out} reads a text in one piece; cut those over {model.encoder.longest} tokens, as gemel does."
        )
    if model.encoder.has_learned_similarity:
        warn(f"{out} holds the encoder without its learned similarity.")


FORMATS = {
    "sentence-transformers": _write_sentence_transformers,
    "word2vec": _write_word2vec,
    "onnx": _write_onnx,
}
