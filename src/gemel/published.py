"""The published model of a fit: which one `auto` stands for, and how it is opened."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import regex
import simplemma

from gemel.data.media import Kind
from gemel.model import Model, as_model
from gemel.progress import Listener

AUTO = "auto"
ENGLISH = "hf:intfloat/e5-small-v2"
MULTILINGUAL = "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGES = "hf:facebook/dinov2-small"

# Links, handles and hashtags are of no language.
WORD = regex.compile(r"(?:https?:|www\.|[@#])\S+|([\p{L}\p{M}]{2,})")
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 1000, 500
# Of the letters of an English text, more than this share are in words of the dictionary.
FEWEST_KNOWN = 0.6
# Of English text messages, slang makes one in twenty look foreign.
MOST_FOREIGN = 0.1


def choose_published(name: str, kind: Kind, items: Sequence[Any] = ()) -> str:
    """Return `hf:NAME` for `auto`, by the kind of the `items` and their language, or else `name` itself."""
    if name != AUTO:
        return name
    if kind != "text":
        return IMAGES
    sample = items[:: -(-len(items) // SAMPLE_TEXTS) or 1]
    return MULTILINGUAL if sum(map(_is_foreign, sample)) > MOST_FOREIGN * len(sample) else ENGLISH


def open_published(name: str, threads: int | None = None, listener: Listener | None = None) -> Model:
    """Return `hf:NAME` with an encoder that is fast, caches its vectors and reports its progress."""
    model = as_model(name)
    from gemel.neural.frozen import Job, freeze

    return replace(model, encoder=freeze(model.encoder, Job(True, threads, listener)))


def _is_foreign(text: str) -> bool:
    words = list(filter(None, WORD.findall(text[:SAMPLE_CHARACTERS].lower())))
    known = sum(len(word) for word in words if simplemma.is_known(word, "en"))
    return known < FEWEST_KNOWN * sum(map(len, words))
