"""Substitution scores: which words may stand for each other, by spelling, by vectors or by grammar."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.reuse.candidates import MIN_SPELLING_SIMILARITY, compare_spellings
from gemel.reuse.english import INTERCHANGEABLE
from gemel.reuse.ivf import search_exact
from gemel.reuse.tokens import Indices, TokenisedBooks

# A substitute earns this share of what the word itself would.
SPELLING_SCORE, SYNONYM_SCORE, GRAMMAR_SCORE = 0.8, 0.6, 0.55
SHORTEST_RESPELT, PREFIX_LETTERS = 5, 5
MAX_BUCKET = 40  # more stems than this with one opening share a prefix, not a root
# If the sources have a target's word so often, it is a word of its own and no spelling of another.
OWN_WORD_COUNT = 3
# The vector of a rarer word is that of the few passages it stands in, and a foreign word's is its language.
MIN_COUNT = 8
NEIGHBOURS, MIN_COSINE = 5, 0.45

PairScores = dict[tuple[int, int], float]


def score_substitutions(words: TokenisedBooks, vectors: NDArray[np.float32] | None) -> sparse.csr_array:
    """Return the substitution matrix, from 0 to 1, shape (target stems, source stems)."""
    size = len(words.stem_names)
    in_sources, in_targets = (
        np.bincount(side, minlength=size) * ~words.is_common
        for side in np.split(words.stems, [words.source_words])
    )
    pairs = {} if vectors is None else _score_synonyms(words, vectors, in_targets > 0, in_sources > 0)
    pairs |= _score_respellings(words.stem_names, in_targets, in_sources) | _score_function_words(words)
    rows, columns = np.array(list(pairs), np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.array([*pairs.values()], np.float32), (rows, columns)), (size, size))


def _score_synonyms(
    words: TokenisedBooks, vectors: NDArray[np.float32], *sides: NDArray[np.bool_]
) -> PairScores:
    has_meaning = (words.counts >= MIN_COUNT) & ~words.is_foreign
    targets, sources = (np.flatnonzero(side & has_meaning) for side in sides)
    queries, rows, cosines = search_exact(vectors[targets], vectors[sources], NEIGHBOURS + 1)
    found = zip(targets[queries].tolist(), sources[rows].tolist(), cosines.tolist(), strict=True)
    return {
        (target, source): SYNONYM_SCORE * cosine
        for target, source, cosine in found
        if cosine >= MIN_COSINE and target != source
    }


def _score_function_words(words: TokenisedBooks) -> PairScores:
    """To fit a quotation into a sentence, a writer changes its person and tense."""
    groups = (
        [words.stem_names.index(stem) for stem in group if stem in words.stem_names]
        for group in (INTERCHANGEABLE if words.language == "en" else ())
    )
    return {(one, other): GRAMMAR_SCORE for group in groups for one, other in permutations(group, 2)}


def _score_respellings(names: tuple[str, ...], in_targets: Indices, in_sources: Indices) -> PairScores:
    buckets: defaultdict[str, list[int]] = defaultdict(list)
    for source in np.flatnonzero(in_sources).tolist():
        for key in _blocking_keys(names[source], misspelt=True):
            buckets[key].append(source)
    pairs = {}
    for target in np.flatnonzero(in_targets).tolist():
        near = (
            buckets.get(key, ())
            for key in _blocking_keys(names[target], misspelt=in_sources[target] < OWN_WORD_COUNT)
        )
        for source in {each for bucket in near if len(bucket) <= MAX_BUCKET for each in bucket}:
            if (
                source != target
                and (alike := compare_spellings(names[target], names[source])) >= MIN_SPELLING_SIMILARITY
            ):
                pairs[target, source] = SPELLING_SCORE * alike
    return pairs


def _blocking_keys(stem: str, *, misspelt: bool) -> Iterator[str]:
    """Yield keys that two stems share if they open alike or, where one is `misspelt`, differ in a letter."""
    if len(stem) >= SHORTEST_RESPELT:
        yield stem[:PREFIX_LETTERS] + "-"
    if misspelt and len(stem) >= SHORTEST_RESPELT - 1:
        yield stem
    if misspelt and len(stem) >= SHORTEST_RESPELT:
        yield from (stem[:i] + stem[i + 1 :] for i in range(len(stem)))
