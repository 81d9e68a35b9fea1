"""Lists of word pairs as a task."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from gemel.evaluation.correlation import spearman
from gemel.evaluation.scorers import word_scorer
from gemel.evaluation.words.pairs import WordPairs
from gemel.evaluation.words.scores import Scorer
from gemel.model import Model


@dataclass(frozen=True, eq=False)
class Pairs:
    lists: list[WordPairs]
    _tfidf: dict[str, float] = field(default_factory=dict)  # kept, since it reads the whole corpus

    @property
    def method(self) -> str:
        pairs = sum(len(each.pairs) for each in self.lists)
        return (
            f"Spearman's correlation on {pairs:,} word pairs, times 100. "
            "A pair with an unknown word gets the median score."
        )

    @property
    def content(self) -> object:
        return [[each.name, [[p.a, p.b, p.score] for p in each.pairs]] for each in self.lists]

    def score(self, model: Model, seed: int, threads: int) -> dict[str, float]:
        return self._score(word_scorer(model))

    def score_tfidf(self, corpus: Iterable[str], seed: int) -> dict[str, float]:
        if not self._tfidf:
            words = {word.lower() for each in self.lists for p in each.pairs for word in (p.a, p.b)}
            self._tfidf.update(self._score(_tfidf_scorer(corpus, sorted(words))))
        return self._tfidf

    def _score(self, scorer: Scorer) -> dict[str, float]:
        scores = {each.name: _correlation(scorer, each) for each in self.lists}
        mean = fmean(scores.values())
        return {f"mean of {len(scores)}": mean, **scores} if len(scores) > 1 else {"correlation": mean}


def _correlation(scorer: Scorer, words: WordPairs) -> float:
    """Every system is scored on every pair, so that a small vocabulary cannot pick the easy ones."""
    scores = np.asarray(scorer([p.a for p in words.pairs], [p.b for p in words.pairs]), float)
    filled = np.nan_to_num(scores, nan=np.nanmedian(scores) if np.isfinite(scores).any() else 0)
    correlation = spearman(filled, [p.score for p in words.pairs])
    return math.nan if correlation is None else 100 * correlation


def _tfidf_scorer(corpus: Iterable[str], words: list[str]) -> Scorer:
    """A word's vector is its TF-IDF weight in each document of the corpus."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # scikit-learn takes a second to import
    from sklearn.preprocessing import normalize

    counter = TfidfVectorizer(vocabulary=words, sublinear_tf=True, token_pattern=r"\w+", dtype=np.float32)
    vectors = normalize(counter.fit_transform(corpus).T.tocsr())

    def score(a: Sequence[str], b: Sequence[str]) -> ArrayLike:
        left, right = (vectors[[counter.vocabulary_[word.lower()] for word in side]] for side in (a, b))
        cosines = np.asarray(left.multiply(right).sum(axis=1)).ravel()
        return np.where((np.diff(left.indptr) > 0) & (np.diff(right.indptr) > 0), cosines, np.nan)

    return score
