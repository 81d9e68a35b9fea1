"""Ranks train their own copies of a table for a while, and then join what they have changed."""

from collections.abc import Sequence

import numpy as np

from gemel.distributed import Ranks
from gemel.vectors.encoder import Floats

# Changes that agree fully move a row by so many times their mean. From 2 on, it could swing ever wider.
BOLDNESS = 1.5


class Averaging:
    """Keeps `rows`, and the sums of `squares` that Adagrad has for them, the same on all ranks.

    A plain mean would divide a rare word's progress by the number of ranks, and a sum would overshoot for
    a frequent one. So a row's changes are averaged as far as they agree, and added as far as they are
    independent, after Maleki et al. (2021), "Scaling Distributed Training with Adaptive Summation".
    """

    def __init__(self, rows: Floats, squares: Sequence[Floats], ranks: Ranks) -> None:
        self._rows, self._squares, self._ranks = rows, squares, ranks
        self._old_rows, self._old_squares = rows.copy(), np.array(squares)

    def begin(self) -> None:
        self._old_rows[:], self._old_squares[:] = self._rows, self._squares

    def join(self) -> None:
        """If that fails, all is as it was at the beginning, and fit to be saved."""
        try:
            self._join()
        except BaseException:
            for now, old in zip(
                (self._rows, *self._squares), (self._old_rows, *self._old_squares), strict=True
            ):
                now[:] = old
            raise

    def _join(self) -> None:
        changes = np.subtract(self._rows, self._old_rows, out=self._rows)
        gains = np.array([*(np.array(self._squares) - self._old_squares), _square_lengths(changes)])
        *gained, apart = self._ranks.all_reduce(gains)
        self._ranks.all_reduce(changes)
        changes *= np.minimum(BOLDNESS * apart / (_square_lengths(changes) + 1e-30), 1)[:, None]
        self._rows += self._old_rows
        for squares, old, gain in zip(self._squares, self._old_squares, gained, strict=True):
            squares[:] = old + gain


def _square_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("rw,rw->r", rows, rows)
    return lengths
