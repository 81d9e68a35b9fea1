"""Stretches of a corpus: drawing them, and packing them into batches of like length."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gemel.recipes.targets import Spanned
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Ints

# A batch is closed at a span of this share of its longest one.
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
    def joined(*parts: Spans) -> Spans:
        return Spans(
            *(np.concatenate(each) for each in zip(*((p.starts, p.lengths) for p in parts), strict=True))
        )

    def cut(self, rng: np.random.Generator, settings: Spanned) -> Spans:
        """A random part of each span that is too long or, with `subspans`, of every span."""
        shortest = min(settings.shortest, settings.span) if settings.subspans else settings.span
        lengths = np.minimum(self.lengths, rng.integers(shortest, settings.span + 1, len(self)))
        return Spans(self.starts + rng.integers(self.lengths - lengths + 1), lengths)

    def padded(self) -> Ints:
        """(spans, longest): each token's place in the corpus. The padding repeats a span's last."""
        return self.starts[:, None] + np.minimum(np.arange(self.lengths.max()), self.lengths[:, None] - 1)


def like_lengths(lengths: Ints, most_tokens: float = np.inf, fewest: int = FEWEST_ROWS) -> list[Ints]:
    """The numbers of the spans, in batches that need little padding."""
    order = np.argsort(-lengths, kind="stable")
    falling, batches, start = -lengths[order], [], 0
    while start < len(order):
        stop = max(int(np.searchsorted(falling, LIKE_LENGTH * falling[start])), start + fewest)
        stop = len(order) if len(order) - stop < fewest // 2 else stop
        stop = int(min(stop, start + max(1, most_tokens / -falling[start])))
        batches.append(order[start:stop])
        start = stop
    return batches


class Drawer:
    """Random sentences of a corpus, and their neighbours. Sentences are known by their numbers."""

    def __init__(self, corpus: Corpus) -> None:
        self.documents = corpus.documents
        self._bounds = np.unique(corpus.documents if corpus.sentences is None else corpus.sentences)
        self._firsts = np.searchsorted(self._bounds, corpus.documents)

    def sentences(self, rng: np.random.Generator, count: int, *, company: int = 0) -> Ints:
        """With `company` 1 each has a next one in its document; with 2 that document has a third."""
        if not company:
            return rng.integers(len(self._bounds) - 1, size=count)
        return rng.choice(self._followed if company == 1 else self._followed_in_long, count)

    def spans(self, sentences: Ints) -> Spans:
        return Spans(self._bounds[sentences], self._bounds[sentences + 1] - self._bounds[sentences])

    def whole(self, documents: Ints) -> Spans:
        starts = self.documents[documents]
        return Spans(starts, self.documents[documents + 1] - starts)

    def sentence_at(self, places: Ints) -> Ints:
        return np.searchsorted(self._bounds, places, side="right") - 1

    def document_of(self, sentences: Ints) -> Ints:
        return np.searchsorted(self._firsts, sentences, side="right") - 1

    def passage_of(self, sentences: Ints, reach: int) -> Ints:
        """One number for each document or, in a long one, for each `reach` tokens."""
        return np.asarray(self.document_of(sentences) + self._bounds[sentences] // reach)

    def has_next(self, sentences: Ints) -> NDArray[np.bool_]:
        return sentences + 1 < self._firsts[self.document_of(sentences) + 1]

    def elsewhere(self, rng: np.random.Generator, sentences: Ints, skipped: int = 1) -> Ints:
        """Another sentence of each one's document, and none of the `skipped` that begin with it."""
        documents = self.document_of(sentences)
        first = self._firsts[documents]
        count = self._firsts[documents + 1] - first
        others: Ints = first + (sentences - first + rng.integers(skipped, count)) % count
        return others

    @cached_property
    def _followed(self) -> Ints:
        return self._in_documents_of(2)

    @cached_property
    def _followed_in_long(self) -> Ints:
        return self._in_documents_of(3)

    def _in_documents_of(self, fewest: int) -> Ints:
        sizes = np.diff(self._firsts)
        fit = np.repeat(sizes >= fewest, sizes)
        fit[self._firsts[1:][sizes > 0] - 1] = False
        return np.flatnonzero(fit)
