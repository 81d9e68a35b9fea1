"""Local alignment of two windows by chaining word pairs, like Smith-Waterman but with jumps back.

A link earns its words' surprisal. The move to the next link costs its negative log probability.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemel.table.kernels.compiling import ONE, ZERO, Floats, Ints, compiled, kernel

WINDOW = 36  # words; the target words that a chain has used fit in the bits of one integer
MAX_LINKS = 512
MAX_STEP = 10
# The target's surprisal counts most: it is the target that chance has to explain.
TARGET_SHARE = np.float32(0.65)
INFLECTION_COST = np.float32(1.8)


class WordArrays(NamedTuple):
    """All of shape (words,). `pauses` and `stops` are cumulative counts."""

    forms: Ints
    stems: Ints
    surprisals: Floats  # of its stem
    form_surprisals: Floats  # of its form, given the stem
    pauses: Ints
    stops: Ints


class ScoringScheme(NamedTuple):
    """The substitution matrix and the gap costs."""

    indptr: Ints  # as in CSR, stem `s` has `substitutes[indptr[s]:indptr[s + 1]]`
    substitutes: Ints
    substitution_scores: Floats
    move_costs: Floats  # by the step in the source, and WINDOW + the step in the target
    pause_costs: Floats  # by what each side crosses: nothing, a comma or a stop


class Workspace(NamedTuple):
    """Scratch arrays for one thread."""

    heads: Ints  # for each stem its last posting, or -1
    postings: Ints  # (postings, 3): the stem, the target word that it may link to, the stem's posting before
    posting_scores: Floats
    links: Ints  # (links, 3): the source word, the target word, the link before
    totals: Floats
    used: NDArray[np.int64]


def allocate_workspace(scheme: ScoringScheme) -> Workspace:
    postings = WINDOW * (1 + int(np.diff(scheme.indptr).max(initial=0)))
    return Workspace(
        np.full(len(scheme.indptr), -1, np.int32),
        np.empty((postings, 3), np.int32),
        np.empty(postings, np.float32),
        np.empty((MAX_LINKS, 3), np.int32),
        np.empty(MAX_LINKS, np.float32),
        np.empty(MAX_LINKS, np.int64),
    )


@kernel
def align(
    text: WordArrays, scheme: ScoringScheme, work: Workspace, windows: Ints, sources: Ints, targets: Ints,
    scores: Floats, ends: NDArray[np.int64], partners: Ints, gains: Floats,
) -> None:  # fmt: skip
    """Score each pair of `windows` (first word, end). Equal targets should follow each other.

    `ends` gets one number for the last link of each chain.
    If `partners` and `gains` have rows, they get the target word and the earnings of each linked source word.
    """
    postings = 0
    for pair in range(len(scores)):
        if pair == 0 or targets[pair] != targets[pair - 1]:
            _clear_index(work, postings)
            postings = _index_target(text, scheme, work, windows[targets[pair], 0], windows[targets[pair], 1])
        start = windows[sources[pair], 0]
        best = _chain(text, scheme, work, start, windows[sources[pair], 1], windows[targets[pair], 0])
        scores[pair] = work.totals[best] if best >= 0 else ZERO
        ends[pair] = np.int64(work.links[best, 0]) << 32 | work.links[best, 1] if best >= 0 else -1
        while len(partners) and best >= 0:
            word, before = work.links[best, 0] - start, work.links[best, 2]
            partners[pair, word] = work.links[best, 1]
            gains[pair, word] = work.totals[best] - (work.totals[before] if before >= 0 else ZERO)
            best = before
    _clear_index(work, postings)


@compiled
def _index_target(text: WordArrays, scheme: ScoringScheme, work: Workspace, start: int, end: int) -> int:
    """Index the target's words by their stems and substitutes, and return the number of postings."""
    count = 0
    for word in range(start, end):
        own = text.stems[word]
        for entry in range(scheme.indptr[own] - 1, scheme.indptr[own + 1]):
            is_own = entry < scheme.indptr[own]
            stem = own if is_own else scheme.substitutes[entry]
            work.postings[count, 0], work.postings[count, 1] = stem, word
            work.postings[count, 2] = work.heads[stem]
            work.posting_scores[count] = ONE if is_own else scheme.substitution_scores[entry]
            work.heads[stem] = count
            count += 1
    return count


@compiled
def _clear_index(work: Workspace, postings: int) -> None:
    for posting in range(postings):
        work.heads[work.postings[posting, 0]] = -1


@compiled
def _chain(
    text: WordArrays, scheme: ScoringScheme, work: Workspace, start: int, end: int, target_start: int
) -> int:
    """Fill in the best chain that ends at each link, and return the link that ends the best of all."""
    links, totals = work.links, work.totals
    count, oldest, best = 0, 0, -1
    for source in range(start, end):
        posting, earlier = work.heads[text.stems[source]], count
        while posting >= 0 and count < MAX_LINKS:
            while oldest < earlier and source - links[oldest, 0] > MAX_STEP:
                oldest += 1
            target = work.postings[posting, 1]
            bit = 1 << (target - target_start)
            carried, before = ZERO, -1
            for link in range(oldest, earlier):
                last_source, last_target = links[link, 0], links[link, 1]
                total = totals[link] - scheme.move_costs[source - last_source, WINDOW + target - last_target]
                if total > carried and not work.used[link] & bit:
                    total -= scheme.pause_costs[
                        _count_pauses(text, last_source, source), _count_pauses(text, last_target, target)
                    ]
                    if total > carried:
                        carried, before = total, link
            links[count, 0], links[count, 1], links[count, 2] = source, target, before
            totals[count] = carried + _score_link(text, source, target, work.posting_scores[posting])
            work.used[count] = bit | (work.used[before] if before >= 0 else 0)
            if best < 0 or totals[count] > totals[best]:
                best = count
            posting, count = work.postings[posting, 2], count + 1
    return best


@compiled
def _count_pauses(text: WordArrays, word: int, other: int) -> int:
    return int(text.pauses[word] != text.pauses[other]) + int(text.stops[word] != text.stops[other])


@compiled
def _score_link(text: WordArrays, source: int, target: int, share: np.float32) -> np.float32:
    of_source, of_target = text.surprisals[source], text.surprisals[target]
    if share < ONE:
        return np.float32(share * min(of_source, of_target) - INFLECTION_COST)
    if text.forms[source] != text.forms[target]:
        return np.float32(TARGET_SHARE * of_target + (ONE - TARGET_SHARE) * of_source - INFLECTION_COST)
    of_source, of_target = of_source + text.form_surprisals[source], of_target + text.form_surprisals[target]
    return np.float32(TARGET_SHARE * of_target + (ONE - TARGET_SHARE) * of_source)
