"""The count-based baseline: two words are alike if they have the same significant co-occurrences.

Counting goes by bands of words. A band's counts are cut down to the significant ones before the next band is
counted, so memory follows the length of the corpus and never the square of its vocabulary.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy
from tokenizers import Tokenizer

from gemel.data import Reading, as_texts, read_texts
from gemel.errors import GemelError
from gemel.model import Neighbour
from gemel.recipes import Preparation
from gemel.storage.cache import temporary_folder
from gemel.text.corpus import KEPT_WORDS, prepare
from gemel.text.tokeniser import UNKNOWN_ID, list_tokens, tokenise
from gemel.vectors.encoder import Ints

UNITS = ("window", "sentence", "paragraph", "document")
BLANK_LINE = re.compile(r"\n\s*\n")
BAND_WORK = 2_000_000  # pairs counted at once
LEAST_COUNT = 2  # one meeting of two rare words passes any test and shows nothing
LEAST_SIGNIFICANCE = 6.63  # the log-likelihood ratio at p = 0.01
MOST_PARTNERS = 1000  # a word keeps its most significant ones

Counts = tuple[Iterator[sparse.csr_array], NDArray[Any], int]
"""The count matrix in bands of rows; how many trials have each word, (words,); and the number of trials."""


@dataclass(frozen=True, eq=False, repr=False)
class Cooccurrences:
    """Each word's row holds the log-likelihood ratio of the words that occur with it beyond chance."""

    tokeniser: Tokenizer
    counts: Ints  # (words,)
    significance: sparse.csr_array  # (words, words)

    @staticmethod
    def count(
        data: object,
        *,
        by: str = "window",
        window: int = 5,
        min_count: int = 5,
        reading: Reading | None = None,
    ) -> Cooccurrences:
        """Count in what `pretrain` takes, over the lower-cased words that occur `min_count` times or more."""
        if by not in UNITS:
            raise GemelError(f"Co-occurrences cannot be counted by {by!r}; use {', '.join(UNITS)}.")
        if window < 1:
            raise GemelError(f"A window of {window} words holds no pairs; give one or more.")
        texts: Iterable[str] = read_texts(data, reading or Reading())
        if by == "paragraph":
            texts = (part for text in texts for part in BLANK_LINE.split(text) if part.strip())
        settings = Preparation(
            tokeniser="words", vocabulary=KEPT_WORDS, min_count=max(min_count, 1), punctuation=False
        )
        with temporary_folder() as folder:
            counted = _count(texts, folder, settings, by, window)
        if not counted.significance.nnz:
            raise GemelError(f"No two words share a {by} more often than by chance; give more text.")
        return counted

    def similarity(self, a: Sequence[str], b: Sequence[str], similarity: str = "cosine") -> NDArray[Any]:
        """Score two lists of words, place by place; NaN for a word with no significant co-occurrences."""
        left, right = (_weigh(self.significance[self._look_up(words)], similarity) for words in (a, b))
        if left.shape != right.shape:
            raise GemelError(f"{left.shape[0]} words cannot be paired with {right.shape[0]}; give as many.")
        return _normalise_overlap((left * right).sum(axis=1), left, right, similarity)

    def similar(self, word: str, k: int = 10, *, similarity: str = "cosine") -> list[Neighbour]:
        """Return the `k` words whose rows are nearest to that of `word`."""
        if k < 1:
            raise GemelError(f"Cannot give {k} words; ask for one or more.")
        rows, own = _weigh(self.significance, similarity), self._look_up([word])
        if not rows[own].nnz:
            raise GemelError(f"{word!r} has no significant co-occurrences; try a more frequent word.")
        scores = _normalise_overlap(rows @ rows[own].toarray()[0], rows, rows[own], similarity)
        scores[own] = 0
        nearest = [i for i in np.argsort(-scores, kind="stable")[:k] if scores[i] > 0]
        names = list_tokens(self.tokeniser)
        return [Neighbour(names[i], float(scores[i]), int(self.counts[i])) for i in nearest]

    def _look_up(self, words: Sequence[str]) -> Ints:
        """Return each word's row. A phrase has none, so it is unknown."""
        tokens = tokenise(self.tokeniser, as_texts([words] if isinstance(words, str) else words))
        single = np.diff(tokens.offsets) == 1
        numbers = np.full(len(single), UNKNOWN_ID)
        numbers[single] = tokens.ids[tokens.offsets[:-1][single]]
        return numbers


