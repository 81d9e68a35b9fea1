"""Knowing a match again by its text alone, whatever became of its files, lines and scores."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

import regex

from gemel.reuse.matches import Match, Passage

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}]+")
NEIGHBOURS = 4  # words on each side, which tell one use of a phrase from another
LEAST_OVERLAP = 0.5  # of the shorter passage

Spot = tuple[str, ...]  # a word among its neighbours


def key_of(match: Match) -> str:
    """A digest of both passages' words and their nearest neighbours."""
    parts = (" ".join(part) for passage in (match.source, match.target) for part in _words(passage))
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def overlapping(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """For the keys of `lost` matches, the present one that a later search cut a little longer or shorter."""
    wanted = {key: (_spots(match.source), _spots(match.target)) for key, match in lost.items()}
    at_spot = defaultdict(list)
    for key, (_, spots) in wanted.items():
        for spot in spots:
            at_spot[spot].append(key)
    heirs: dict[str, tuple[float, str]] = {}
    for heir, match in present.items() if lost else ():
        targets = _spots(match.target)
        for key in {key for spot in targets for key in at_spot.get(spot, ())}:
            sides = list(zip(wanted[key], (_spots(match.source), targets), strict=True))
            if all(
                old & new and len(old & new) >= LEAST_OVERLAP * min(len(old), len(new)) for old, new in sides
            ):
                likeness = sum(len(old & new) / len(old | new) for old, new in sides)
                heirs[key] = max(heirs.get(key, (0.0, "")), (likeness, heir))
    return {key: heir for key, (_, heir) in heirs.items()}


def worded_alike(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """For the keys of `lost` matches, the only one with the same words in the same works."""
    alike = defaultdict(list)
    for key, match in present.items() if lost else ():
        alike[_wording(match)].append(key)
    return {key: heirs[0] for key, match in lost.items() if len(heirs := alike[_wording(match)]) == 1}


def _wording(match: Match) -> tuple[Spot, ...]:
    return tuple((passage.work, *_words(passage)[1]) for passage in (match.source, match.target))


def _words(passage: Passage) -> tuple[list[str], list[str], list[str]]:
    before, within, after = (
        WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        for text in (passage.before, passage.text, passage.after)
    )
    return before[-NEIGHBOURS:], within, after[:NEIGHBOURS]


def _spots(passage: Passage) -> set[Spot]:
    before, within, after = _words(passage)
    padded = [""] * (NEIGHBOURS - len(before)) + before + within + after
    return {tuple(padded[start : start + 2 * NEIGHBOURS + 1]) for start in range(len(within))}
