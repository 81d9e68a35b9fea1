"""Features of aligned candidates: their words and punctuation, their competitors and their neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.spatial import KDTree

from gemel.reuse.alignment.language_model import Ngrams
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import CLOSING, INDENTED, OPENING, PAUSE, STOP, Indices, TokenisedBooks

Scores = NDArray[np.float64]

CONTEXT_WORDS, DIALOGUE_WORDS = 8, 40  # on each side of a candidate
MAX_QUOTATION_MARKS = 5  # it is dialogue by then
MIN_CONTEXT_SURPRISAL = 7.0  # a word that is commoner than this stands near anything

COMPETITOR_SHARE = 0.6  # of a candidate's weight, which another must claim too
MIN_LEAD, MAX_LEAD = 2, 8  # nats; even a tie counts against the later of two competitors
LINE_WORDS, SPEECH_WORDS, CHAPTER_WORDS = 10, 100, 1500
SOURCE_PASSAGE_WORDS = 300
MIN_PROBA = 0.01
# Pseudo-counts of quotations, so that a few candidates say little about where the rest are.
PRIOR_NEAR, PRIOR_IN_BOOK = 0.3, 3


@dataclass(frozen=True, eq=False)
class Side:
    starts: Indices  # for each candidate
    stops: Indices
    linked: Indices  # for each link


@dataclass(frozen=True, eq=False)
class CandidateArrays:
    """Candidates as arrays. Every feature is an array of shape (candidates,)."""

    scores: Scores
    source: Side
    target: Side
    owners: Indices  # for each link, its candidate

    @staticmethod
    def from_candidates(candidates: Sequence[Candidate]) -> CandidateArrays:
        spans = [(each.source, each.target) for each in candidates]
        ends = np.array([(one.start, one.stop, other.start, other.stop) for one, other in spans]).T
        links = np.array([link for candidate in candidates for link in candidate.links]).T
        return CandidateArrays(
            np.array([candidate.score for candidate in candidates]),
            Side(ends[0], ends[1], links[0]),
            Side(ends[2], ends[3], links[1]),
            np.repeat(np.arange(len(candidates)), [len(candidate.links) for candidate in candidates]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def sum_links(self, of_links: ArrayLike) -> Scores:
        """Return for each candidate the sum over its links."""
        return np.asarray(np.bincount(self.owners, np.asarray(of_links, float), len(self)), float)


def lexical_features(
    candidates: CandidateArrays, words: TokenisedBooks, trigrams: Ngrams, vectors: NDArray[np.float32] | None
) -> dict[str, Scores]:
    """Return features of the shared words, and of rare words that stand near both passages."""
    sources, targets = words.stems[candidates.source.linked], words.stems[candidates.target.linked]
    is_rare = (sources == targets) & ~words.is_common[targets]
    cells, shape = (candidates.owners[is_rare], targets[is_rare]), (len(candidates), len(words.stem_names))
    bags = sparse.csr_array((np.ones(is_rare.sum(), np.float32), cells), shape)
    counts = candidates.sum_links(is_rare)
    in_source, in_target = (_context_stems(side, words) for side in (candidates.source, candidates.target))
    shared = in_source.multiply(in_target) > (bags > 0)
    rarity = np.log(len(words) / np.maximum(words.counts, 1)) * ~words.is_foreign
    topicality = np.zeros(len(candidates))
    if vectors is not None:
        crossed = np.square(bags @ vectors).sum(axis=1) - bags.power(2) @ np.square(vectors).sum(axis=1)
        topicality = crossed / np.maximum(counts, 1) ** 2
    return {
        "missing uncommon words": np.maximum(2 - counts, 0),
        "topic similarity": topicality,
        "frequent trigrams": _trigram_frequency(candidates, words, trigrams),
        "rare words nearby": shared @ np.maximum(rarity - MIN_CONTEXT_SURPRISAL, 0),
    }


def punctuation_features(candidates: CandidateArrays, words: TokenisedBooks) -> dict[str, Scores]:
    """Return features of punctuation: a quotation tends to be a whole phrase, and dialogue to be stock."""
    marks, source, target = words.punctuation, candidates.source, candidates.target

    def at_ends(side: Side, mark: int) -> Scores:
        return np.asarray(np.sum([marks[end] & mark > 0 for end in (side.starts, side.stops)], 0, float))

    before = marks[target.starts] | marks[target.starts - 1]
    quoted = (before & OPENING > 0) & (marks[target.stops] & CLOSING > 0)
    quotes = np.cumsum(marks & (OPENING | CLOSING) > 0)
    reach = (target.starts - DIALOGUE_WORDS, target.starts - 2, target.stops, target.stops + DIALOGUE_WORDS)
    left, inner_left, inner_right, right = (quotes.take(places, mode="clip") for places in reach)
    return {
        "pauses at the source's ends": at_ends(source, PAUSE),
        "pauses at the target's ends": at_ends(target, PAUSE),
        "stops at the target's ends": at_ends(target, STOP),
        "quoted or indented": quoted | (before & INDENTED > 0),
        "quotation marks nearby": np.minimum(inner_left - left + right - inner_right, MAX_QUOTATION_MARKS),
    }


def _context_stems(side: Side, words: TokenisedBooks) -> sparse.csr_array:
    """Return the stems just before and after each candidate in its run, shape (candidates, stems)."""
    steps = np.arange(CONTEXT_WORDS)
    places = np.hstack([side.starts[:, None] - 1 - steps, side.stops[:, None] + steps])
    inside = (places >= 0) & (places < len(words))
    inside &= words.runs.take(places, mode="clip") == words.runs[side.starts, None]
    cells = np.nonzero(inside)[0], words.stems[places[inside]]
    return sparse.csr_array((np.ones(inside.sum(), bool), cells), (len(places), len(words.stem_names)))


def _trigram_frequency(candidates: CandidateArrays, words: TokenisedBooks, trigrams: Ngrams) -> Scores:
    """Return the sum of the log counts, in the targets, of the trigrams that each candidate shares."""
    numbers = np.zeros(len(words), np.int32)  # 0 where no trigram begins
    numbers[trigrams.firsts] = trigrams.numbers + 1
    uses, own = np.bincount(numbers[words.source_words :]), numbers[candidates.target.linked]
    return candidates.sum_links(((own == numbers[candidates.source.linked]) & (own > 0)) * np.log(uses[own]))


def competition_features(candidates: CandidateArrays, words: TokenisedBooks) -> dict[str, Scores]:
    """Return features of candidates with the same words, which are a formula or have a better source."""
    own, others = _find_competitors(candidates, candidates.target, words)
    leads = candidates.scores[others] - candidates.scores[own]
    ahead, best_lead = (leads > 0) | ((leads == 0) & (others < own)), np.zeros(len(candidates))
    np.maximum.at(best_lead, own[ahead], np.minimum(MIN_LEAD + leads[ahead], MAX_LEAD))
    return {
        "competing sources": np.log(np.bincount(own)),
        "competing targets": np.log(np.bincount(_find_competitors(candidates, candidates.source, words)[0])),
        "lead of best competitor": best_lead,
    }


def density_features(candidates: CandidateArrays, words: TokenisedBooks, proba: Scores) -> dict[str, Scores]:
    """Return how densely likely quotations lie around each candidate, from its line up to its book."""
    sources, targets = words.source_words, words.target_words
    return {
        "quoted line": _local_density(candidates.source, proba, LINE_WORDS, sources),
        "quoted speech": _local_density(candidates.source, proba, SPEECH_WORDS, sources),
        "same passages": _joint_density(candidates, proba),
        "quoted work": _book_density(candidates.source, proba, words, sources),
        "quoting chapter": _local_density(candidates.target, proba, CHAPTER_WORDS, targets),
        "quoting book": _book_density(candidates.target, proba, words, targets),
    }


def _find_competitors(
    candidates: CandidateArrays, side: Side, words: TokenisedBooks
) -> tuple[Indices, Indices]:
    """Return the pairs of a candidate and one that links most of its words on that side, itself included."""
    weights = np.log(2 * len(words) / words.counts[words.stems[side.linked]])
    claims = sparse.csr_array((weights, (candidates.owners, side.linked)), (len(candidates), len(words)))
    shared = (claims @ (claims > 0).T).tocoo()
    competes = shared.data > COMPETITOR_SHARE * candidates.sum_links(weights)[shared.row]
    return shared.row[competes], shared.col[competes]


def _local_density(side: Side, proba: Scores, reach: int, length: int) -> Scores:
    middles = (side.starts + side.stops) // 2
    order = np.argsort(middles)
    below = np.append(0, np.cumsum(proba[order]))
    low, high = (below[np.searchsorted(middles[order], middles + step)] for step in (-reach, reach))
    expected = proba.sum() * min(2 * reach / length, 1)
    return np.asarray(np.log1p(np.maximum(high - low - proba, 0) / (PRIOR_NEAR + expected)))


def _joint_density(candidates: CandidateArrays, proba: Scores) -> Scores:
    """Return the density of other candidates between this source passage and this target passage."""
    places = np.stack(
        [candidates.source.starts / SOURCE_PASSAGE_WORDS, candidates.target.starts / SPEECH_WORDS], axis=1
    )
    likely = np.flatnonzero(proba > MIN_PROBA)
    near = KDTree(places).sparse_distance_matrix(KDTree(places[likely]), 1, np.inf, "ndarray")
    own, other, target = near["i"], likely[near["j"]], candidates.target
    apart = (target.starts[other] >= target.stops[own]) | (target.stops[other] <= target.starts[own])
    return np.asarray(np.log1p(np.bincount(own, proba[other] * apart, len(candidates)) / PRIOR_NEAR))


def _book_density(side: Side, proba: Scores, words: TokenisedBooks, length: int) -> Scores:
    books = words.book_at(side.starts)
    expected = (proba.sum() - proba) * np.diff(words.book_edges)[books] / length
    others = np.bincount(books, proba)[books] - proba
    return np.asarray(np.log((others + PRIOR_IN_BOOK) / (expected + PRIOR_IN_BOOK)))
