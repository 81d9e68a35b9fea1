"""Finding rows anywhere in the pile: by words, by meaning, and by their likeness to a row or a class."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from gemel.data import Dataset
from gemel.errors import GemelError
from gemel.labelling.answers import Answers
from gemel.labelling.learner import Fit
from gemel.model import Model, encode_rows
from gemel.search.bm25 import Bm25Index
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.similarity import l2_normalise

if TYPE_CHECKING:
    from gemel.classify.topics import Topic

NEAREST = 1000  # rows; beyond them, a search by meaning finds nothing of use
RERANKED = (
    300  # of the rows nearest to a class, so many that lie outside the learner's sample are asked about
)


class Finder:
    """Each index is built when it is first needed, and once, however many threads ask."""

    def __init__(self, data: Dataset, get_model: Callable[[], Model], seed: int) -> None:
        self._data, self._get_model, self._seed = data, get_model, seed
        self._locks = {name: Lock() for name in ("topics", "words", "vectors")}

    def topics(self) -> list[Topic]:
        with self._locks["topics"]:
            return self._topics

    def with_words(self, query: str) -> list[int]:
        """Return the rows that have any word of `query`, the best first."""
        self._check_texts()
        with self._locks["words"]:
            return list(map(int, self._words.nearest(query, len(self._data)).positions))

    def with_meaning(self, query: str) -> list[int]:
        self._check_texts()
        vectors, mean = self._get_vectors()
        vector = self._encode(Dataset.from_items([query]))[0]
        return _rank(vectors @ (vector - mean)).tolist() if vector.any() else []

    def like_rows(self, rows: Collection[int]) -> list[int]:
        vectors, _ = self._get_vectors()
        return [row for row in _rank(vectors @ vectors[list(rows)].sum(axis=0)).tolist() if row not in rows]

    def like_class(self, name: str, answers: Answers, fit: Fit | None) -> list[int]:
        """Return the open rows most likely to have a class. Without a head that knows it, the nearest."""
        members = set(answers.find_rows(name))
        if not members:
            raise GemelError(f"Nothing is labelled {name!r} yet; label an item or two so first.")
        if not (fit and fit.head and fit.decision and name in fit.classes):
            return [row for row in self.like_rows(members) if row not in answers.drawn]
        rows, proba = list(fit.places), fit.decision.probabilities
        if len(rows) < len(self._data):
            near = [row for row in self.like_rows(members) if row not in fit.places][:RERANKED]
            rows, proba = (
                rows + near,
                np.vstack([proba, fit.head.predict(self._data.take(near))[0].probabilities]),
            )
        ranked = (rows[at] for at in np.argsort(-proba[:, fit.classes.index(name)], kind="stable"))
        return [row for row in ranked if row not in answers.drawn][:NEAREST]

    def _get_vectors(self) -> tuple[Floats, Floats]:
        with self._locks["vectors"]:
            return self._vectors

    def _encode(self, data: Dataset) -> Floats:
        return l2_normalise(encode_rows(self._get_model().encoder, data, "mean")[0])  # type: ignore[no-any-return]

    def _check_texts(self) -> None:
        if self._data.kind != "text":
            raise GemelError(f"A pile of {self._data.kind}s has no words; look for those like one of them.")

    @cached_property
    def _topics(self) -> list[Topic]:
        from gemel.classify.topics import find_topics  # scikit-learn would slow every start

        return find_topics(self._get_model(), self._data, seed=self._seed)

    @cached_property
    def _words(self) -> Bm25Index:
        return Bm25Index().extend([" ".join(self._data.members(row)) for row in range(len(self._data))])

    @cached_property
    def _vectors(self) -> tuple[Floats, Floats]:
        """Each row's, less their mean and at unit length, and that mean."""
        vectors = self._encode(self._data)
        mean, is_known = vectors.mean(axis=0), vectors.any(axis=1, keepdims=True)
        vectors -= mean * is_known
        return l2_normalise(vectors), mean


def _rank(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")[:NEAREST]
