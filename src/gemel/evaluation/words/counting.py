"""Significant co-occurrences of a corpus, found for a band of words at a time.

A band's counts are cut down to the significant ones before the next band is counted, so memory follows the
length of the corpus and never the square of its vocabulary.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.text.tokeniser import UNKNOWN_ID

BAND_WORK = 2_000_000  # pairs counted at once
LEAST_COUNT = 2  # one meeting of two rare words passes any test and shows nothing
LEAST_SIGNIFICANCE = 6.63  # the log-likelihood ratio at p = 0.01
MOST_PARTNERS = 1000  # a word keeps its most significant ones


@dataclass(frozen=True, eq=False)
class Counts:
    """The count matrix, in bands of rows, and what chance is judged by."""

    bands: Iterator[sparse.csr_array]
    margins: NDArray[Any]  # (words,): the trials that have each word
    trials: int


def count_in_units(ids: NDArray[np.int32], offsets: NDArray[np.int64], words: int) -> Counts:
    """A trial is a sentence, paragraph or document, and counts once for two words that it holds."""
    units = sparse.csr_array(
        (np.ones(len(ids), np.int32), ids, offsets), (len(offsets) - 1, words), copy=True
    )
    units.sum_duplicates()
    units.data[:] = 1
    places = units.T.tocsr()
    work = np.minimum(places @ np.diff(units.indptr).astype(np.int64), words)
    bands = (places[start:stop] @ units for start, stop in _bands(work))
    return Counts(bands, np.diff(places.indptr), int(np.count_nonzero(np.diff(offsets))))


def count_in_windows(ids: NDArray[np.int32], offsets: NDArray[np.int64], words: int, window: int) -> Counts:
    """A trial is a word and another that stands at most `window` places away in its document."""
    spaced = np.insert(ids, np.repeat(offsets, window), UNKNOWN_ID)
    order = np.argsort(spaced, kind="stable")
    counts = np.bincount(spaced, minlength=words)
    starts = np.concatenate([[0], np.cumsum(counts)])
    starts[UNKNOWN_ID] = starts[UNKNOWN_ID + 1]  # the spaces have no partners
    shifts = np.delete(np.arange(-window, window + 1), window)
    margins = np.zeros(words, np.int64)
    for shift in range(1, window + 1):
        left, right = spaced[:-shift], spaced[shift:]
        margins += np.bincount(left[right != UNKNOWN_ID], minlength=words)
        margins += np.bincount(right[left != UNKNOWN_ID], minlength=words)
    margins[UNKNOWN_ID] = 0

    def band(start: int, stop: int) -> sparse.csr_array:
        total = sparse.csr_array((stop - start, words), dtype=np.int64)
        places, step = order[starts[start] : starts[stop]], max(BAND_WORK // len(shifts), 1)
        for some in np.split(places, range(step, len(places), step)):
            partners = spaced[some[:, None] + shifts]
            cells = (spaced[some, None] - np.int64(start)) * words + partners
            cells, found = np.unique(cells[partners != UNKNOWN_ID], return_counts=True)
            total += sparse.csr_array((found, np.divmod(cells, words)), total.shape)
        return total

    return Counts((band(*limits) for limits in _bands(margins)), margins, int(margins.sum()))


def _bands(work: NDArray[Any]) -> Iterator[tuple[int, int]]:
    cuts = np.flatnonzero(np.diff(np.cumsum(work) // BAND_WORK)) + 1
    return pairwise([0, *cuts.tolist(), len(work)])


def significant(counts: Counts) -> sparse.csr_array:
    """(words, words): the log-likelihood ratio of the pairs that meet more often than chance has it."""
    kept, start = [], 0
    margins = counts.margins.astype(np.float64)
    for band in counts.bands:
        band.data[band.data < LEAST_COUNT] = 0
        band.eliminate_zeros()
        rows = start + np.repeat(np.arange(band.shape[0]), np.diff(band.indptr))
        both, one, other = band.data.astype(np.float64), margins[rows], margins[band.indices]
        ratios = log_likelihood(both, one, other, counts.trials).astype(np.float32)
        ratios *= (
            (ratios >= LEAST_SIGNIFICANCE) & (both * counts.trials > one * other) & (rows != band.indices)
        )
        for row in np.flatnonzero(np.diff(band.indptr) > MOST_PARTNERS):
            own = ratios[band.indptr[row] : band.indptr[row + 1]]
            own[np.argpartition(own, -MOST_PARTNERS)[:-MOST_PARTNERS]] = 0
        band.data = ratios
        band.eliminate_zeros()
        kept.append(band.sorted_indices())
        start += band.shape[0]
    return sparse.vstack(kept, format="csr")


def log_likelihood(both: NDArray[Any], one: NDArray[Any], other: NDArray[Any], trials: int) -> NDArray[Any]:
    """Dunning's G² for words that `one` and `other` of the trials have, `both` of them together."""
    cells = (both, one - both, other - both, trials - one - other + both, trials)
    margins = (one, other, trials - one, trials - other)
    return np.asarray(2 * (sum(map(_times_log, cells)) - sum(map(_times_log, margins))))


def _times_log(counts: Any) -> Any:
    return counts * np.log(np.maximum(counts, 1))
