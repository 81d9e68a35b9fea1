"""Candidates, which are matches as word indices: which of them to keep, and turning one into a `Match`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from gemel.reuse import matches
from gemel.reuse.matches import Link, Match
from gemel.reuse.tokens import Indices, TokenisedBooks

# Two words are spellings of one if so much of their stems is the same.
MIN_SPELLING_SIMILARITY = 0.7

# How many candidates are kept.
PER_BOOK, WORDS_PER_CANDIDATE = 200, 400  # a long book gets more
PER_ROW = 10
MAX_FACTOR = 5  # for rows and for a `top`, which may be many


@dataclass(frozen=True, slots=True)
class Candidate:
    score: float
    source: range
    target: range
    links: tuple[tuple[int, int], ...]  # a source word and its target word, in the source's order

    def with_score(self, score: float) -> "Candidate":
        """Return a copy, several times as quickly as `dataclasses.replace`."""
        return Candidate(score, self.source, self.target, self.links)


def to_match(candidate: Candidate, words: TokenisedBooks, background: str | None = None) -> Match:
    """Return the candidate as passages of its books, with the kinds of change between them."""
    left, right = int(words.starts[candidate.source[0]]), int(words.starts[candidate.target[0]])
    links = tuple(
        Link(
            int(words.starts[source]) - left,
            int(words.ends[source]) - left,
            int(words.starts[target]) - right,
            int(words.ends[target]) - right,
            _classify_link(words, source, target),
        )
        for source, target in candidate.links
    )
    found = {*(link.kind for link in links), *_classify_gaps(candidate, words)}
    changes = tuple(change for change in matches.CHANGES if change in found)
    source, target = words.passage(candidate.source), words.passage(candidate.target)
    return Match(round(candidate.score, 3), source, target, changes, links, background)


def compare_spellings(stem: str, other: str) -> float:
    """Return the normalised indel similarity of two stems, from 0 to 1."""
    return Indel.normalized_similarity(stem, other)


def _classify_link(words: TokenisedBooks, source: int, target: int) -> str:
    if words.forms[source] == words.forms[target]:
        return matches.SAME
    alike = compare_spellings(words.stem_names[words.stems[source]], words.stem_names[words.stems[target]])
    is_common = words.is_common[words.stems[source]] or words.is_common[words.stems[target]]
    return matches.GRAMMATICAL if is_common or alike >= MIN_SPELLING_SIMILARITY else matches.SEMANTIC


def _classify_gaps(candidate: Candidate, words: TokenisedBooks) -> Iterator[str]:
    """Yield the kinds of change that the order of the links, and the words between them, show."""
    sources, targets = ({link[side] for link in candidate.links} for side in (0, 1))
    linked = {words.stems[target] for target in targets}
    ends = [
        (candidate.source.start - 1, candidate.target.start - 1),
        *candidate.links,
        (candidate.source.stop, candidate.target.stop),
    ]
    if any(later[1] < link[1] for link, later in pairwise(candidate.links)):
        yield matches.REORDERING
        gaps = [(candidate.source, candidate.target)]
    else:
        gaps = [(range(a[0] + 1, b[0]), range(a[1] + 1, b[1])) for a, b in pairwise(ends)]
    for source_gap, target_gap in gaps:
        dropped = [word for word in source_gap if word not in sources]
        added = [word for word in target_gap if word not in targets]
        if dropped:
            yield matches.SUBSTITUTION if added else matches.DELETION
        elif added:
            yield (
                matches.REPETITION
                if all(words.stems[word] in linked for word in added)
                else matches.INSERTION
            )


def select_best(
    words: TokenisedBooks, places: Indices, scores: NDArray[Any], top: int | None, factor: int = 1
) -> Indices:
    """Return the indices of the best scores, in order: `top` of all, or a quota for each book or row.

    `places` has a target word of each candidate. `factor` widens the quotas, for a shortlist.
    """
    order = np.argsort(-scores, kind="stable")
    books = words.book_at(places[order])
    in_rows = words.in_table(places[order])
    groups = np.where(in_rows, words.runs[places[order]], -1 - books)
    lengths = np.diff(words.book_edges)[books]
    quotas = np.where(
        in_rows,
        PER_ROW * min(factor, MAX_FACTOR),
        np.maximum(PER_BOOK, lengths // WORDS_PER_CANDIDATE) * factor,
    )
    grouped = np.argsort(groups, kind="stable")
    ranks = np.empty(len(order), np.int64)
    ranks[grouped] = np.arange(len(order)) - np.searchsorted(groups[grouped], groups[grouped])
    in_top = np.arange(len(order)) < (top or 0) * min(factor, MAX_FACTOR)
    return order[in_top if top and factor == 1 else in_top | (ranks < quotas)]
