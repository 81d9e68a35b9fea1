"""Which finds are worth showing at all, and their links put straight."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import log

from gemel.reuse.alignment.evidence import LOG_ODDS_A_NAT
from gemel.reuse.alignment.surprise import IMAGINED_WORDS
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance

QUERY_SHARE = 0.5


def without_lone_words(finds: Sequence[Find], words: Concordance) -> list[Find]:
    """One word is no quotation, though an uncommon one may be all that two alike rows share."""

    def joins_rows(source: int, target: int) -> bool:
        in_rows = all(words.books[words.book_at(place)].rows for place in (source, target))
        return in_rows and not words.common[words.stems[target]]

    return [find for find in finds if len(find.links) > 1 or joins_rows(*find.links[0])]


def answers(finds: Sequence[Find], words: Concordance) -> list[Find]:
    """The finds that hold most of a query, or a telling part. Having asked for it makes each likelier."""
    asked = LOG_ODDS_A_NAT * log(max(IMAGINED_WORDS / words.source_words, 1))
    return [
        replace(find, score=find.score + asked)
        for find in finds
        if len(find.links) > QUERY_SHARE * words.source_words or (len(find.links) > 1 and find.score > 0)
    ]


def straightened(find: Find, words: Concordance) -> Find:
    """Where the source repeats itself, a chain may take words from the wrong place and seem reordered."""
    if all(link[1] < later[1] for link, later in pairwise(find.links)):
        return find
    shift = Counter(source - target for source, target in find.links).most_common(1)[0][0]
    run = words.runs[find.source[0]]
    straight = {
        target + shift: target
        for target in find.target
        if 0 <= target + shift < words.source_words
        and (words.runs[target + shift], words.stems[target + shift]) == (run, words.stems[target])
    }
    taken = set(straight.values())
    partners = {source: target for source, target in find.links if target not in taken} | straight
    source, target = (range(min(side), max(side) + 1) for side in (partners, partners.values()))
    return Find(find.score, source, target, tuple(sorted(partners.items())))
