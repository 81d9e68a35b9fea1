"""Where both sides are tables, of verses say, the user has cut the passages, and two rows count as wholes."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from gemel.reuse.alignment.columns import Scores
from gemel.reuse.alignment.phrases import Phrases
from gemel.reuse.words.concordance import Concordance, Places
from gemel.vectors.similarity import normalised

ROOT_LETTERS = 4
PAIRS_AT_ONCE = 50_000
# The shares of stems, of their first letters, of pairs of stems and of vectors in the likeness of two rows.
SHARES = (0.11, 0.35, 0.45, 0.09)
USUAL_LIKENESS = 0.15  # of two rows that share a phrase by chance
NATS = 65.0  # for a likeness of one


class Rows:
    def __init__(self, words: Concordance, pairs: Phrases, vectors: NDArray[np.float32] | None) -> None:
        self._words = words
        self._is_table = np.array([book.rows for book in words.books])
        self._parts = []
        if all(side.any() for side in np.split(self._is_table, [words.source_books])):
            roots = np.unique([stem[:ROOT_LETTERS] for stem in words.stem_names], return_inverse=True)[1]
            kinds = (words.runs, words.stems), (words.runs, roots[words.stems])
            self._parts = [
                _weighted(words, *kind) for kind in (*kinds, (words.runs[pairs.firsts], pairs.numbers))
            ]
            if vectors is not None:
                sums = self._parts[0] @ vectors
                self._parts.append(normalised(sums - sums.mean(axis=0)))

    def nats(self, sources: Places, targets: Places) -> Scores:
        """What the likeness of their rows adds to finds at these places: nothing, in running text."""
        words, nats = self._words, np.zeros(len(sources))
        in_rows = np.flatnonzero(
            self._is_table[words.book_at(sources)] & self._is_table[words.book_at(targets)]
        )
        for start in range(0, len(in_rows), PAIRS_AT_ONCE):
            batch = in_rows[start : start + PAIRS_AT_ONCE]
            left, right = words.runs[sources[batch]], words.runs[targets[batch]]
            cosines = [(part[left] * part[right]).sum(axis=1) for part in self._parts]
            nats[batch] = NATS * (np.average(cosines, 0, SHARES[: len(cosines)]) - USUAL_LIKENESS)
        return nats


def _weighted(words: Concordance, runs: NDArray[np.int32], terms: NDArray[np.int32]) -> sparse.csr_array:
    """(runs, terms), as TF-IDF of unit length."""
    shape = len(words.run_edges) - 1, terms.max(initial=0) + 1
    counts = sparse.csr_array((np.ones(len(runs), np.float32), (runs, terms.astype(np.int32))), shape)
    rarity = np.log((shape[0] + 1) / np.bincount(counts.indices)[counts.indices])
    counts.data[:] = (1 + np.log(counts.data)) * rarity
    return sparse.csr_array(normalize(counts))
