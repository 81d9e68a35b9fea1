"""The topics of a pile: k-means on the model's vectors, and the words that tell each cluster."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from gemel.classify.features.cache import FeatureCache
from gemel.data import Dataset, as_dataset
from gemel.model import AnyModel, as_model
from gemel.text.terms import is_unspaced, split_terms
from gemel.validation import as_count
from gemel.vectors.encoder import Encoder, Floats, Ints

# By default the topics grow as the root of the rows, up to as many as a person takes in at a glance.
ROWS_A_SQUARED_TOPIC, MOST_TOPICS = 10, 30
CLUSTERED_ROWS, RESTARTS = 10_000, 4  # the other rows only join their nearest centre
WORDS_A_TOPIC = 10
READ_ROWS, READ_CHARACTERS = 300, 5000  # of each topic and of each row, to find its words
LEAST_RATIO = 2  # by which a telling word is more frequent in its topic than in the others
FEWEST_ROWS = 3  # of its topic, that have a telling word
LINK = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Topic:
    rows: tuple[int, ...]
    """The most typical first, but for copies of earlier rows, which come last."""
    words: tuple[str, ...]
    """The most telling first. Images and sounds have none."""


def find_topics(model: AnyModel, X: Any, n: int | None = None, *, seed: int = 0) -> list[Topic]:
    """Return at most `n` topics of the rows of `X`, the largest first. By default there are up to 30.

    Each row is in one topic, unless the model knows nothing of it, as of an empty text.
    """
    model, rng = as_model(model), np.random.default_rng(as_count(seed, "seed", 0))
    n = None if n is None else as_count(n, "n", 1)
    data = as_dataset(X, kind=model.kind)
    if not len(data):
        return []
    features = FeatureCache(model, data, merge="mean", ngrams=False).select(["embeddings"])
    everything = np.arange(len(data))
    vectors = np.hstack(list(features.transform(features.fit(everything), everything).values()))
    known = np.asarray(vectors.any(axis=1))
    is_first = np.isin(everything, np.unique(np.array(data.keys, object), return_index=True)[1])
    if not len(sample := rng.permutation(np.flatnonzero(known & is_first))[:CLUSTERED_ROWS]):
        return []
    n = n or int(np.clip((len(sample) / ROWS_A_SQUARED_TOPIC) ** 0.5, 2, MOST_TOPICS))
    cosines = vectors @ _fit_centres(vectors[sample], n, seed).T
    order = np.lexsort((-cosines.max(axis=1), ~is_first))
    order = order[known[order]]
    nearest = cosines.argmax(axis=1)[order]
    clusters = sorted((order[nearest == each] for each in np.unique(nearest)), key=len, reverse=True)
    words: Sequence[tuple[str, ...]] = [()] * len(clusters)
    if data.kind == "text":
        read = (rng.permutation(rows[is_first[rows]])[:READ_ROWS] for rows in clusters)
        words = _find_words([features.clean(rows) for rows in read], model.encoder.members[0])
    return [Topic(tuple(rows.tolist()), each) for rows, each in zip(clusters, words, strict=True)]


def _fit_centres(vectors: Floats, n: int, seed: int) -> Floats:
    n = min(n, len(np.unique(vectors, axis=0)))
    centres: Floats = normalize(KMeans(n, n_init=RESTARTS, random_state=seed).fit(vectors).cluster_centers_)
    return centres


def _split_words(text: str, encoder: Encoder) -> list[str]:
    """Where a script has no spaces, the tokens learned from the pile are the nearest thing to words."""
    text = LINK.sub(" ", text)
    if encoder.is_published or not is_unspaced(text):
        return [term for term in split_terms(text) if len(term) > 1 or not term.isascii()]
    parts = encoder.parts(text)
    tokens = (text[start:end].strip().casefold() for start, end in zip(parts.starts, parts.ends, strict=True))
    return [token for token in tokens if len(token) > 1 and token[0].isalnum()]


def _find_words(topics: Sequence[Dataset], encoder: Encoder) -> list[tuple[str, ...]]:
    """Rank each topic's words by how much more frequent they are there, times the root of their frequency."""
    texts = [" ".join(rows.members(row))[:READ_CHARACTERS] for rows in topics for row in range(len(rows))]
    if not any(words := [_split_words(text, encoder) for text in texts]):
        return [()] * len(topics)
    vectorizer = CountVectorizer(analyzer=set)
    has_term, ends = vectorizer.fit_transform(words), np.cumsum([0, *map(len, topics)])
    terms, total, found = vectorizer.get_feature_names_out(), has_term.sum(axis=0).A1, []
    for start, end in pairwise(ends):
        inside: Ints = has_term[start:end].sum(axis=0).A1
        outside = total - inside
        ratios = inside / max(inside.sum(), 1) / ((outside + 1) / (outside.sum() + 1))
        scores = np.sqrt(inside) * np.log(np.maximum(ratios / LEAST_RATIO, 1)) * (inside >= FEWEST_ROWS)
        best = np.argsort(-scores, kind="stable")[:WORDS_A_TOPIC]
        found.append(tuple(terms[best[scores[best] > 0]]))
    return found
