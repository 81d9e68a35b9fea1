"""An n-gram language model of all the books. A word's surprisal is what sharing it with a text is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gemel.reuse.tokens import Ints, TokenisedBooks
from gemel.vectors.encoder import Floats

MAX_ORDER = 4
# An uncommon word is paired with so many of the next uncommon words, if they stand this near.
SKIPGRAMS_PER_WORD, SKIPGRAM_WINDOW = 3, 7
# A phrase that is used about so often may as well be a famous one as a stock one.
# In Latin, what a poet repeats is just what others allude to.
DISCOUNT_COUNT, LATIN_DISCOUNT_COUNT = 4, 30
# But no line is quoted more often than this, and once more in so many words.
MAX_QUOTATIONS, WORDS_PER_QUOTATION = 10, 500_000

# Little text says little about what is rare, so a prior adds so many words, rarer the longer they are.
PRIOR_WORDS, NATS_PER_LETTER = 3000, 1.6
# No word alone proves a quotation, however rare it is.
MAX_SURPRISAL = 12.0
# A phrase must be seen about this often before it says more about the next word than a shorter one does.
BACKOFF_COUNT = 60
# The share of a word's uncommon neighbours that a given place near it accounts for.
SKIPGRAM_WEIGHT = 0.5
# A phrase with so few uses may be a famous one, so its uncommon words keep a share of their surprisal.
FAMOUS_USES, FAMOUS_SHARE = 16, 0.35
# A book has its own names and subjects: its counts weigh as much as so many words of the rest.
OTHER_BOOKS_WORDS, OWN_BOOK_WEIGHT = 100_000, 0.6
OTHER_BOOKS_USES = 20  # likewise, of one stem
# Grammar mostly dictates a form, so it is less surprising than its count suggests.
# A Latin poet chooses it, for the metre.
FORM_WEIGHT, LATIN_FORM_WEIGHT = 0.5, 1.0


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The occurrences of n-grams of one order: first word, last word, and a number that equal ones share."""

    firsts: Ints
    lasts: Ints
    numbers: Ints

    def discount_counts(self, words: TokenisedBooks) -> NDArray[np.float32]:
        """Return each n-gram's count without quotations, by continuation counts as in Kneser-Ney.

        A piece of a line that is quoted ten times has the same word before or after it each time, and
        counts once. A stock phrase has many neighbours on both sides, and counts in full.
        """
        continuations = np.minimum(
            self._count_distinct(words.stems.take(self.firsts - 1, mode="clip")),
            self._count_distinct(words.stems.take(self.lasts + 1, mode="clip")),
        )
        counts, quoted = np.bincount(self.numbers), MAX_QUOTATIONS + len(words) / WORDS_PER_QUOTATION
        others = np.maximum(np.maximum(np.minimum(counts, continuations**2), counts - quoted) - 2, 0)
        discount = LATIN_DISCOUNT_COUNT if words.language == "la" else DISCOUNT_COUNT
        return np.asarray(others**2 / (others + discount), np.float32)

    def _count_distinct(self, neighbours: Ints) -> NDArray[np.int64]:
        keys = _pack(self.numbers, neighbours)
        keys.sort()
        return np.bincount(keys[np.diff(keys, prepend=-1) > 0] >> 32)


def index_ngrams(words: TokenisedBooks) -> Iterator[Ngrams]:
    """Yield the unigrams, the bigrams and so on up to `MAX_ORDER`. None crosses the end of a run."""
    places = np.arange(len(words), dtype=np.int32)
    ngrams = Ngrams(places, places, words.stems)
    yield ngrams
    for _ in range(MAX_ORDER - 1):
        goes_on = np.append(words.runs[1:] == words.runs[:-1], False)[ngrams.lasts]
        lasts = ngrams.lasts[goes_on] + 1
        numbers = _number_pairs(ngrams.numbers[goes_on], words.stems[lasts])
        ngrams = Ngrams(ngrams.firsts[goes_on], lasts, numbers)
        yield ngrams


def index_skipgrams(words: TokenisedBooks) -> Ngrams:
    """Return the pairs of uncommon words that stand near each other, in either order."""
    places = np.flatnonzero(~words.is_common[words.stems]).astype(np.int32)
    firsts = np.concatenate([places[:-step] for step in range(1, SKIPGRAMS_PER_WORD + 1)])
    lasts = np.concatenate([places[step:] for step in range(1, SKIPGRAMS_PER_WORD + 1)])
    near = (lasts - firsts <= SKIPGRAM_WINDOW) & (words.runs[firsts] == words.runs[lasts])
    firsts, lasts = firsts[near], lasts[near]
    one, other = words.stems[firsts], words.stems[lasts]
    return Ngrams(firsts, lasts, _number_pairs(np.minimum(one, other), np.maximum(one, other)))


def _pack(left: Ints, right: Ints) -> NDArray[np.int64]:
    return left.astype(np.int64) << 32 | right


def _number_pairs(left: Ints, right: Ints) -> Ints:
    return np.unique(_pack(left, right), return_inverse=True)[1].astype(np.int32)