def _count(texts: Iterable[str], folder: Path, settings: Preparation, by: str, window: int) -> Cooccurrences:
    """The corpus's files are closed when this returns, so that Windows can delete them."""
    corpus = prepare(texts, folder, settings, sentences=by == "sentence", min_documents=1)
    offsets, words = corpus.documents if corpus.sentences is None else corpus.sentences, len(corpus.counts)
    if by == "window":
        counts = _count_in_windows(corpus.ids, offsets, words, window)
    else:
        counts = _count_in_units(corpus.ids, offsets, words)
    return Cooccurrences(corpus.tokeniser, corpus.counts, _keep_significant(*counts))


def _weigh(rows: sparse.csr_array, similarity: str) -> sparse.csr_array:
    """Dice compares sets. Cosine takes logarithms, or one fixed phrase would outweigh the rest of a row."""
    if similarity not in ("cosine", "dice"):
        raise GemelError(f"Co-occurrences have no similarity {similarity!r}; use cosine or dice.")
    return rows.sign() if similarity == "dice" else rows.log1p()


def _normalise_overlap(
    overlap: NDArray[Any], a: sparse.csr_array, b: sparse.csr_array, similarity: str
) -> NDArray[Any]:
    size, other = (np.where(np.diff(rows.indptr), rows.power(2).sum(axis=1), np.nan) for rows in (a, b))
    scores: NDArray[Any] = overlap / ((size + other) / 2 if similarity == "dice" else np.sqrt(size * other))
    return scores


def _count_in_units(ids: NDArray[np.int32], offsets: Ints, words: int) -> Counts:
    """A trial is a sentence, paragraph or document, and counts once for two words that it holds."""
    units = sparse.csr_array(
        (np.ones(len(ids), np.int32), ids, offsets), (len(offsets) - 1, words), copy=True
    )
    units.sum_duplicates()
    units.data[:] = 1
    places = units.T.tocsr()
    work = np.minimum(places @ np.diff(units.indptr).astype(np.int64), words)
    bands = (places[start:stop] @ units for start, stop in _cut_bands(work))
    return bands, np.diff(places.indptr), int(np.count_nonzero(np.diff(offsets)))


def _count_in_windows(ids: NDArray[np.int32], offsets: Ints, words: int, window: int) -> Counts:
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

    return (band(*limits) for limits in _cut_bands(margins)), margins, int(margins.sum())


def _cut_bands(work: NDArray[Any]) -> Iterator[tuple[int, int]]:
    cuts = np.flatnonzero(np.diff(np.cumsum(work) // BAND_WORK)) + 1
    return pairwise([0, *cuts.tolist(), len(work)])


def _keep_significant(
    bands: Iterator[sparse.csr_array], margins: NDArray[Any], trials: int
) -> sparse.csr_array:
    """Return the log-likelihood ratio of the pairs that meet more often than by chance, (words, words)."""
    kept, start = [], 0
    margins = margins.astype(np.float64)
    for band in bands:
        band.data[band.data < LEAST_COUNT] = 0
        band.eliminate_zeros()
        rows = start + np.repeat(np.arange(band.shape[0]), np.diff(band.indptr))
        both, one, other = band.data.astype(np.float64), margins[rows], margins[band.indices]
        ratios = _log_likelihood(both, one, other, trials).astype(np.float32)
        ratios *= (ratios >= LEAST_SIGNIFICANCE) & (both * trials > one * other) & (rows != band.indices)
        for row in np.flatnonzero(np.diff(band.indptr) > MOST_PARTNERS):
            own = ratios[band.indptr[row] : band.indptr[row + 1]]
            own[np.argpartition(own, -MOST_PARTNERS)[:-MOST_PARTNERS]] = 0
        band.data = ratios
        band.eliminate_zeros()
        kept.append(band.sorted_indices())
        start += band.shape[0]
    return sparse.vstack(kept, format="csr")


def _log_likelihood(both: NDArray[Any], one: NDArray[Any], other: NDArray[Any], trials: int) -> NDArray[Any]:
    """Dunning's G² for words that `one` and `other` of the trials have, `both` of them together."""
    cells = (both, one - both, other - both, trials - one - other + both, trials)
    margins = (one, other, trials - one, trials - other)
    return np.asarray(2 * (sum(xlogy(n, n) for n in cells) - sum(xlogy(n, n) for n in margins)))
