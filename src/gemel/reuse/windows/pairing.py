"""Quote-worthy windows of equal length are paired by their vectors, and overlapping pairs become one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

import numpy as np

from gemel.distributed import ALONE, Ranks
from gemel.model import Model
from gemel.reuse.cells import Cells
from gemel.reuse.finds import Find
from gemel.reuse.windows.sliding import Windows
from gemel.reuse.words.concordance import Concordance, Places
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import normalised

LEAST_SIMILARITY = 0.8
PARTNERS = 3  # for each target window
BATCH_WINDOWS = 50_000
MOST_PAIRS = 300_000  # the dissertation read its best 5,000


def pair_windows(
    windows: Windows,
    chosen: Mapping[int, Places],
    model: Model,
    least: float = LEAST_SIMILARITY,
    ranks: Ranks = ALONE,
) -> list[Find]:
    """Best first. `chosen` has the starts of the windows of each length."""
    tables = (table for each in chosen.items() for table in _pairs(windows, model, *each, ranks))
    pairs = np.concatenate([np.empty((0, 4)), *(table[table[:, 0] >= least] for table in tables)])
    best = np.lexsort((-pairs[:, 3], -pairs[:, 0].round(5)))[:MOST_PAIRS]
    return _merged(windows.words, pairs[best])


def _pairs(windows: Windows, model: Model, length: int, starts: Places, ranks: Ranks) -> Iterator[Floats]:
    """Rows of similarity, source start, target start and length.

    Cosine chooses a window's partners, and the model's own similarity scores them.
    """
    sources, targets = np.split(starts, [np.searchsorted(starts, windows.words.source_words)])
    if not len(sources) or not len(targets):
        return

    def batches(side: Places) -> Iterator[Places]:
        return (side[at : at + BATCH_WINDOWS] for at in range(0, len(side), BATCH_WINDOWS))

    def vectors(batch: Places) -> Floats:
        return model.encoder.encode(windows.texts(batch, length))

    def nearest(batch: Places) -> Floats:
        queries = vectors(batch)
        near = cells.nearest(normalised(queries), PARTNERS)
        left, right = sources[near.rows], batch[near.queries]
        scores = model.score(known[near.rows], queries[near.queries])
        table: Floats = np.stack([scores, left, right, np.full(len(left), length)], axis=1)
        return table[windows.words.apart(left, right)]

    known = np.concatenate(list(ranks.map(vectors, batches(sources), len)))
    cells = Cells(normalised(known))
    yield from ranks.map(nearest, batches(targets), len)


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
