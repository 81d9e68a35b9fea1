"""word2vec's file of whole words, the frequent ones first: text, or binary if its name says so."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.files import ending_of
from gemel.data.reading import warn
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.model import Model
from gemel.storage.atomic import atomic_write, lock_output
from gemel.table.encoder import TableEncoder
from gemel.text.tokeniser import token_names
from gemel.vectors.encoder import Floats

# gensim takes a file's compression from its name.
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def write(model: Model, out: Path, force: bool) -> None:
    encoder = model.table
    if encoder is None or encoder is not model.encoder:
        raise GemelError("The word2vec format holds a plain table, which this model is not; export as onnx.")
    if not model.words and type(encoder.tokeniser.model).__name__ != "WordLevel":
        raise GemelError("This model has no list of whole words; export it as sentence-transformers.")
    if encoder.settings.bits:
        raise GemelError("The word2vec format holds floats, not bits; train with --option bits=false.")
    with (
        lock_output(out, force=force),
        atomic_write(out) as draft,
        OPENERS.get(out.suffix.lower(), open)(draft, "wb") as file,
    ):
        words, vectors = _whole_words(model, encoder)
        spaced = {word for word in words if len(word.encode().split()) > 1}
        kept = [number for number in np.flatnonzero(vectors.any(axis=1)) if words[number] not in spaced]
        file.write(f"{len(kept)} {model.width}\n".encode())
        binary, numbers = ending_of(out) == ".bin", b" ".join([b"%.9g"] * model.width)  # exact for float32
        for number in kept:
            vector = vectors[number]
            row = vector.astype("<f4").tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(words[number].encode() + b" " + row + b"\n")
    if spaced:
        warn(f"{out} lacks the words with a space, which its format cannot hold: {listed(sorted(spaced))}.")
    if encoder.similarity != "cosine":
        warn(f"{out} cannot say that its vectors are for {encoder.similarity}; other programs assume cosine.")
    if encoder.spells_unknown_words:
        warn(f"{out} holds the known words alone; other programs cannot spell the rest from n-grams.")


def _whole_words(model: Model, encoder: TableEncoder) -> tuple[list[str], Floats]:
    """A table of words gives every row at its own length; any other encodes its corpus's frequent words."""
    if type(encoder.tokeniser.model).__name__ != "WordLevel":
        words = list(model.recurring_words)
        return words, encoder.encode(words)
    order = np.argsort(-encoder.counts, kind="stable")
    order = order[encoder.weights[order] > 0]
    names = token_names(encoder.tokeniser)
    return [names[number] for number in order], encoder.folded[order] / encoder.weights[order, None]
