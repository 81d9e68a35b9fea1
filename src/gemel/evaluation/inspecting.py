"""Looking into models: what made them, how they use their features, and what they take to be near."""

import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from gemel.data import Reading, as_texts, read_texts
from gemel.data.media import Listing, list_media
from gemel.errors import GemelError
from gemel.evaluation.facts import facts_of
from gemel.evaluation.feature_use import FeatureUse, feature_use
from gemel.history import History
from gemel.model import Model, as_model
from gemel.recipes import Recipe
from gemel.search import Index
from gemel.text.shards import split_sentences
from gemel.validation import as_count
from gemel.vectors.encoder import Floats

if TYPE_CHECKING:
    from gemel.evaluation.reconstructing import Reconstruction

MOST_WORDS, MOST_MEDIA = 10_000, 2000
DECODER_STEPS = 500


@dataclass(frozen=True)
class Near:
    text: str
    score: float


@dataclass(frozen=True)
class Subject:
    name: str
    facts: Mapping[str, str]  # for people to read
    recipe: Recipe | None
    history: History
    features: FeatureUse | None  # None if there was nothing that it knows to measure it on
    nearest: Mapping[str, tuple[Near, ...]]  # by query; empty for one of which it knows nothing
    reconstruction: "Reconstruction | None" = None  # of images or sounds


@dataclass(frozen=True)
class Inspection:
    subjects: tuple[Subject, ...]
    items: int | None  # how many sentences, images or sounds; None where each model's own words stood in
    queries: tuple[str, ...]
    kind: str = "text"


def inspect(
    things: Any,
    *,
    on: Any = None,
    queries: str | Iterable[str] = (),
    k: int = 5,
    seed: int = 0,
    reading: Reading | None = None,
    steps: int = DECODER_STEPS,
) -> Inspection:
    """Describe a Model, Classifier or Index, a list of them, or a dictionary of them by name.

    A path stands for the model in it. Features are measured on a sample of the sentences of `on`, which
    is read as for `pretrain`, or else on each model's frequent words. Each of the `queries` gets its
    `k` nearest sentences of that sample. For models of images or sounds, a decoder learns for so many
    `steps` to draw a sample of `on` from their vectors.
    """
    asked = tuple(dict.fromkeys(as_texts([queries] if isinstance(queries, str) else list(queries))))
    if asked and on is None:
        raise GemelError("A query needs sentences to be near to; name some with --on DATA.")
    count, seed = as_count(k, "k", 1), as_count(seed, "seed", 0)
    if not isinstance(things, Mapping):
        listed = things if isinstance(things, list | tuple) else [things]
        things = {
            os.fspath(thing) if isinstance(thing, str | os.PathLike) else f"model {number}": thing
            for number, thing in enumerate(listed, 1)
        }
    models = {name: _model_of(thing) for name, thing in things.items()}
    kind, *others = dict.fromkeys(model.kind for model in models.values()) or ["text"]
    if on is not None and others:
        raise GemelError(
            f"Models of {kind}s and of {others[0]}s cannot read the same data; inspect them apart."
        )
    if on is not None and kind != "text":
        if asked:
            raise GemelError(f"Queries are for text; search {kind}s with gemel index and gemel search.")
        sample = _sampled(list_media(on, reading or Reading()), seed)
        drawn = (
            _drawn(name, things[name], model, sample, as_count(steps, "steps", 0))
            for name, model in models.items()
        )
        return Inspection(tuple(drawn), len(sample), (), kind)
    sentences = None if on is None else _sentences(read_texts(on, reading or Reading()), seed)
    subjects = []
    for name, model in models.items():
        encoder = model.encoder
        texts = sentences or list(islice(model.words, MOST_WORDS))
        vectors = encoder.encode(texts) if texts else np.empty((0, model.width), np.float32)
        nearest = {query: _nearest(model, query, texts, vectors, count) for query in asked}
        facts = facts_of(things[name], model)
        subjects.append(Subject(name, facts, model.recipe, model.history, feature_use(vectors), nearest))
    return Inspection(tuple(subjects), len(sentences) if sentences else None, asked)


def _sampled(listing: Listing, seed: int) -> Listing:
    """In random order."""
    chosen = np.random.default_rng(seed).permutation(len(listing))[:MOST_MEDIA]
    return replace(listing, items=[listing[number] for number in chosen])


def _drawn(name: str, thing: Any, model: Model, sample: Listing, steps: int) -> Subject:
    """Each of several joined encoders has its own size of image, so they get no decoder."""
    from gemel.evaluation.reconstructing import reconstruct, shrunk
    from gemel.neural.vision.encoder import VisionEncoder

    if isinstance(model.encoder, VisionEncoder):
        arrays = np.stack([each[len(each) // 2] for each in model.encoder.pieces_of(sample) if len(each)])
        vectors = model.encoder.of_pieces(arrays)
        reconstruction = reconstruct(shrunk(arrays), vectors, steps) if steps else None
    else:
        vectors, reconstruction = model.encoder.encode(sample), None
    facts = facts_of(thing, model)
    return Subject(name, facts, model.recipe, model.history, feature_use(vectors), {}, reconstruction)


def _sentences(texts: Iterable[str], seed: int) -> list[str]:
    """An even sample of the texts is split, and an even sample of those sentences is kept."""
    from gemel.classify.sampling import Sample  # its package takes a second to import

    documents, sentences = Sample(seed), Sample(seed + 1)
    deque(documents.watch(texts), maxlen=0)
    split = chain.from_iterable(map(split_sentences, documents.texts()))
    deque(sentences.watch(" ".join(sentence.split()) for sentence in split), maxlen=0)
    if not (found := sentences.texts()):
        raise GemelError("The data of --on holds no text; give files or texts that hold sentences.")
    return found


def _nearest(model: Model, query: str, texts: Sequence[str], vectors: Floats, k: int) -> tuple[Near, ...]:
    vector = model.encoder.encode([query])
    if not vector.any():
        return ()
    scores, known = model.score(vector[0], vectors), np.asarray(vectors.any(axis=1))
    best = (row for row in np.argsort(-scores, kind="stable") if known[row] and texts[row] != query)
    return tuple(Near(texts[row], float(scores[row])) for row in islice(best, k))


def _model_of(thing: Any) -> Model:
    return thing.model if isinstance(thing, Index) else as_model(getattr(thing, "model_", thing))