def compute_surprisals(words: TokenisedBooks, ngrams: Sequence[Ngrams], skipgrams: Ngrams) -> Floats:
    """Return each stem's leave-one-out surprisal where it stands, in nats, shape (words,)."""
    unigrams = _estimate_by_language(words)
    kinds = *ngrams[1:], skipgrams
    discounted = [kind.discount_counts(words) for kind in kinds]
    stock = [
        counts * (np.bincount(kind.numbers) > FAMOUS_USES)
        for kind, counts in zip(kinds, discounted, strict=True)
    ]
    nats, as_famous = (_interpolate(words, ngrams, skipgrams, each, unigrams) for each in (discounted, stock))
    nats += FAMOUS_SHARE * (as_famous - nats) * ~words.is_common[words.stems]
    for start, end in pairwise(words.book_edges[words.source_books :]):
        stems = words.stems[start:end]
        expected = OTHER_BOOKS_WORDS * unigrams[start:end]
        in_book = (np.bincount(stems)[stems] - 1 + expected) / (end - start + OTHER_BOOKS_WORDS)
        nats[start:end] -= OWN_BOOK_WEIGHT * np.log(in_book / unigrams[start:end])
    return np.maximum(nats, 0).astype(np.float32)


def compute_form_surprisals(words: TokenisedBooks) -> Floats:
    """Return the surprisal of each form given its stem: "thy" says more in some books than in others."""
    nats = np.empty(len(words), np.float32)
    usual = np.bincount(words.forms)[words.forms] / words.counts[words.stems]
    for start, end in pairwise(words.book_edges):
        forms, stems = words.forms[start:end], words.stems[start:end]
        uses = np.bincount(forms)[forms] - 1 + OTHER_BOOKS_USES * usual[start:end]
        nats[start:end] = -np.log(uses / (np.bincount(stems)[stems] - 1 + OTHER_BOOKS_USES))
    return np.asarray((LATIN_FORM_WEIGHT if words.language == "la" else FORM_WEIGHT) * nats, np.float32)


def _interpolate(
    words: TokenisedBooks,
    ngrams: Sequence[Ngrams],
    skipgrams: Ngrams,
    discounted: Sequence[Floats],
    unigrams: Floats,
) -> Floats:
    """Return surprisals in context. `discounted` has the counts of bigrams and up, then of skip-grams."""
    proba = unigrams.copy()
    for (shorter, longer), counts in zip(pairwise(ngrams), discounted, strict=False):
        proba[longer.lasts] = _witten_bell(words, shorter, longer, counts, proba[longer.lasts])
    totals = words.counts[words.stems[skipgrams.firsts]] + BACKOFF_COUNT
    cooccurrence = discounted[-1][skipgrams.numbers] / totals
    np.maximum.at(proba, skipgrams.lasts, (SKIPGRAM_WEIGHT * cooccurrence).astype(np.float32))
    return np.asarray(np.minimum(-np.log(np.maximum(proba, unigrams)), MAX_SURPRISAL))


def _estimate_by_language(words: TokenisedBooks) -> Floats:
    """Return each word's probability, shape (words,). Once French has begun, "vous" is no rare word."""
    is_foreign = words.is_foreign[words.stems]
    goes_on = is_foreign & (np.roll(is_foreign, 1) | np.roll(is_foreign, 2))
    unigrams = _estimate_unigrams(words, words.stems)[words.stems]
    unigrams[goes_on] = _estimate_unigrams(words, words.stems[is_foreign])[words.stems[goes_on]]
    return unigrams


def _estimate_unigrams(words: TokenisedBooks, text: Ints) -> Floats:
    """Return the smoothed probability of each stem in `text`, shape (stems,)."""
    letters = np.array([*map(_count_letters, words.spellings)])
    prior = PRIOR_WORDS * np.exp(-np.clip(NATS_PER_LETTER * letters, 3, MAX_SURPRISAL))
    counts = np.bincount(text, minlength=len(letters))
    others = np.maximum(counts - 2, 0)  # neither the quotation nor its source
    return np.asarray((others + prior) / (len(text) + PRIOR_WORDS), np.float32)


def _count_letters(spelling: str) -> int:
    """Return the length in bytes, as a Chinese character says more than a letter. A Thai one does not."""
    return len(spelling) if "ก" <= spelling[:1] <= "๛" else len(spelling.encode())


def _witten_bell(
    words: TokenisedBooks, shorter: Ngrams, longer: Ngrams, counts: Floats, fallback: Floats
) -> Floats:
    """Return the probability of each n-gram's last word, interpolated with `fallback` by Witten-Bell."""
    opening = np.zeros(len(words), np.int32)
    opening[shorter.firsts] = shorter.numbers
    context = np.zeros(len(counts), np.int32)
    context[longer.numbers] = opening[longer.firsts]
    novelty = BACKOFF_COUNT + np.bincount(context)[context]
    total = np.bincount(context, counts)[context] + novelty
    seen, unseen = ((part / total).astype(np.float32)[longer.numbers] for part in (counts, novelty))
    return np.asarray(seen + unseen * fallback)
