"""A table's last columns as a table of their own, so that a stage can train them and spare the rest."""

from dataclasses import dataclass

import numpy as np

from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Floats


@dataclass(frozen=True)
class LastColumns:
    whole: TableEncoder
    share: float

    @property
    def _spared(self) -> int:
        return max(self.whole.width - max(round(self.share * self.whole.width), 2), 0)

    def apart(self) -> TableEncoder:
        if not self._spared:
            return self.whole
        return self._table(self.whole.rows[:, self._spared :], self.whole.ngram_rows[:, self._spared :])

    def rejoined(self, trained: TableEncoder) -> TableEncoder:
        """The trained columns are brought to the size of the others, so that they do not drown them."""
        if not self._spared:
            return trained
        rows, ngram_rows = self.whole.rows[:, : self._spared], self.whole.ngram_rows[:, : self._spared]
        scale = np.float32(self._size(rows) / (self._size(trained.rows) or 1))
        return self._table(
            np.hstack([rows, scale * trained.rows]), np.hstack([ngram_rows, scale * trained.ngram_rows])
        )

    def _size(self, rows: Floats) -> float:
        return float(np.sqrt(np.average(np.square(rows).mean(axis=1), weights=self.whole.counts)))

    def _table(self, rows: Floats, ngram_rows: Floats) -> TableEncoder:
        whole = self.whole
        settings = whole.settings.model_copy(update={"width": rows.shape[1]})
        return TableEncoder.of_rows(
            whole.tokeniser,
            settings,
            whole.similarity,
            rows.copy(),
            whole.counts,
            whole.ngrams,
            ngram_rows.copy(),
        )
