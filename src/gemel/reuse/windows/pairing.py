"""Quote-worthy windows of equal length are paired by their vectors, and overlapping pairs become one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from gemel.model import Model
from gemel.reuse.cells import Cells, Floats
from gemel.reuse.finds import Find
from gemel.reuse.windows.sliding import LENGTHS, Windows
from gemel.reuse.windows.worthiness import Worthiness
from gemel.reuse.words.concordance import Concordance, Places
from gemel.vectors.similarity import normalised

LEAST_SIMILARITY = 0.8
PARTNERS = 3  # for each target window
BATCH_WINDOWS = 50_000
MOST_PAIRS = 300_000  # the dissertation read its best 5,000


@dataclass(frozen=True)
class Pairing:
    finds: list[Find]
    """Best first."""
    counts: dict[str, int]


def pair_windows(words: Concordance, model: Model, seed: int, *, filtered: bool = True) -> Pairing:
    windows, counts = Windows.of(words), {}
    filtered = filtered and len(windows.starts(LENGTHS[0])) > 0
    worthiness = Worthiness(windows, np.random.default_rng(seed)) if filtered else None
    pairs = [np.empty((0, 4))]
    for length in LENGTHS:
        starts = windows.starts(length)
        sides = {
            "source": starts[starts < words.source_words],
            "target": starts[starts >= words.source_words],
        }
        for side, every in sides.items():
            sides[side] = every[worthiness.worthy(every, length)] if worthiness else every
            counts[f"{side} windows of {length} words"] = len(every)
            counts[f"{side} windows of {length} words, quote-worthy"] = len(sides[side])
        pairs.extend(_pairs(windows, model, sides["source"], sides["target"], length))
    table = np.concatenate(pairs)
    counts["pairs of windows"] = len(table)
    best = np.lexsort((-table[:, 3], -table[:, 0].round(5)))[:MOST_PAIRS]
    return Pairing(_merged(words, table[best]), counts)


def _pairs(windows: Windows, model: Model, sources: Places, targets: Places, length: int) -> Iterator[Floats]:
    """Rows of similarity, source start, target start and length."""
    if not len(sources) or not len(targets):
        return

    def vectors(starts: Places) -> Iterator[Floats]:
        for at in range(0, len(starts), BATCH_WINDOWS):
            yield normalised(model.encoder.encode(windows.texts(starts[at : at + BATCH_WINDOWS], length)))

    cells = Cells(np.concatenate(list(vectors(sources))))
    for batch, queries in enumerate(vectors(targets)):
        near = cells.nearest(queries, PARTNERS)
        left, right = sources[near.rows], targets[batch * BATCH_WINDOWS + near.queries]
        kept = (near.cosines >= LEAST_SIMILARITY) & windows.words.apart(left, right)
        yield np.stack([near.cosines, left, right, np.full(len(left), length)], axis=1)[kept]


def _merged(words: Concordance, pairs: Floats) -> list[Find]:
    """A pair that overlaps a better one on both sides is part of it, and extends it if it scores as well."""
    found: list[Find] = []
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for score, *numbers in pairs.tolist():
        left, right, length = map(int, numbers)
        source, target = range(left, left + length), range(right, right + length)
        near = (number for word in target for number in holders[word])
        number = next((each for each in near if _overlap(found[each].source, source)), len(found))
        if number == len(found):
            found.append(Find(score, source, target, ()))
        elif round(score, 4) >= round((held := found[number]).score, 4):
            found[number] = Find(held.score, _union(held.source, source), _union(held.target, target), ())
        for word in target:
            if number not in holders[word]:
                holders[word].append(number)
    return [Find(find.score, find.source, find.target, _links(words, find)) for find in found]


def _links(words: Concordance, find: Find) -> tuple[tuple[int, int], ...]:
    source, target = (words.stems[span.start : span.stop].tolist() for span in (find.source, find.target))
    blocks = SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()
    return tuple((find.source[a + i], find.target[b + i]) for a, b, size in blocks for i in range(size))


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _union(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))
