"""`inspect`: what made a model, how it uses its features, and which sentences it takes to be near."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.api import load
from gemel.data import Dataset, DataSource, Reading, as_texts, read_texts
from gemel.data.media import Kind, MediaItem
from gemel.data.probing import check_media
from gemel.errors import GemelError
from gemel.history import History
from gemel.model import Model, as_model
from gemel.recipes import Recipe
from gemel.reuse import Reuse
from gemel.search import Index
from gemel.text.sampling import sample_texts
from gemel.text.shards import split_sentences
from gemel.validation import as_count
from gemel.vectors.encoder import Floats

if TYPE_CHECKING:
    from gemel.evaluation.reconstruction import Reconstruction

MOST_WORDS, MOST_MEDIA = 10_000, 2000
DECODER_STEPS = 500
UNUSED = 0.01  # a feature that varies by less than this share of the widest one tells nothing


@dataclass(frozen=True, eq=False)
class FeatureUse:
    """Over the vectors of `items` sentences or words. Each array is sorted, highest first."""

    items: int
    means: NDArray[np.float64]  # (width,): the dissertation's figures 3.1, 3.13 and 3.14
    spreads: NDArray[np.float64]  # (width,): standard deviations
    singular_values: NDArray[np.float64]  # of the centred vectors
    unused: int
    effective_rank: float  # how many directions, equally used, would have this spectrum's entropy


@dataclass(frozen=True)
class Near:
    text: str
    score: float


@dataclass(frozen=True)
class Subject:
    """What `inspect` found out about one model, classifier or index."""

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

    A path will do for each. Features are measured on a sample of the sentences of `on`, which
    is read as for `pretrain`, or else on each model's frequent words. Each of the `queries` gets its
    `k` nearest sentences of that sample. For models of images or sounds, a decoder learns for so many
    `steps` to draw a sample of `on` from their vectors.
    """
    asked = tuple(dict.fromkeys(as_texts([queries] if isinstance(queries, str) else list(queries))))
    if asked and on is None:
        raise GemelError("A query needs sentences to be near to; name some with --on DATA.")
    count, seed = as_count(k, "k", 1), as_count(seed, "seed", 0)
    named = _load_things(things)
    models = {name: _get_model(thing) for name, thing in named.items()}
    kinds: list[Kind] = [model.kind for model in models.values()] or ["text"]
    kind, *others = dict.fromkeys(kinds)
    if on is not None and others:
        raise GemelError(
            f"Models of {kind}s and of {others[0]}s cannot read the same data; inspect them apart."
        )
    if on is not None and kind != "text":
        if asked:
            raise GemelError(f"Queries are for text; search {kind}s with gemel index and gemel search.")
        sample = _sample_media(DataSource.of(on, reading or Reading(), kind), seed)
        steps = as_count(steps, "steps", 0)
        subjects = (_inspect_media(name, thing, sample, steps) for name, thing in named.items())
        return Inspection(tuple(subjects), len(sample), (), kind)
    sentences = None if on is None else _sample_sentences(read_texts(on, reading or Reading()), seed)
    subjects = (_inspect_text(name, thing, sentences, asked, count) for name, thing in named.items())
    return Inspection(tuple(subjects), len(sentences) if sentences else None, asked)


def measure_feature_use(vectors: Floats) -> FeatureUse | None:
    """Return the spread and the spectrum of the vectors. Zero vectors, of unknown items, are left out."""
    known = vectors[vectors.any(axis=1)].astype(np.float64)
    if len(known) < 2:
        return None
    means, spreads = known.mean(axis=0), known.std(axis=0)
    values = np.linalg.svd(known - means, compute_uv=False)
    shares = values[values > 0] / values.sum()
    rank = float(np.exp(-shares @ np.log(shares))) if len(shares) else 0.0
    unused = int(np.count_nonzero(spreads <= UNUSED * spreads.max()))
    return FeatureUse(len(known), np.sort(means)[::-1], np.sort(spreads)[::-1], values, unused, rank)


def _load_things(things: Any) -> dict[str, Any]:
    """Return them by name, with each path opened."""
    if not isinstance(things, Mapping):
        listed = things if isinstance(things, list | tuple) else [things]
        things = {
            os.fspath(thing) if isinstance(thing, str | os.PathLike) else f"model {number}": thing
            for number, thing in enumerate(listed, 1)
        }
    return {
        name: load(each) if isinstance(each, str | os.PathLike) else each for name, each in things.items()
    }


def _get_model(thing: Any) -> Model:
    held: Any = thing.model if isinstance(thing, Index | Reuse) else getattr(thing, "model_", thing)
    return as_model(held)


