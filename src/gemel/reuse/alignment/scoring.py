"""A candidate's score: the log odds that it is a quotation, linear in its alignment and its features."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gemel.reuse.alignment.features import (
    CandidateArrays,
    Scores,
    competition_features,
    density_features,
    lexical_features,
    punctuation_features,
)
from gemel.reuse.alignment.language_model import PRIOR_WORDS, Ngrams
from gemel.reuse.alignment.sentences import SentenceSimilarity
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import TokenisedBooks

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
LATIN_WEIGHTS = WEIGHTS | {"missing uncommon words": -8.0}  # an allusion takes two words
LOG_ODDS_PER_NAT = 0.7
# The nats beyond chance at which a candidate is as likely real as not: before density is known, and after.
FIRST_MARGIN, MARGIN = -4.0, -2.0


def score_candidates(
    candidates: Sequence[Candidate],
    words: TokenisedBooks,
    trigrams: Ngrams,
    sentences: SentenceSimilarity,
    vectors: NDArray[np.float32] | None,
) -> list[Candidate]:
    """Return the candidates with their log odds as scores, best first."""
    if not candidates:
        return []
    weights = LATIN_WEIGHTS if words.language == "la" else WEIGHTS
    arrays = CandidateArrays.from_candidates(candidates)
    competition = competition_features(arrays, words)
    features = lexical_features(arrays, words, trigrams, vectors) | punctuation_features(arrays, words)
    nats = arrays.scores + _weighted_sum(features | competition, weights) - _log_search_space(words)
    nats += sentences.score(arrays.source.starts, arrays.target.starts)
    proba = expit(LOG_ODDS_PER_NAT * (nats - FIRST_MARGIN)) * (competition["lead of best competitor"] == 0)
    nats += _weighted_sum(density_features(arrays, words, proba), weights)
    scores = LOG_ODDS_PER_NAT * (nats - MARGIN)
    return [candidates[i].with_score(float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def _log_search_space(words: TokenisedBooks) -> float:
    """Return the log of the number of places at which a chain could begin, as in an E-value."""
    lengths = words.source_words, words.target_words
    return float(np.log(np.maximum(lengths, PRIOR_WORDS)).sum())


def _weighted_sum(features: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
    return np.asarray(sum(weights[name] * values for name, values in features.items()))
