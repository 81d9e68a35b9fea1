"""A candidate's score: the log odds that it is a quotation, linear in its alignment and its features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize

from gemel.reuse.alignment.features import (
    CandidateArrays,
    Scores,
    competition_features,
    density_features,
    lexical_features,
    punctuation_features,
)
from gemel.reuse.alignment.language_model import PRIOR_WORDS, Ngrams
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import Indices, TokenisedBooks
from gemel.vectors.similarity import l2_normalise

# In nats of alignment, rounded from a logistic regression; docs/benchmarks.md says on what.
WEIGHTS = {
    "missing uncommon words": -2.4,
    "topic similarity": -2.0,
    "frequent trigrams": -0.2,
    "rare words nearby": 0.9,
    "pauses at the source's ends": 0.3,
    "pauses at the target's ends": 0.6,
    "stops at the target's ends": 1.4,
    "quoted or indented": 1.0,
    "quotation marks nearby": -0.5,
    "competing sources": -1.3,
    "competing targets": -0.4,
    "lead of best competitor": -0.25,
    "quoted line": 1.5,
    "quoted speech": 1.4,
    "same passages": 1.6,
    "quoted work": 2.3,
    "quoting chapter": 1.4,
    "quoting book": 0.6,
}
LOG_ODDS_PER_NAT = 0.7
# The nats beyond chance at which a candidate is as likely real as not: before density is known, and after.
FIRST_MARGIN, MARGIN = -4.0, -2.0

PREFIX_LETTERS = 4
PAIRS_AT_ONCE = 50_000
# The weights of stems, their prefixes, bigrams and vectors in the similarity of two rows.
SIMILARITY_WEIGHTS = (0.11, 0.35, 0.45, 0.09)
CHANCE_SIMILARITY = 0.15  # of two rows that share a phrase by chance
SIMILARITY_NATS = 65.0  # for a similarity of one


class RowSimilarity:
    """Cosine similarity of whole rows, where both sides are tables and so the user has cut the passages."""

    def __init__(self, words: TokenisedBooks, bigrams: Ngrams, vectors: NDArray[np.float32] | None) -> None:
        self._words = words
        self._parts = []
        if all(side.any() for side in np.split([book.rows for book in words.books], [words.source_books])):
            prefixes = np.unique([stem[:PREFIX_LETTERS] for stem in words.stem_names], return_inverse=True)[1]
            kinds = (words.runs, words.stems), (words.runs, prefixes[words.stems])
            self._parts = [
                _tfidf(words, *kind) for kind in (*kinds, (words.runs[bigrams.firsts], bigrams.numbers))
            ]
            if vectors is not None:
                sums = self._parts[0] @ vectors
                self._parts.append(l2_normalise(sums - sums.mean(axis=0)))

    def score(self, sources: Indices, targets: Indices) -> Scores:
        """Return the nats that their rows add to candidates at these words: 0 in running text."""
        words, nats = self._words, np.zeros(len(sources))
        in_rows = np.flatnonzero(words.in_table(sources) & words.in_table(targets))
        for start in range(0, len(in_rows), PAIRS_AT_ONCE):
            batch = in_rows[start : start + PAIRS_AT_ONCE]
            left, right = words.runs[sources[batch]], words.runs[targets[batch]]
            cosines = [(part[left] * part[right]).sum(axis=1) for part in self._parts]
            similarity = np.average(cosines, 0, SIMILARITY_WEIGHTS[: len(cosines)])
            nats[batch] = SIMILARITY_NATS * (similarity - CHANCE_SIMILARITY)
        return nats


def _tfidf(words: TokenisedBooks, runs: NDArray[np.int32], terms: NDArray[np.int32]) -> sparse.csr_array:
    """Return TF-IDF rows of unit length, shape (runs, terms)."""
    shape = len(words.run_edges) - 1, terms.max(initial=0) + 1
    counts = sparse.csr_array((np.ones(len(runs), np.float32), (runs, terms.astype(np.int32))), shape)
    idf = np.log((shape[0] + 1) / np.bincount(counts.indices)[counts.indices])
    counts.data[:] = (1 + np.log(counts.data)) * idf
    return sparse.csr_array(normalize(counts))


def score_candidates(
    candidates: Sequence[Candidate],
    words: TokenisedBooks,
    trigrams: Ngrams,
    rows: RowSimilarity,
    vectors: NDArray[np.float32] | None,
) -> list[Candidate]:
    """Return the candidates with their log odds as scores, best first."""
    if not candidates:
        return []
    arrays = CandidateArrays.from_candidates(candidates)
    competition = competition_features(arrays, words)
    features = lexical_features(arrays, words, trigrams, vectors) | punctuation_features(arrays, words)
    nats = arrays.scores + _weighted_sum(features | competition) - _log_search_space(words)
    nats += rows.score(arrays.source.starts, arrays.target.starts)
    proba = expit(LOG_ODDS_PER_NAT * (nats - FIRST_MARGIN)) * (competition["lead of best competitor"] == 0)
    scores = LOG_ODDS_PER_NAT * (nats + _weighted_sum(density_features(arrays, words, proba)) - MARGIN)
    return [replace(candidates[i], score=float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def _log_search_space(words: TokenisedBooks) -> float:
    """Return the log of the number of places at which a chain could begin, as in an E-value."""
    lengths = words.source_words, words.target_words
    return float(np.log(np.maximum(lengths, PRIOR_WORDS)).sum())


def _weighted_sum(features: Mapping[str, Scores]) -> Scores:
    return np.asarray(sum(WEIGHTS[name] * values for name, values in features.items()))