def _inspect_text(
    name: str, thing: Any, sentences: list[str] | None, queries: Sequence[str], k: int
) -> Subject:
    model = _get_model(thing)
    texts = sentences or list(islice(model.words, MOST_WORDS))
    vectors = model.encoder.encode(texts) if texts else np.empty((0, model.width), np.float32)
    nearest = {query: _find_nearest(model, query, texts, vectors, k) for query in queries}
    facts = _describe_thing(thing) | _describe_model(model)
    return Subject(name, facts, model.recipe, model.history, measure_feature_use(vectors), nearest)


def _sample_media(source: DataSource, seed: int) -> list[MediaItem]:
    """Return a sample in random order, without the files that may be skipped."""
    items = source.load().items
    chosen = np.random.default_rng(seed).permutation(len(items))[:MOST_MEDIA]
    sample = Dataset.from_items([items[number] for number in chosen], source.kind)
    return list(filter(None, check_media(sample, source.reading, ()).items))


def _inspect_media(name: str, thing: Any, sample: list[MediaItem], steps: int) -> Subject:
    """Describe a model of images or sounds. Joined encoders differ in image size, and get no decoder."""
    from gemel.evaluation.reconstruction import reconstruct
    from gemel.neural.vision.encoder import VisionEncoder

    model = _get_model(thing)
    if isinstance(model.encoder, VisionEncoder):
        arrays = np.stack([each[len(each) // 2] for each in model.encoder.decode_pieces(sample) if len(each)])
        vectors = model.encoder.encode_pieces(arrays)
        reconstruction = reconstruct(arrays, vectors, steps) if steps else None
    else:
        vectors, reconstruction = model.encoder.encode(sample), None
    facts = _describe_thing(thing) | _describe_model(model)
    return Subject(name, facts, model.recipe, model.history, measure_feature_use(vectors), {}, reconstruction)


def _sample_sentences(texts: Iterable[str], seed: int) -> list[str]:
    """An even sample of the texts is split, and an even sample of those sentences is kept."""
    split = chain.from_iterable(map(split_sentences, sample_texts(texts, seed)))
    if not (found := sample_texts((" ".join(sentence.split()) for sentence in split), seed + 1)):
        raise GemelError("The data of --on holds no text; give files or texts that hold sentences.")
    return found


def _find_nearest(
    model: Model, query: str, texts: Sequence[str], vectors: Floats, k: int
) -> tuple[Near, ...]:
    vector = model.encoder.encode([query])
    if not vector.any():
        return ()
    scores, known = model.score(vector[0], vectors), np.asarray(vectors.any(axis=1))
    best = (row for row in np.argsort(-scores, kind="stable") if known[row] and texts[row] != query)
    return tuple(Near(texts[row], float(scores[row])) for row in islice(best, k))


def _describe_thing(thing: Any) -> dict[str, str]:
    """Return what an index or a classifier holds besides its model, for people to read."""
    if isinstance(thing, Index):
        search = "approximate" if thing.approximate else "exact"
        return {"kind": "index", "holds": f"{len(thing):,} items", "search": search}
    if not hasattr(thing, "labels_"):
        return {"kind": "model"}
    facts = {"kind": "classifier of sets" if thing.takes_sets_ else "classifier"}
    for column, classes in thing.labels_.items():
        of = f" of {column}" if len(thing.labels_) > 1 else ""
        facts["tags" if thing.has_tags_ else f"classes{of}"] = (
            f"{len(classes):,}: {', '.join(map(str, classes))}"
        )
        if settings := thing.hyperparameters_.get(column):
            facts[f"features{of}"] = ", ".join(f"{name} {w:.2g}" for name, w in settings.weights.items() if w)
    if thing.finetuning_:
        facts["fine-tuning"] = thing.finetuning_.summary
    columns = {"text columns": thing.columns_.text, "label columns": thing.columns_.labels}
    return facts | {name: ", ".join(names) for name, names in columns.items() if names}


def _describe_model(model: Model) -> dict[str, str]:
    history, encoder = model.history, model.encoder
    similarity = "a learned similarity" if encoder.has_learned_similarity else encoder.similarity
    facts = {
        "recipe": model.recipe.name if model.recipe else "none: another program trained it",
        "vectors": f"{model.width} wide, scored by {similarity}",
        "parameters": f"{model.parameters:,}",
    }
    if inputs := getattr(model.encoder, "inputs", None):
        facts["reads"] = str(inputs)
    if history.documents:
        tokens = f", {history.tokens:,} tokens" if history.tokens else ""
        threads = f"{history.threads} threads" if history.threads > 1 else "one thread"
        facts["corpus"] = f"{history.documents:,} items{tokens}"
        facts["training"] = f"{history.seconds:,.1f} s on {threads}, seed {history.seed}"
        facts["training"] += "" if history.finished else ", stopped before its end"
    if history.earlier:
        facts["started from"] = f"a model trained for {history.earlier.seconds:,.1f} s"
    return facts
