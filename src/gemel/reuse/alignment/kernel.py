"""The best chain of linked words between two windows: a local alignment that may also jump back.

A link earns the surprise of its words. Going on to the next link costs what that move is rare in a quotation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemel.table.kernels.compiling import ONE, ZERO, Floats, Ints, compiled, kernel

WINDOW = 36  # words; the target words that a chain has used fit in the bits of one integer
MOST_LINKS = 512
LONGEST_STEP = 10
# The target's surprise counts most: it is the target that chance has to explain.
TARGET_SHARE = np.float32(0.65)
INFLECTION_COST = np.float32(1.8)


class Text(NamedTuple):
    """For each word; `pauses` and `stops` count those up to it."""

    forms: Ints
    stems: Ints
    surprises: Floats  # of its stem
    form_surprises: Floats  # of its form, given the stem
    pauses: Ints
    stops: Ints


class Rules(NamedTuple):
    kin_edges: Ints  # the kindred stems of stem `s` are `kin[kin_edges[s]:kin_edges[s + 1]]`
    kin: Ints
    strengths: Floats
    move_costs: Floats  # by the step in the source, and WINDOW + the step in the target
    pause_costs: Floats  # by what each side crosses: nothing, a comma or a stop


class Room(NamedTuple):
    """What one thread writes to."""

    latest: Ints  # for each stem its last offer, or -1
    offers: Ints  # (offers, 3): the stem, the target word that would take it, the stem's offer before
    offered: Floats  # the strength of each
    links: Ints  # (links, 3): the source word, the target word, the link before
    totals: Floats
    used: NDArray[np.int64]


def room_for(rules: Rules) -> Room:
    offers = WINDOW * (1 + int(np.diff(rules.kin_edges).max(initial=0)))
    return Room(
        np.full(len(rules.kin_edges), -1, np.int32),
        np.empty((offers, 3), np.int32),
        np.empty(offers, np.float32),
        np.empty((MOST_LINKS, 3), np.int32),
        np.empty(MOST_LINKS, np.float32),
        np.empty(MOST_LINKS, np.int64),
    )


@kernel
def align(
    text: Text, rules: Rules, room: Room, windows: Ints, sources: Ints, targets: Ints, scores: Floats,
    ends: NDArray[np.int64], partners: Ints, gains: Floats,
) -> None:  # fmt: skip
    """Score each pair of `windows` (first word, end). Equal targets should follow each other.

    `ends` gets one number for the last link of each chain.
    If `partners` and `gains` have rows, they get the target word and the earnings of each linked source word.
    """
    offers = 0
    for pair in range(len(scores)):
        if pair == 0 or targets[pair] != targets[pair - 1]:
            _withdraw(room, offers)
            offers = _offer(text, rules, room, windows[targets[pair], 0], windows[targets[pair], 1])
        start = windows[sources[pair], 0]
        best = _chain(text, rules, room, start, windows[sources[pair], 1], windows[targets[pair], 0])
        scores[pair] = room.totals[best] if best >= 0 else ZERO
        ends[pair] = np.int64(room.links[best, 0]) << 32 | room.links[best, 1] if best >= 0 else -1
        while len(partners) and best >= 0:
            word, before = room.links[best, 0] - start, room.links[best, 2]
            partners[pair, word] = room.links[best, 1]
            gains[pair, word] = room.totals[best] - (room.totals[before] if before >= 0 else ZERO)
            best = before
    _withdraw(room, offers)


@compiled
def _offer(text: Text, rules: Rules, room: Room, start: int, end: int) -> int:
    """List the target's words under their own stems and under their kindred ones."""
    count = 0
    for word in range(start, end):
        own = text.stems[word]
        for entry in range(rules.kin_edges[own] - 1, rules.kin_edges[own + 1]):
            is_own = entry < rules.kin_edges[own]
            stem = own if is_own else rules.kin[entry]
            room.offers[count, 0], room.offers[count, 1] = stem, word
            room.offers[count, 2] = room.latest[stem]
            room.offered[count] = ONE if is_own else rules.strengths[entry]
            room.latest[stem] = count
            count += 1
    return count


@compiled
def _withdraw(room: Room, offers: int) -> None:
    for offer in range(offers):
        room.latest[room.offers[offer, 0]] = -1


@compiled
def _chain(text: Text, rules: Rules, room: Room, start: int, end: int, target_start: int) -> int:
    """Fill in the best chain that ends at each link, and give the link that ends the best of all."""
    links, totals = room.links, room.totals
    count, oldest, best = 0, 0, -1
    for source in range(start, end):
        offer, earlier = room.latest[text.stems[source]], count
        while offer >= 0 and count < MOST_LINKS:
            while oldest < earlier and source - links[oldest, 0] > LONGEST_STEP:
                oldest += 1
            target = room.offers[offer, 1]
            bit = 1 << (target - target_start)
            carried, before = ZERO, -1
            for link in range(oldest, earlier):
                last_source, last_target = links[link, 0], links[link, 1]
                total = totals[link] - rules.move_costs[source - last_source, WINDOW + target - last_target]
                if total > carried and not room.used[link] & bit:
                    total -= rules.pause_costs[
                        _crossed(text, last_source, source), _crossed(text, last_target, target)
                    ]
                    if total > carried:
                        carried, before = total, link
            links[count, 0], links[count, 1], links[count, 2] = source, target, before
            totals[count] = carried + _earned(text, source, target, room.offered[offer])
            room.used[count] = bit | (room.used[before] if before >= 0 else 0)
            if best < 0 or totals[count] > totals[best]:
                best = count
            offer, count = room.offers[offer, 2], count + 1
    return best


@compiled
def _crossed(text: Text, word: int, other: int) -> int:
    return int(text.pauses[word] != text.pauses[other]) + int(text.stops[word] != text.stops[other])


@compiled
def _earned(text: Text, source: int, target: int, strength: np.float32) -> np.float32:
    of_source, of_target = text.surprises[source], text.surprises[target]
    if strength < ONE:
        return np.float32(strength * min(of_source, of_target) - INFLECTION_COST)
    if text.forms[source] != text.forms[target]:
        return np.float32(TARGET_SHARE * of_target + (ONE - TARGET_SHARE) * of_source - INFLECTION_COST)
    of_source, of_target = of_source + text.form_surprises[source], of_target + text.form_surprises[target]
    return np.float32(TARGET_SHARE * of_target + (ONE - TARGET_SHARE) * of_source)
