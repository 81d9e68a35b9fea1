"""The published model of a fit: which one `auto` stands for, and how it is opened."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import regex

from gemel.data import Dataset
from gemel.data.markup import strip_markup
from gemel.data.media import Kind
from gemel.errors import GemelError
from gemel.model import Model, as_model, is_published
from gemel.progress import Listener, Progress
from gemel.vectors.encoder import Encoder, Joined

AUTO = "auto"
ENGLISH = "hf:intfloat/e5-small-v2"
MULTILINGUAL = "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGES = "hf:facebook/dinov2-small"
PURPOSES = {ENGLISH: "English text", MULTILINGUAL: "text that is not all English", IMAGES: "images"}
MOST_SAMPLE_TOKENS = 1_000_000  # about four minutes of one core
SMALL_CORPUS_TOKENS, SMALL_CORPUS_IMAGES = 5_000_000, 100_000
SMALL_CORPUS = "That is little data to learn from; --published auto adds a downloaded model, which may help."

# Links, handles and hashtags are of no language.
WORD = regex.compile(r"(?:https?:|www\.|[@#])\S+|([\p{L}\p{M}]{2,})")
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 1000, 500
# Of the letters of an English text, more than this share are in words of the dictionary.
FEWEST_KNOWN = 0.6
# Of English text messages, slang makes one in twenty look foreign.
MOST_FOREIGN = 0.1


def choose_published(name: str, kind: Kind, items: Sequence[Any] = ()) -> str:
    """Return `hf:NAME` for `auto`, by the kind of the `items` and their language, or else `name` itself."""
    if not (isinstance(name, str) and (name == AUTO or is_published(name))):
        raise GemelError(f"The published model cannot be {name!r}; give auto or hf:NAME.")
    if kind == "sound":
        raise GemelError("gemel runs published models only on texts and images; go without one for sounds.")
    if name != AUTO:
        return name
    if kind == "image":
        return IMAGES
    sample = items[:: -(-len(items) // SAMPLE_TEXTS) or 1]
    return MULTILINGUAL if sum(map(_is_foreign, sample)) > MOST_FOREIGN * len(sample) else ENGLISH


def open_published(name: str, threads: int | None = None, listener: Listener | None = None) -> Model:
    """Return `hf:NAME` with an encoder that is fast, caches its vectors and reports its progress."""
    model = as_model(name)
    return replace(model, encoder=_freeze(model.encoder, threads, listener))


def find_published(name: str, kind: Kind, items: Sequence[Any], listener: Listener) -> Model:
    """Say which published model `name` stands for beside these `items`, and open it."""
    chosen = choose_published(name, kind, items)
    purpose = f", for {PURPOSES[chosen]}" if name == AUTO and chosen in PURPOSES else ""
    listener(Progress(f"Using the published model {chosen}{purpose}."))
    if (model := as_model(chosen)).kind != kind:
        raise GemelError(f"{chosen} is for {model.kind}s, but the data holds {kind}s; give another, or auto.")
    return model


def join_published(model: Model, published: Model | None, threads: int | None, listener: Listener) -> Model:
    """Return `model` for a fit, with `published` beside it in the place of any that an earlier fit added."""
    own = [each for each in model.encoder.members if not _is_frozen(each)]
    added = list(filter(_is_frozen, model.encoder.members))
    if not (published or added):
        return model
    if published:
        added = [_match_view(published.encoder, model.encoder.members[0])]
    return replace(model, encoder=Joined((*own, *(_freeze(each, threads, listener) for each in added))))


def limit_sample(sample: Dataset | None, model: Model) -> Dataset | None:
    """Return as many of the first rows of a pile's `sample` as are worth a published encoder's time."""
    if not (sample and sample.kind == "text" and any(map(_is_frozen, model.encoder.members))):
        return sample
    from gemel.neural.frozen import estimate_tokens

    tokens = np.cumsum([0, *map(estimate_tokens, sample.items)])[sample.offsets[:-1]]
    return sample.take(np.flatnonzero(tokens < MOST_SAMPLE_TOKENS))


def would_gain(model: Model) -> bool:
    """Whether `model` was pretrained on so little that a published one is likely to know more."""
    if model.encoder.is_published or len(model.encoder.members) > 1:
        return False
    if model.kind == "text":
        return 0 < model.history.tokens < SMALL_CORPUS_TOKENS
    return model.kind == "image" and 0 < model.history.documents < SMALL_CORPUS_IMAGES


def _freeze(encoder: Encoder, threads: int | None, listener: Listener | None) -> Encoder:
    from gemel.neural.frozen import Job, freeze  # loads PyTorch

    return freeze(encoder, Job(True, threads, listener))


def _is_frozen(encoder: Encoder) -> bool:
    """Whether `_freeze` made it, told without loading PyTorch."""
    return hasattr(encoder, "job")


def _match_view(published: Any, own: Any) -> Any:
    """Show it what the `own` encoder sees: an image's edges too, but in its crop and its ranges of values."""
    if own.kind != "image":
        return published
    crop, intensities = own.inputs.crop, own.inputs.intensities or published.inputs.intensities
    return replace(
        published, inputs=replace(published.inputs, crop=crop, resize=None, intensities=intensities)
    )


def _is_foreign(text: str) -> bool:
    """Markup is left out, since it is English in every language."""
    import simplemma  # slow to import

    words = list(filter(None, WORD.findall(strip_markup(text)[:SAMPLE_CHARACTERS].lower())))
    known = sum(len(word) for word in words if simplemma.is_known(word, "en"))
    return known < FEWEST_KNOWN * sum(map(len, words))
