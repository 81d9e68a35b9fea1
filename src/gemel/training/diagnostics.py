"""Signs that a run cannot learn, or has not: none of them may pass as a quiet success."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.errors import GemelError
from gemel.history import StageHistory
from gemel.media import MediaCorpus
from gemel.model import Model
from gemel.table.encoder import TableEncoder
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

SAMPLE = 1000
# Under either of these a model is hardly better than its random start.
FEWEST_TOKENS, FEWEST_DISTINCT = 10_000, 100
# Healthy rows stay within tens.
LARGEST_VALUE = 1e4
# The mean cosine of unrelated frequent tokens from which a table counts as collapsed.
COLLAPSED = 0.95
FEWEST_SAMPLES = 20
# Layers have collapsed if no feature varies over some items by this share of the largest value.
FEWEST_ITEMS, LEAST_SPREAD = 16, 1e-3


def rate_option(target: str, history: StageHistory) -> str:
    """Return the option that sets a target's learning rate."""
    return "network.rate" if history.neural and target != "words" else f"{target}.rate"


def corpus_warnings(corpus: Corpus | MediaCorpus, kind: str) -> Iterator[str]:
    """Yield a warning if the corpus is mostly repeats, or very small."""
    sample = np.unique(np.linspace(0, count_items(corpus) - 1, SAMPLE).astype(int))
    if isinstance(corpus, MediaCorpus):
        items: Iterator[NDArray[Any]] = (corpus[number] for number in sample)
    else:
        items = (corpus.ids[corpus.documents[i] : corpus.documents[i + 1]][:SAMPLE] for i in sample)
    if (distinct := len({hash(item.tobytes()) for item in items})) <= len(sample) / 10:
        yield (
            f"Only {distinct} of {len(sample)} {kind}s looked at differ, and repeats teach nothing; "
            f"remove them and give more varied {kind}s."
        )
    elif isinstance(corpus, MediaCorpus):
        if corpus.pieces < FEWEST_DISTINCT:
            yield f"{len(corpus)} {kind}s are too few to learn much from; give more, with or without labels."
    elif len(corpus.ids) < FEWEST_TOKENS or np.count_nonzero(corpus.counts) < FEWEST_DISTINCT:
        yield (
            f"{len(corpus.ids):,} tokens, {np.count_nonzero(corpus.counts):,} of them distinct, are "
            "too little to learn much from; give more unlabelled text."
        )


def count_items(corpus: Corpus | MediaCorpus) -> int:
    return len(corpus) if isinstance(corpus, MediaCorpus) else len(corpus.documents) - 1


def check_encoder(
    model: Model, corpus: Corpus | MediaCorpus, history: StageHistory, *, collapse: bool
) -> None:
    """Raise if training has diverged or, where `collapse` is watched, gives all items one vector."""
    if model.table:
        _check_rows(model.table, history, collapse=collapse and model.table is model.encoder)
    if model.table is not model.encoder:
        _check_vectors(_sample_vectors(model.encoder, corpus), history, collapse=collapse)


def _sample_vectors(encoder: Any, corpus: Corpus | MediaCorpus) -> Floats:
    """Return the vectors of a few short and distinct items from all over the corpus."""
    if isinstance(corpus, MediaCorpus):
        numbers = np.linspace(0, len(corpus) - 1, FEWEST_ITEMS + 4, dtype=int)
        firsts = (corpus.shape.pieces(corpus[number])[0] for number in numbers)
        return np.asarray(
            encoder.encode_pieces(np.stack([*{each.tobytes(): each for each in firsts}.values()]))
        )
    starts = np.linspace(0, len(corpus.ids) - 1, 2 * FEWEST_ITEMS, dtype=int)
    texts = {corpus.tokeniser.decode(corpus.ids[start : start + 12].tolist()) for start in starts}
    return np.asarray(encoder.encode(sorted(texts)))


def _check_rows(encoder: TableEncoder, history: StageHistory, *, collapse: bool) -> None:
    where = f"by step {history.steps} of {' and '.join(history.targets)}"
    if not max(encoder.rows.max(), -encoder.rows.min()) < LARGEST_VALUE:
        rates = " or ".join(dict.fromkeys(f"{rate_option(name, history)}=..." for name in history.targets))
        raise GemelError(f"Training diverged {where}: the rows grew without bound; lower --option {rates}")
    frequent = np.argsort(-encoder.counts, kind="stable")[: min(SAMPLE, np.count_nonzero(encoder.counts))]
    if collapse and len(frequent) >= FEWEST_DISTINCT and encoder.width > 2:
        directions = l2_normalise(encoder.rows[frequent])
        cosines = np.einsum("tw,tw->t", directions, np.roll(directions, len(frequent) // 2, axis=0))
        if cosines.mean() > COLLAPSED:
            raise GemelError(
                f"Training collapsed {where}: all tokens have nearly the same vector; add negatives, "
                "lower the rate, or allow it with --option stop_on_collapse=false."
            )


def _check_vectors(vectors: Floats, history: StageHistory, *, collapse: bool) -> None:
    where = f"by step {history.steps} of {' and '.join(history.targets)}"
    if not np.isfinite(vectors).all():
        raise GemelError(f"Training diverged {where}: the vectors overflow; lower --option network.rate=...")
    if (
        collapse
        and len(vectors) >= FEWEST_ITEMS
        and vectors.std(axis=0).max() < LEAST_SPREAD * abs(vectors).max()
    ):
        raise GemelError(
            f"Training collapsed {where}: all items have nearly the same vector; lower --option "
            "network.rate=..., or allow it with --option stop_on_collapse=false."
        )


def loss_warnings(history: StageHistory) -> Iterator[str]:
    """Yield a warning for each target that found no example, or whose loss rose."""
    for name in history.targets if history.steps else ():
        losses = [sample.losses[name] for sample in history.samples if name in sample.losses]
        option = f"--option {rate_option(name, history)}=..."
        if not losses:
            yield f"The {name} target found no pairs; give texts of several different words each."
        elif len(losses) >= FEWEST_SAMPLES and fmean(losses[-5:]) > 1.05 * max(losses[:3]):
            yield f"The {name} loss rose, so that target learned nothing; lower {option}"
