"""Which words may stand for each other: those spelt nearly alike, and those with near vectors."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.cells import exactly_nearest
from gemel.reuse.finds import LEAST_LIKENESS, likeness
from gemel.reuse.words.concordance import Concordance

# A kindred word earns a share of what the word itself would: its strength.
SPELLING_STRENGTH, MEANING_STRENGTH = 0.7, 0.6
SHORTEST_RESPELT, SHARED_OPENING = 5, 5
LARGEST_FAMILY = 40  # more stems than this with one opening share a prefix, not a root
# The vector of a rarer word is that of the few passages it stands in.
FEWEST_USES = 8
NEIGHBOURS, LEAST_COSINE = 5, 0.45


def kinship(words: Concordance, vectors: NDArray[np.float32] | None) -> sparse.csr_array:
    """(stems, stems): for a stem of the targets, the strength of each kindred stem of the sources."""
    size = len(words.stem_names)
    in_sources, in_targets = (
        (np.bincount(side, minlength=size) > 0) & ~words.common
        for side in np.split(words.stems, [words.source_words])
    )
    pairs = _respelt(words.stem_names, np.flatnonzero(in_targets), np.flatnonzero(in_sources))
    rows, columns = np.array(list(pairs), np.int32).reshape(-1, 2).T
    strengths = sparse.csr_array((np.array([*pairs.values()], np.float32), (rows, columns)), (size, size))
    if vectors is None:
        return strengths
    known = words.counts >= FEWEST_USES
    targets, sources = np.flatnonzero(in_targets & known), np.flatnonzero(in_sources & known)
    near = exactly_nearest(vectors[targets], vectors[sources], NEIGHBOURS + 1)
    rows, columns = targets[near.queries], sources[near.rows]
    kept = (near.cosines >= LEAST_COSINE) & (rows != columns)
    meant = sparse.csr_array(
        (MEANING_STRENGTH * near.cosines[kept], (rows[kept], columns[kept])), (size, size)
    )
    return strengths.maximum(meant)


def _respelt(
    names: tuple[str, ...], targets: NDArray[np.int64], sources: NDArray[np.int64]
) -> dict[tuple[int, int], float]:
    families: defaultdict[str, list[int]] = defaultdict(list)
    for source in sources.tolist():
        for key in _keys(names[source]):
            families[key].append(source)
    pairs = {}
    for target in targets.tolist():
        kin = (families.get(key, ()) for key in _keys(names[target]))
        for source in {each for family in kin if len(family) <= LARGEST_FAMILY for each in family}:
            if source != target and (alike := likeness(names[target], names[source])) >= LEAST_LIKENESS:
                pairs[target, source] = SPELLING_STRENGTH * alike
    return pairs


def _keys(stem: str) -> Iterator[str]:
    """Two stems share a key if they open alike, or are equal once each has lost a letter."""
    if len(stem) >= SHORTEST_RESPELT - 1:
        yield stem
    if len(stem) >= SHORTEST_RESPELT:
        yield stem[:SHARED_OPENING] + "-"
        yield from (stem[:i] + stem[i + 1 :] for i in range(len(stem)))
