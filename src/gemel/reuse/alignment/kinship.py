"""Which words may stand for each other: those spelt nearly alike, those with near vectors, and pronouns."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.cells import exactly_nearest
from gemel.reuse.finds import LEAST_LIKENESS, likeness
from gemel.reuse.words import english
from gemel.reuse.words.concordance import Concordance, Places

# A kindred word earns a share of what the word itself would: its strength.
SPELLING_STRENGTH, MEANING_STRENGTH, GRAMMAR_STRENGTH = 0.8, 0.6, 0.55
SHORTEST_RESPELT, SHARED_OPENING = 5, 5
LARGEST_FAMILY = 40  # more stems than this with one opening share a prefix, not a root
# If the sources have a target's word so often, it is a word of its own and no spelling of another.
OWN_WORD = 3
# The vector of a rarer word is that of the few passages it stands in.
FEWEST_USES = 8
NEIGHBOURS, LEAST_COSINE = 5, 0.45

Strengths = dict[tuple[int, int], float]


def kinship(words: Concordance, vectors: NDArray[np.float32] | None) -> sparse.csr_array:
    """(stems, stems): for a stem of the targets, the strength of each kindred stem of the sources."""
    size = len(words.stem_names)
    in_sources, in_targets = (
        np.bincount(side, minlength=size) * ~words.common
        for side in np.split(words.stems, [words.source_words])
    )
    pairs = {} if vectors is None else _meant(words, vectors, in_targets > 0, in_sources > 0)
    pairs |= _respelt(words.stem_names, in_targets, in_sources) | _shifted(words)
    rows, columns = np.array(list(pairs), np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.array([*pairs.values()], np.float32), (rows, columns)), (size, size))


def _meant(words: Concordance, vectors: NDArray[np.float32], *sides: NDArray[np.bool_]) -> Strengths:
    targets, sources = (np.flatnonzero(side & (words.counts >= FEWEST_USES)) for side in sides)
    near = exactly_nearest(vectors[targets], vectors[sources], NEIGHBOURS + 1)
    found = zip(
        targets[near.queries].tolist(), sources[near.rows].tolist(), near.cosines.tolist(), strict=True
    )
    return {
        (target, source): MEANING_STRENGTH * cosine
        for target, source, cosine in found
        if cosine >= LEAST_COSINE and target != source
    }


def _shifted(words: Concordance) -> Strengths:
    """To fit a quotation into a sentence, a writer changes its person and tense."""
    groups = (
        [words.stem_names.index(stem) for stem in group if stem in words.stem_names]
        for group in (english.SHIFTS if words.language == "english" else ())
    )
    return {(one, other): GRAMMAR_STRENGTH for group in groups for one, other in permutations(group, 2)}


def _respelt(names: tuple[str, ...], in_targets: Places, in_sources: Places) -> Strengths:
    families: defaultdict[str, list[int]] = defaultdict(list)
    for source in np.flatnonzero(in_sources).tolist():
        for key in _keys(names[source], misspelt=True):
            families[key].append(source)
    pairs = {}
    for target in np.flatnonzero(in_targets).tolist():
        kin = (families.get(key, ()) for key in _keys(names[target], misspelt=in_sources[target] < OWN_WORD))
        for source in {each for family in kin if len(family) <= LARGEST_FAMILY for each in family}:
            if source != target and (alike := likeness(names[target], names[source])) >= LEAST_LIKENESS:
                pairs[target, source] = SPELLING_STRENGTH * alike
    return pairs


def _keys(stem: str, *, misspelt: bool) -> Iterator[str]:
    """Two stems share a key if they open alike or, where one is `misspelt`, differ in a letter."""
    if len(stem) >= SHORTEST_RESPELT:
        yield stem[:SHARED_OPENING] + "-"
    if misspelt and len(stem) >= SHORTEST_RESPELT - 1:
        yield stem
    if misspelt and len(stem) >= SHORTEST_RESPELT:
        yield from (stem[:i] + stem[i + 1 :] for i in range(len(stem)))
