"""Recognising a match after a new search by its words and references, whatever its files and scores.

Saved decisions hold these keys, so `hash_match` must never change.
"""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

import regex

from gemel.reuse.matches import Match, Passage

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}]+")
NEIGHBOURS = 4  # words on each side, which tell one use of a phrase from another
MIN_OVERLAP = 0.5  # of the shorter passage

Shingle = tuple[str, ...]  # a word among its neighbours


def hash_match(match: Match) -> str:
    """Return the match's key: a hash of both passages' words, their neighbours and their references."""
    parts = (
        " ".join(part)
        for passage in (match.source, match.target)
        for part in (*_words(passage), [passage.work, passage.reference])
    )
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:24]


def match_by_overlap(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """Map the key of each `lost` match to the present one that is cited otherwise, or cut differently."""
    by_shingle = defaultdict(set)
    for key, match in lost.items():
        for shingle in _shingles(match.target):
            by_shingle[shingle].add(key)
    successors = defaultdict(list)
    for successor, match in present.items() if lost else ():
        for key in {key for shingle in _shingles(match.target) for key in by_shingle.get(shingle, ())}:
            sides = _sides(lost[key], match)
            if all(overlaps := [_jaccard(old, new) for old, new in sides]):
                in_place = sum(
                    (old.reference == new.reference) + (old.line == new.line) for old, new in sides
                )
                successors[key].append((sum(overlaps), in_place, successor))
    return {key: max(candidates)[-1] for key, candidates in successors.items()}


def match_by_wording(lost: Mapping[str, Match], present: Mapping[str, Match]) -> dict[str, str]:
    """Map the key of each `lost` match to the only present one with its words and much of its context."""
    alike = defaultdict(list)
    for key, match in present.items() if lost else ():
        alike[_wording(match)].append(key)
    successors = {
        key: [
            successor
            for successor in alike[_wording(match)]
            if all(_is_same_use(old, new) for old, new in _sides(match, present[successor]))
        ]
        for key, match in lost.items()
    }
    return {key: found[0] for key, found in successors.items() if len(found) == 1}


def is_successor(old: Match, new: Match) -> bool:
    """Return whether a decision on `old` would pass to `new`."""
    return any(rule({"old": old}, {"new": new}) for rule in (match_by_overlap, match_by_wording))


def _sides(old: Match, new: Match) -> list[tuple[Passage, Passage]]:
    return [(old.source, new.source), (old.target, new.target)]


def _jaccard(old: Passage, new: Passage) -> float:
    """Return the share of common shingles, or 0. Two uses of a long phrase share inner ones, but no end."""
    shingles, others = _shingles(old), _shingles(new)
    shared, ends = set(shingles) & set(others), {*shingles[:1], *shingles[-1:], *others[:1], *others[-1:]}
    is_enough = len(shared) >= MIN_OVERLAP * min(len(set(shingles)), len(set(others)))
    if is_enough and shared & ends and not _are_other_rows(old, new):
        return len(shared) / len({*shingles, *others})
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


def _wording(match: Match) -> tuple[Shingle, ...]:
    return tuple((passage.work, *_words(passage)[1]) for passage in (match.source, match.target))


def _words(passage: Passage) -> tuple[list[str], list[str], list[str]]:
    before, within, after = (
        WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        for text in (passage.before, passage.text, passage.after)
    )
    return before[-NEIGHBOURS:], within, after[:NEIGHBOURS]


def _shingles(passage: Passage) -> list[Shingle]:
    before, within, after = _words(passage)
    padded = [""] * (NEIGHBOURS - len(before)) + before + within + after
    return [tuple(padded[start : start + 2 * NEIGHBOURS + 1]) for start in range(len(within))]
