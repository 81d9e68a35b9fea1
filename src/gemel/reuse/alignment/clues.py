"""What a find's own words and their surroundings say for or against it, beyond their surprise."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.alignment.columns import Columns, Scores, Side
from gemel.reuse.alignment.phrases import Phrases
from gemel.reuse.words.concordance import Concordance
from gemel.reuse.words.cutting import CLOSING, INDENTED, OPENING, PAUSE, STOP

NEAR_WORDS, DIALOGUE_WORDS = 8, 40  # on each side of a find
MOST_MARKS = 5  # it is dialogue by then
TELLING_NATS = 7.0  # a word that is commoner than this stands near anything


def wording(
    finds: Columns, words: Concordance, triples: Phrases, vectors: NDArray[np.float32] | None
) -> dict[str, Scores]:
    sources, targets = words.stems[finds.source.linked], words.stems[finds.target.linked]
    telling = (sources == targets) & ~words.common[targets]
    shape = len(finds), len(words.stem_names)
    bags = sparse.csr_array(
        (np.ones(telling.sum(), np.float32), (finds.owners[telling], targets[telling])), shape
    )
    counts = finds.total(telling)
    shared = _around(finds.source, words).multiply(_around(finds.target, words)) > (bags > 0)
    rarity = np.log(len(words) / np.maximum(words.counts, 1))
    likeness = np.zeros(len(finds))
    if vectors is not None:
        crossed = np.square(bags @ vectors).sum(axis=1) - bags.power(2) @ np.square(vectors).sum(axis=1)
        likeness = crossed / np.maximum(counts, 1) ** 2
    return {
        "uncommon words short of two": np.maximum(2 - counts, 0),
        "words of one subject": likeness,
        "worn triples": _worn(finds, words, triples),
        "rare words nearby": shared @ np.maximum(rarity - TELLING_NATS, 0),
    }


def framing(finds: Columns, words: Concordance) -> dict[str, Scores]:
    """A quotation tends to be a whole phrase, and what characters say to each other to be everyday speech."""
    marks, source, target = words.marks, finds.source, finds.target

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
        "set off": quoted | (before & INDENTED > 0),
        "quotation marks nearby": np.minimum(inner_left - left + right - inner_right, MOST_MARKS),
    }


def _around(side: Side, words: Concordance) -> sparse.csr_array:
    """(finds, stems): what stands just before and after each, in its own run."""
    steps = np.arange(NEAR_WORDS)
    places = np.hstack([side.starts[:, None] - 1 - steps, side.stops[:, None] + steps])
    inside = (places >= 0) & (places < len(words))
    inside &= words.runs.take(places, mode="clip") == words.runs[side.starts, None]
    cells = np.nonzero(inside)[0], words.stems[places[inside]]
    return sparse.csr_array((np.ones(inside.sum(), bool), cells), (len(places), len(words.stem_names)))


def _worn(finds: Columns, words: Concordance, triples: Phrases) -> Scores:
    """The logarithms of how often the targets use each run of three words that a find shares."""
    numbers = np.zeros(len(words), np.int32)  # 0 where no triple begins
    numbers[triples.firsts] = triples.numbers + 1
    uses, own = np.bincount(numbers[words.source_words :]), numbers[finds.target.linked]
    return finds.total(((own == numbers[finds.source.linked]) & (own > 0)) * np.log(uses[own]))
