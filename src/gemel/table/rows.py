"""A table while either engine trains it: each token's own row, then the rows of the n-grams."""

import numpy as np
from numpy.typing import NDArray

from gemel.table.encoder import TableEncoder
from gemel.table.spelling import container_means, ngram_means
from gemel.table.targets.work import aligned
from gemel.text.tokeniser import token_names
from gemel.vectors.encoder import Floats


class Rows:
    def __init__(self, start: TableEncoder) -> None:
        names = token_names(start.tokeniser)
        self.start, self._containers = start, container_means(names, start.counts)
        self.ngram_means = ngram_means(names if start.ngrams else [""] * len(names), start.ngram_numbers)
        self.values = aligned(len(start.rows) + len(start.ngrams), start.width)
        self.values[:] = np.concatenate([start.rows - self.ngram_means @ start.ngram_rows, start.ngram_rows])

    def freedom(self, counts: NDArray[np.int64]) -> Floats:
        """In further training, a token that was known well and is now met seldom should stay put."""
        ngram_shares = np.full(len(self.start.ngrams), counts.sum() / self.start.counts.sum())
        shares = np.concatenate([counts / np.maximum(self.start.counts, 1), ngram_shares])
        return np.asarray(np.sqrt(shares, dtype=np.float32))

    def encoder(self) -> TableEncoder:
        start = self.start
        own, ngram_rows = np.split(self.values, [len(start.rows)])
        rows = own + self.ngram_means @ ngram_rows
        unseen = start.counts == 0
        rows[unseen] = self._containers[unseen] @ rows
        return TableEncoder.of_rows(
            start.tokeniser,
            start.settings,
            start.similarity,
            rows,
            start.counts,
            start.ngrams,
            ngram_rows.copy(),
        )
