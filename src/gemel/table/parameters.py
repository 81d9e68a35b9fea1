"""A table's trainable parameters, for either engine: each token's own row, then the rows of the n-grams."""

import numpy as np
from numpy.typing import NDArray

from gemel.table.encoder import TableEncoder
from gemel.table.kernels.rows import CACHE_LINE
from gemel.table.ngrams import average_containers, average_ngrams
from gemel.text.tokeniser import list_tokens
from gemel.vectors.encoder import Floats


class TableParameters:
    """A writable copy of the last `columns` of a table, as a share of its width. The others are frozen."""

    def __init__(self, table: TableEncoder, columns: float = 1) -> None:
        self._whole, self._frozen = table, max(table.width - max(round(columns * table.width), 2), 0)
        start = self.start = table
        if self._frozen:
            rows, ngram_rows = table.rows[:, self._frozen :], table.ngram_rows[:, self._frozen :]
            start = self.start = table.with_rows(rows.copy(), ngram_rows.copy())
        tokens = list_tokens(start.tokeniser)
        self._container_means = average_containers(tokens, start.counts)
        self.ngram_means = average_ngrams(tokens if start.ngrams else [""] * len(tokens), start.ngram_numbers)
        self.values = aligned_zeros(len(start.rows) + len(start.ngrams), start.width)
        self.values[:] = np.concatenate([start.rows - self.ngram_means @ start.ngram_rows, start.ngram_rows])

    def scale_rates(self, counts: NDArray[np.int64]) -> Floats:
        """Return a factor for each row's learning rate, given a corpus's `counts`.

        In further training, a token that was known well and is now met seldom should stay put.
        """
        ngram_shares = np.full(len(self.start.ngrams), counts.sum() / self.start.counts.sum())
        shares = np.concatenate([counts / np.maximum(self.start.counts, 1), ngram_shares])
        return np.asarray(np.sqrt(shares, dtype=np.float32))

    def to_encoder(self) -> TableEncoder:
        """Return the whole table with these parameters in it."""
        whole = self._whole
        own, ngram_rows = np.split(self.values, [len(whole.rows)])
        rows = own + self.ngram_means @ ngram_rows
        unseen = whole.counts == 0
        rows[unseen] = self._container_means[unseen] @ rows
        if not self._frozen:
            return whole.with_rows(rows, ngram_rows.copy())
        # The trained columns are brought to the size of the others, so that they do not drown them.
        frozen, frozen_ngrams = whole.rows[:, : self._frozen], whole.ngram_rows[:, : self._frozen]
        scale = np.float32(
            root_mean_square(frozen, whole.counts) / (root_mean_square(rows, whole.counts) or 1)
        )
        return whole.with_rows(
            np.hstack([frozen, scale * rows]), np.hstack([frozen_ngrams, scale * ngram_rows])
        )


def root_mean_square(rows: Floats, counts: NDArray[np.int64]) -> float:
    """Return the usual size of a value in `rows`, each of which weighs as its token's count."""
    return float(np.sqrt(np.average(np.square(rows).mean(axis=1), weights=counts)))


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Return a matrix that starts on a cache line and shares none with another."""
    spare = np.zeros(rows * columns + 2 * CACHE_LINE, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % CACHE_LINE
    return spare[start : start + rows * columns].reshape(rows, columns)
