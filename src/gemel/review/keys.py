"""Knowing a match again by its text and references, whatever became of its files, lines and scores."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

import regex

from gemel.reuse.matches import Match, Passage

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}]+")
NEIGHBOURS = 4  # words on each side, which tell one use of a phrase from another
LEAST_OVERLAP = 0.5  # of the shorter passage

Spot = tuple[str, ...]  # a word among its neighbours


def key_of(match: Match) -> str:
    """A digest of both passages' words, their nearest neighbours, and how they are cited."""
    parts = (
        " ".join(part)
        for passage in (match.source, match.target)
        for part in (*_words(passage), [passage.work, passage.reference])
    )
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:24]


def overlapping(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """For the keys of `lost` matches, the present one that is cited otherwise, or cut longer or shorter."""
    at_spot = defaultdict(set)
    for key, match in lost.items():
        for spot in _spots(match.target):
            at_spot[spot].add(key)
    heirs = defaultdict(list)
    for heir, match in present.items() if lost else ():
        for key in {key for spot in _spots(match.target) for key in at_spot.get(spot, ())}:
            sides = _sides(lost[key], match)
            if all(likenesses := [_likeness(old, new) for old, new in sides]):
                in_place = sum(
                    (old.reference == new.reference) + (old.line == new.line) for old, new in sides
                )
                heirs[key].append((sum(likenesses), in_place, heir))
    return {key: max(candidates)[-1] for key, candidates in heirs.items()}


def worded_alike(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """For the keys of `lost` matches, the only one with the same words in much the same surroundings."""
    alike = defaultdict(list)
    for key, match in present.items() if lost else ():
        alike[_wording(match)].append(key)
    heirs = {
        key: [
            heir
            for heir in alike[_wording(match)]
            if all(_is_same_use(old, new) for old, new in _sides(match, present[heir]))
        ]
        for key, match in lost.items()
    }
    return {key: found[0] for key, found in heirs.items() if len(found) == 1}


def continues(old: Match, new: Match) -> bool:
    """Whether a decision on `old` would pass to `new`."""
    return any(rule({"old": old}, {"new": new}) for rule in (overlapping, worded_alike))


def _sides(old: Match, new: Match) -> list[tuple[Passage, Passage]]:
    return [(old.source, new.source), (old.target, new.target)]


def _likeness(old: Passage, new: Passage) -> float:
    """The share of spots in common, or 0. Two uses of a long phrase share its inner spots, but no end."""
    spots, others = _spots(old), _spots(new)
    shared, ends = set(spots) & set(others), {*spots[:1], *spots[-1:], *others[:1], *others[-1:]}
    is_enough = len(shared) >= LEAST_OVERLAP * min(len(set(spots)), len(set(others)))
    if is_enough and shared & ends and not _are_other_rows(old, new):
        return len(shared) / len({*spots, *others})
    return 0.0


def _is_same_use(old: Passage, new: Passage) -> bool:
    """It begins where it did, or most of its neighbours are still there."""
    were, are = (Counter(before + after) for before, _, after in map(_words, (old, new)))
    is_surrounded = were == are or 2 * (were & are).total() > max(were.total(), are.total())
    return (old.start == new.start or is_surrounded) and not _are_other_rows(old, new)


def _are_other_rows(old: Passage, new: Passage) -> bool:
    """Both are cited by the user's own ids, not by their work, and share neither id nor line."""
    have_ids = not any(
        f"{each.reference},".startswith((f"{each.work},", f"{each.work} (")) for each in (old, new)
    )
    return (
        have_ids and old.reference != new.reference and (old.end_line < new.line or new.end_line < old.line)
    )


def _wording(match: Match) -> tuple[Spot, ...]:
    return tuple((passage.work, *_words(passage)[1]) for passage in (match.source, match.target))


def _words(passage: Passage) -> tuple[list[str], list[str], list[str]]:
    before, within, after = (
        WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        for text in (passage.before, passage.text, passage.after)
    )
    return before[-NEIGHBOURS:], within, after[:NEIGHBOURS]


def _spots(passage: Passage) -> list[Spot]:
    before, within, after = _words(passage)
    padded = [""] * (NEIGHBOURS - len(before)) + before + within + after
    return [tuple(padded[start : start + 2 * NEIGHBOURS + 1]) for start in range(len(within))]
