"""The short phrases of all books, numbered, so that they can be counted and looked up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.reuse.words.concordance import Concordance, Ints

LONGEST = 4
# An uncommon word is paired with so many of the next uncommon words, if they stand this near.
PARTNERS, REACH = 3, 7
# A phrase that is used about so often may as well be a famous one as a stock one.
FAMOUS = 4
# But no line is quoted more often than this, and once more in so many words.
MOST_QUOTED, WORDS_A_QUOTATION = 10, 500_000


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrases of one kind, where they stand. Equal phrases have equal numbers."""

    firsts: Ints
    lasts: Ints
    numbers: Ints

    def usage(self, words: Concordance) -> NDArray[np.float32]:
        """How often each phrase is used freely, by its number, leaving out a quotation and its source.

        A piece of a line that is quoted ten times has the same word before or after it each time, and
        counts once. A stock phrase has many neighbours on both sides, and counts in full.
        """
        variety = np.minimum(
            self._variety(words.stems.take(self.firsts - 1, mode="clip")),
            self._variety(words.stems.take(self.lasts + 1, mode="clip")),
        )
        counts, quoted = np.bincount(self.numbers), MOST_QUOTED + len(words) / WORDS_A_QUOTATION
        others = np.maximum(np.maximum(np.minimum(counts, variety**2), counts - quoted) - 2, 0)
        return np.asarray(others**2 / (others + FAMOUS), np.float32)

    def _variety(self, neighbours: Ints) -> NDArray[np.int64]:
        keys = _joined(self.numbers, neighbours)
        keys.sort()
        return np.bincount(keys[np.diff(keys, prepend=-1) > 0] >> 32)


def running(words: Concordance) -> Iterator[Phrases]:
    """The single words, then the runs of two words, and so on up to `LONGEST`."""
    places = np.arange(len(words), dtype=np.int32)
    phrases = Phrases(places, places, words.stems)
    yield phrases
    for _ in range(LONGEST - 1):
        goes_on = np.append(words.runs[1:] == words.runs[:-1], False)[phrases.lasts]
        lasts = phrases.lasts[goes_on] + 1
        numbers = _numbered(phrases.numbers[goes_on], words.stems[lasts])
        phrases = Phrases(phrases.firsts[goes_on], lasts, numbers)
        yield phrases


def loose_pairs(words: Concordance) -> Phrases:
    """Two uncommon words near each other, in either order."""
    places = np.flatnonzero(~words.common[words.stems]).astype(np.int32)
    firsts = np.concatenate([places[:-step] for step in range(1, PARTNERS + 1)])
    lasts = np.concatenate([places[step:] for step in range(1, PARTNERS + 1)])
    near = (lasts - firsts <= REACH) & (words.runs[firsts] == words.runs[lasts])
    firsts, lasts = firsts[near], lasts[near]
    one, other = words.stems[firsts], words.stems[lasts]
    return Phrases(firsts, lasts, _numbered(np.minimum(one, other), np.maximum(one, other)))


def _joined(left: Ints, right: Ints) -> NDArray[np.int64]:
    return left.astype(np.int64) << 32 | right


def _numbered(left: Ints, right: Ints) -> Ints:
    return np.unique(_joined(left, right), return_inverse=True)[1].astype(np.int32)
