"""The baseline that learns nothing: two words are alike if the same words keep them company."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Tokenizer

from gemel.data import Reading, as_texts, read_texts
from gemel.errors import GemelError
from gemel.evaluation.words.counting import count_in_units, count_in_windows, significant
from gemel.model import Neighbour
from gemel.storage.scratch import scratch_folder
from gemel.text.corpus import KEPT_WORDS, Tokenising, prepare
from gemel.text.tokeniser import UNKNOWN_ID, token_names, tokenise

UNITS = ("window", "sentence", "paragraph", "document")
BLANK_LINE = re.compile(r"\n\s*\n")


@dataclass(frozen=True, eq=False, repr=False)
class Cooccurrences:
    """A row a word, which holds the significance of each word that occurs with it more than by chance."""

    tokeniser: Tokenizer
    counts: NDArray[np.int64]  # (words,)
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
        """From what `pretrain` takes. The words are lower-cased, and were seen `min_count` times or more."""
        if by not in UNITS:
            raise GemelError(f"Co-occurrences cannot be counted by {by!r}; use {', '.join(UNITS)}.")
        if window < 1:
            raise GemelError(f"A window of {window} words holds no pairs; give one or more.")
        texts: Iterable[str] = read_texts(data, reading or Reading())
        if by == "paragraph":
            texts = (part for text in texts for part in BLANK_LINE.split(text) if part.strip())
        settings = Tokenising(subwords=False, size=KEPT_WORDS, min_count=min_count, punctuation=False)
        with scratch_folder() as folder:
            counted = _count(texts, folder, settings, by, window)
        if not counted.significance.nnz:
            raise GemelError(f"No two words share a {by} more often than by chance; give more text.")
        return counted

    def similarity(self, a: Sequence[str], b: Sequence[str], similarity: str = "cosine") -> NDArray[Any]:
        """Of two lists of words, place by place; NaN for a word with no significant co-occurrences."""
        left, right = (_weighted(self.significance[self._numbers(words)], similarity) for words in (a, b))
        if left.shape != right.shape:
            raise GemelError(f"{left.shape[0]} words cannot be paired with {right.shape[0]}; give as many.")
        return _scores((left * right).sum(axis=1), left, right, similarity)

    def similar(self, word: str, k: int = 10, *, similarity: str = "cosine") -> list[Neighbour]:
        """The `k` words whose rows are nearest to that of `word`."""
        if k < 1:
            raise GemelError(f"Cannot give {k} words; ask for one or more.")
        rows, own = _weighted(self.significance, similarity), self._numbers([word])
        if not rows[own].nnz:
            raise GemelError(f"{word!r} has no significant co-occurrences; try a more frequent word.")
        scores = _scores(rows @ rows[own].toarray()[0], rows, rows[own], similarity)
        scores[own] = 0
        nearest = [i for i in np.argsort(-scores, kind="stable")[:k] if scores[i] > 0]
        names = token_names(self.tokeniser)
        return [Neighbour(names[i], float(scores[i]), int(self.counts[i])) for i in nearest]

    def _numbers(self, words: Sequence[str]) -> NDArray[np.int64]:
        """A phrase has no row, so it is unknown."""
        tokens = tokenise(self.tokeniser, as_texts([words] if isinstance(words, str) else words))
        single = np.diff(tokens.offsets) == 1
        numbers = np.full(len(single), UNKNOWN_ID)
        numbers[single] = tokens.ids[tokens.offsets[:-1][single]]
        return numbers


def _count(texts: Iterable[str], folder: Path, settings: Tokenising, by: str, window: int) -> Cooccurrences:
    """The corpus's files are closed when this returns, so that Windows can delete them."""
    corpus = prepare(texts, folder, settings, sentences=by == "sentence")
    offsets, words = corpus.documents if corpus.sentences is None else corpus.sentences, len(corpus.counts)
    if by == "window":
        counts = count_in_windows(corpus.ids, offsets, words, window)
    else:
        counts = count_in_units(corpus.ids, offsets, words)
    return Cooccurrences(corpus.tokeniser, corpus.counts, significant(counts))


def _weighted(rows: sparse.csr_array, similarity: str) -> sparse.csr_array:
    """Dice compares sets. Cosine takes logarithms, or one fixed phrase would outweigh the rest of a row."""
    if similarity not in ("cosine", "dice"):
        raise GemelError(f"Co-occurrences have no similarity {similarity!r}; use cosine or dice.")
    return rows.sign() if similarity == "dice" else rows.log1p()


def _scores(overlap: NDArray[Any], a: sparse.csr_array, b: sparse.csr_array, similarity: str) -> NDArray[Any]:
    size, other = (np.where(np.diff(rows.indptr), rows.power(2).sum(axis=1), np.nan) for rows in (a, b))
    scores: NDArray[Any] = overlap / ((size + other) / 2 if similarity == "dice" else np.sqrt(size * other))
    return scores
