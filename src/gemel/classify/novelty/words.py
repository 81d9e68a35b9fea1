"""Texts in another language, and noise: few of their words are known from other texts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from gemel.classify.decision import Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.data import Dataset
from gemel.model import Model
from gemel.text.ngrams import count_ngrams
from gemel.vectors.encoder import Ints

FEWEST_ROWS = 3  # that must have a word or pair, so that the saved hashes tell nothing of one row
MODEL_WORDS = 10_000  # the model's commonest words are known too; its rare ones may be of any language
# A language shows in so many characters of a text, and in so many texts of a set.
CHARACTERS, TEXTS_A_SET = 500, 20
NOT_LETTERS = re.compile(r"[\W\d_](?<! )")  # digits and signs are the same in every language
# The threshold is this share of the labelled rows' median coverage: other languages seldom reach that.
OF_MEDIAN = 0.5
# It is lower if need be, so that nine labelled rows in ten, and half of each class, are well above it.
LOW_QUANTILE, OF_LOWEST = 0.1, 0.75
PILE_ROWS, FEWEST_PILE_ROWS = 500, 30
STEEPNESS = 7  # the log-odds at twice the threshold


@dataclass(frozen=True, eq=False)
class WordCoverage:
    """A text's coverage is the share of its words and word pairs that are `known`."""

    known: Ints  # hashed, and sorted
    threshold: Doubles  # the coverage at which a text is as likely familiar as not

    @staticmethod
    def fit(features: FeatureCache, rows: Ints, classes: Ints) -> WordCoverage | None:
        """Return None where the labelled `rows` themselves have few known words, as names and codes do."""
        counts = _count_words(features.clean(rows))
        groups = features.groups[rows].repeat(np.diff(counts.indptr))
        cells = np.sort(groups * counts.shape[1] + counts.indices)
        once_a_group = cells[np.diff(cells, prepend=-1) > 0] % counts.shape[1]
        background = features.cached(WordCoverage, lambda: _read_background(features))
        return WordCoverage._from_counts(counts, np.append(background, once_a_group), classes)

    @staticmethod
    def fit_pile(features: FeatureCache) -> WordCoverage | None:
        """As `fit`, where no row has a label and those of the pile stand in."""
        if len(rows := features.unlabelled_rows[:PILE_ROWS]) < FEWEST_PILE_ROWS:
            return None
        counts, words = _count_words(features.clean(rows)), _read_background(features)
        return WordCoverage._from_counts(counts, words, np.zeros_like(rows))

    @staticmethod
    def _from_counts(counts: sparse.csr_array, words: Ints, classes: Ints) -> WordCoverage | None:
        """`words` has a bucket once for each group that has it, those of the `counts` among them."""
        buckets, frequencies = np.unique(words, return_counts=True)
        # A labelled row is judged as a new one would be, without its own group's words.
        coverage = _measure_coverage(counts, buckets[frequencies > FEWEST_ROWS])
        medians = [np.median(coverage[classes == each]) for each in np.unique(classes)]
        lowest = min(np.quantile(coverage, LOW_QUANTILE), *medians)
        threshold = min(OF_MEDIAN * np.median(coverage), OF_LOWEST * lowest)
        return WordCoverage(buckets[frequencies >= FEWEST_ROWS], np.array(threshold)) if threshold else None

    def log_odds(self, clean: Dataset, model: Model) -> Doubles:
        return STEEPNESS * (_measure_coverage(_count_words(clean), self.known) / self.threshold - 1)


def _read_background(features: FeatureCache) -> Any:
    """Return a bucket once for each unlabelled row that has it, and often enough for the model's words."""
    pile = _count_words(features.clean(features.unlabelled_rows))
    words = count_ngrams("words", list(islice(features.model.recurring_words, MODEL_WORDS)))
    return np.concatenate([pile.indices, np.unique(words.indices).repeat(FEWEST_ROWS + 1)])


def _count_words(data: Dataset) -> sparse.csr_array:
    """Return (rows, hashed words and pairs). Sorting makes a set's sample the same in any order."""
    if data.is_sets:
        members = (sorted(filter(str.strip, each)) for each in data.rows())
        samples = (each[:: 1 + len(each) // TEXTS_A_SET] for each in members)
        texts = [" ".join(text[:CHARACTERS] for text in each) for each in samples]
    else:
        texts = [text[:CHARACTERS] for text in data.items]
    return count_ngrams("words", [NOT_LETTERS.sub(" ", text) for text in texts])


def _measure_coverage(counts: sparse.csr_array, known: Ints) -> Doubles:
    rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
    is_known = np.isin(counts.indices, known, kind="table")
    hits = np.bincount(rows, is_known, counts.shape[0])
    return np.asarray(hits / np.diff(counts.indptr).clip(1))
