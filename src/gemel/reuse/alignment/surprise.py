"""How surprising each word is where it stands, in nats: what sharing it with another text is worth."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gemel.reuse.alignment.phrases import Phrases
from gemel.reuse.words.concordance import Concordance
from gemel.vectors.encoder import Floats

# Little text says little about what is rare, so it is eked out with so many words, rare as they are long.
IMAGINED_WORDS, NATS_A_LETTER = 3000, 1.6
# No word alone proves a quotation, however rare it is.
MOST = 12.0
# A phrase must be seen about this often before it says more about the next word than a shorter one does.
DOUBT = 60
# The share of a word's uncommon neighbours that a given place near it accounts for.
LOOSE_SHARE = 0.5
# A phrase with so few uses may be a famous one, so its uncommon words keep a share of their surprise.
FAMOUS_USES, FAMOUS_SHARE = 16, 0.35
# A book has its own names and subjects: its counts weigh as much as so many words of the rest.
OTHER_BOOKS_WORDS, OWN_BOOK_WEIGHT = 100_000, 0.6
OTHER_BOOKS_USES = 20  # likewise, of one stem
# Grammar mostly dictates a form, so it is less surprising than its count suggests.
FORM_WEIGHT = 0.5


def surprises(words: Concordance, running: Sequence[Phrases], pairs: Phrases) -> Floats:
    """For each word. Its own occurrence is left out of every count."""
    alone = _alone(words)[words.stems]
    kinds = *running[1:], pairs
    usages = [kind.usage(words) for kind in kinds]
    stock = [
        usage * (np.bincount(kind.numbers) > FAMOUS_USES) for kind, usage in zip(kinds, usages, strict=True)
    ]
    nats, as_famous = (_in_context(words, running, pairs, each, alone) for each in (usages, stock))
    nats += FAMOUS_SHARE * (as_famous - nats) * ~words.common[words.stems]
    for start, end in pairwise(words.book_edges[words.source_books :]):
        stems = words.stems[start:end]
        expected = OTHER_BOOKS_WORDS * alone[start:end]
        in_book = (np.bincount(stems)[stems] - 1 + expected) / (end - start + OTHER_BOOKS_WORDS)
        nats[start:end] -= OWN_BOOK_WEIGHT * np.log(in_book / alone[start:end])
    return np.maximum(nats, 0).astype(np.float32)


def form_surprises(words: Concordance) -> Floats:
    """For each word, that of its form, given its stem: a "thy" says more in some books than in others."""
    nats = np.empty(len(words), np.float32)
    usual = np.bincount(words.forms)[words.forms] / words.counts[words.stems]
    for start, end in pairwise(words.book_edges):
        forms, stems = words.forms[start:end], words.stems[start:end]
        uses = np.bincount(forms)[forms] - 1 + OTHER_BOOKS_USES * usual[start:end]
        nats[start:end] = -np.log(uses / (np.bincount(stems)[stems] - 1 + OTHER_BOOKS_USES))
    return np.asarray(FORM_WEIGHT * nats, np.float32)


def _in_context(
    words: Concordance, running: Sequence[Phrases], pairs: Phrases, usages: Sequence[Floats], alone: Floats
) -> Floats:
    """`usages` are those of the running phrases of two words or more, and then of the pairs."""
    likelihood = alone.copy()
    for (shorter, longer), usage in zip(pairwise(running), usages, strict=False):
        likelihood[longer.lasts] = _after(words, shorter, longer, usage, likelihood[longer.lasts])
    company = usages[-1][pairs.numbers] / (words.counts[words.stems[pairs.firsts]] + DOUBT)
    np.maximum.at(likelihood, pairs.lasts, (LOOSE_SHARE * company).astype(np.float32))
    return np.asarray(np.minimum(-np.log(np.maximum(likelihood, alone)), MOST))


def _alone(words: Concordance) -> Floats:
    letters = np.array([len(spelling.encode()) for spelling in words.spellings])
    imagined = IMAGINED_WORDS * np.exp(-np.clip(NATS_A_LETTER * letters, 3, MOST))
    others = np.maximum(words.counts - 2, 0)  # neither the quotation nor its source
    return np.asarray((others + imagined) / (len(words) + IMAGINED_WORDS), np.float32)


def _after(words: Concordance, shorter: Phrases, longer: Phrases, usage: Floats, fallback: Floats) -> Floats:
    """The chance of each phrase's last word after those before it, mixed as by Witten and Bell."""
    opening = np.zeros(len(words), np.int32)
    opening[shorter.firsts] = shorter.numbers
    context = np.zeros(len(usage), np.int32)
    context[longer.numbers] = opening[longer.firsts]
    novelty = DOUBT + np.bincount(context)[context]
    total = np.bincount(context, usage)[context] + novelty
    seen, unseen = ((part / total).astype(np.float32)[longer.numbers] for part in (usage, novelty))
    return np.asarray(seen + unseen * fallback)
