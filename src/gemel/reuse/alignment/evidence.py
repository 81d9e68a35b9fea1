"""What speaks for or against a find, beyond its words: each in nats, to be added to its score."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np
from numpy.typing import NDArray

from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance, Places
from gemel.reuse.words.cutting import CLOSING, OPENING, PAUSE

Scores = NDArray[np.float64]

ONE_WORD_SHARE = 0.6  # of its surprise: any two books share rare words
WHOLE_PHRASE = 0.7  # for each of the four ends that falls on a pause
IN_QUOTES, QUOTED_MID_SENTENCE = 1.5, 3.0
# Quotations crowd: the share of them that lie within so many words of another, and the share left over.
SOURCE_CROWDING = {12: 0.25, 150: 0.25, 8000: 0.3}
TARGET_CROWDING = {60: 0.1, 1500: 0.2}
IMAGINED_QUOTATIONS = 30  # spread evenly, so that a few finds say little about where the rest are
SURE = 1.0
RIVAL_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class _Spans:
    starts: Places
    stops: Places

    @staticmethod
    def of(spans: Sequence[range]) -> _Spans:
        return _Spans(np.array([span.start for span in spans]), np.array([span.stop for span in spans]))


def weighed(finds: Sequence[Find], words: Concordance) -> list[Find]:
    """Best first, and scored so that chance alone would give about one find above zero."""
    if not finds:
        return []
    sources, targets = _Spans.of([find.source for find in finds]), _Spans.of([find.target for find in finds])
    scores = np.array([find.score * (ONE_WORD_SHARE if len(find.links) == 1 else 1) for find in finds])
    scores += _framing(words, sources, targets) - chance(words)
    rivalry = _rivalry(finds, scores)
    sure = scores + rivalry > SURE
    scores += _crowding(sources, sure, SOURCE_CROWDING, words.source_words)
    scores += _crowding(targets, sure, TARGET_CROWDING, len(words) - words.source_words)
    scores += _rivalry(finds, scores)
    return [replace(finds[i], score=float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def chance(words: Concordance) -> float:
    """The logarithm of the number of places at which a chain could begin."""
    return float(np.log(words.source_words) + np.log(len(words) - words.source_words))


def _framing(words: Concordance, sources: _Spans, targets: _Spans) -> Scores:
    """A quotation is often a whole phrase, and sometimes stands in quotation marks or italics."""
    marks = words.marks
    ends = (sources.starts, sources.stops, targets.starts, targets.stops)
    whole = np.sum([marks[end] & PAUSE > 0 for end in ends], axis=0)
    opening = np.where(marks[targets.starts] & OPENING, targets.starts, targets.starts - 1)
    quoted = (marks[opening] & OPENING > 0) & (marks[targets.stops] & CLOSING > 0)
    in_quotes = np.where(marks[opening] & PAUSE, IN_QUOTES, QUOTED_MID_SENTENCE)
    return np.asarray(WHOLE_PHRASE * (whole - 2) + quoted * in_quotes)


def _crowding(spans: _Spans, sure: NDArray[np.bool_], shares: dict[int, float], length: int) -> Scores:
    """How much likelier a quotation is here than anywhere, going by the other sure finds."""
    middles = (spans.starts + spans.stops) // 2
    known = np.sort(middles[sure])
    odds = np.full(len(middles), 1 - sum(shares.values()))
    for reach, share in shares.items():
        near = np.searchsorted(known, middles + reach) - np.searchsorted(known, middles - reach) - sure
        density = near * max(length / (2 * reach), 1) + IMAGINED_QUOTATIONS
        odds += share * density / (len(known) + IMAGINED_QUOTATIONS)
    return np.log(odds)


def _rivalry(finds: Sequence[Find], scores: Scores) -> Scores:
    """Words that several source passages explain are a formula, or belong to the best of those passages."""
    claims: defaultdict[int, list[int]] = defaultdict(list)
    for number, find in enumerate(finds):
        for _, word in find.links:
            claims[word].append(number)
    odds = np.empty(len(finds))
    values = scores.tolist()
    for number, find in enumerate(finds):
        shared = Counter(rival for _, word in find.links for rival in claims[word])
        rivals = [values[rival] for rival, count in shared.items() if count > 0.6 * len(find.links)]
        best = max(rivals)
        odds[number] = best - values[number] + log(sum(exp(value - best) for value in rivals))
    return -RIVAL_WEIGHT * np.minimum(odds, 2 + odds / 2)
