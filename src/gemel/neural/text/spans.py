"""Spans of a corpus: sampling them, and bucketing them by length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gemel.recipes.targets import SpanTarget
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Ints

# A bucket is closed at a span of this share of its longest one.
LIKE_LENGTH = 0.75
# Fewer rows than these multiply too slowly. A recurrent layer multiplies only one token of each at a time.
FEWEST_ROWS, FEWEST_RECURRENT_ROWS = 12, 32


@dataclass(frozen=True)
class Spans:
    """Span `i` is `corpus.ids[starts[i]:starts[i] + lengths[i]]`, and none is empty."""

    starts: Ints
    lengths: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | Ints) -> Spans:
        return Spans(self.starts[which], self.lengths[which])

    @staticmethod
    def concatenate(parts: Sequence[Spans]) -> Spans:
        return Spans(np.concatenate([p.starts for p in parts]), np.concatenate([p.lengths for p in parts]))

    def crop(self, rng: np.random.Generator, settings: SpanTarget) -> Spans:
        """Return a random part of each span that is too long or, with `subspans`, of every span."""
        shortest = min(settings.shortest, settings.span) if settings.subspans else settings.span
        lengths = np.minimum(self.lengths, rng.integers(shortest, settings.span + 1, len(self)))
        return Spans(self.starts + rng.integers(self.lengths - lengths + 1), lengths)

    def padded(self) -> Ints:
        """Return (spans, longest): each token's place in the corpus. The padding repeats a span's last."""
        return self.starts[:, None] + np.minimum(np.arange(self.lengths.max()), self.lengths[:, None] - 1)


def bucket_by_length(lengths: Ints, most_tokens: float = np.inf, fewest: int = FEWEST_ROWS) -> list[Ints]:
    """Return the numbers of the spans in buckets that need little padding, longest first."""
    order = np.argsort(-lengths, kind="stable")
    falling, buckets, start = -lengths[order], [], 0
    while start < len(order):
        stop = max(int(np.searchsorted(falling, LIKE_LENGTH * falling[start])), start + fewest)
        stop = len(order) if len(order) - stop < fewest // 2 else stop
        stop = int(min(stop, start + max(1, most_tokens / -falling[start])))
        buckets.append(order[start:stop])
        start = stop
    return buckets


class SentenceSampler:
    """Draws random sentences of a corpus, and their neighbours. Sentences are known by their numbers."""

    def __init__(self, corpus: Corpus) -> None:
        self._documents = corpus.documents
        self._bounds = np.unique(corpus.documents if corpus.sentences is None else corpus.sentences)
        self._firsts = np.searchsorted(self._bounds, corpus.documents)

    def draw(self, rng: np.random.Generator, count: int, *, others: int = 0) -> Ints:
        """Return sentences. With `others` 1 each has a next one; with 2 its document has a third."""
        if not others:
            return rng.integers(len(self._bounds) - 1, size=count)
        return rng.choice(self._followed if others == 1 else self._followed_in_long, count)

    def spans(self, sentences: Ints) -> Spans:
        return Spans(self._bounds[sentences], self._bounds[sentences + 1] - self._bounds[sentences])

    def document_spans(self, documents: Ints) -> Spans:
        starts = self._documents[documents]
        return Spans(starts, self._documents[documents + 1] - starts)

    def sentence_at(self, places: Ints) -> Ints:
        return np.searchsorted(self._bounds, places, side="right") - 1

    def documents(self, sentences: Ints) -> Ints:
        return np.searchsorted(self._firsts, sentences, side="right") - 1

    def passages(self, sentences: Ints, reach: int) -> Ints:
        """Return one number for each document or, in a long one, for each `reach` tokens."""
        return np.asarray(self.documents(sentences) + self._bounds[sentences] // reach)

    def has_next(self, sentences: Ints) -> NDArray[np.bool_]:
        return sentences + 1 < self._firsts[self.documents(sentences) + 1]

    def draw_other(self, rng: np.random.Generator, sentences: Ints, skipped: int = 1) -> Ints:
        """Return another sentence of each one's document, and none of the `skipped` that begin with it."""
        documents = self.documents(sentences)
        first = self._firsts[documents]
        count = self._firsts[documents + 1] - first
        return np.asarray(first + (sentences - first + rng.integers(skipped, count)) % count)

    @cached_property
    def _followed(self) -> Ints:
        return self._find_followed(2)

    @cached_property
    def _followed_in_long(self) -> Ints:
        return self._find_followed(3)

    def _find_followed(self, fewest: int) -> Ints:
        """Return the sentences that have a next one, in documents of `fewest` sentences or more."""
        sizes = np.diff(self._firsts)
        fit = np.repeat(sizes >= fewest, sizes)
        fit[self._firsts[1:][sizes > 0] - 1] = False
        return np.flatnonzero(fit)
