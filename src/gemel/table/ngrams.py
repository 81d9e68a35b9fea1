"""What tokens share by their spelling: character n-grams as in fastText, and pieces inside other tokens."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

NGRAM_LENGTHS = (3, 4, 5)
MAX_NGRAMS = 100_000


def find_ngrams(tokens: Sequence[str]) -> tuple[str, ...]:
    """Return the character n-grams that several tokens share, the most shared first."""
    counts = Counter(ngram for token in tokens[1:] for ngram in _cut_ngrams(token))
    return tuple(ngram for ngram, count in counts.most_common(MAX_NGRAMS) if count > 1)


def average_ngrams(words: Sequence[str], numbers: Mapping[str, int]) -> sparse.csr_array:
    """Return the (words, n-grams) matrix that averages the rows of each word's known n-grams."""
    found = [[numbers[ngram] for ngram in _cut_ngrams(word) if ngram in numbers] for word in words]
    return _to_mean_matrix(found, len(numbers))


def average_containers(tokens: Sequence[str], counts: NDArray[np.int64]) -> sparse.csr_array:
    """Return the (tokens, tokens) matrix that averages, for each unseen token, the seen ones that hold it.

    BPE keeps the halves of every merge. Where the corpus only ever has the whole, a half gets no
    training, yet new text may well need it.
    """
    unseen = {token: number for number, token in enumerate(tokens) if number and not counts[number]}
    found: list[list[int]] = [[] for _ in tokens]
    for number in np.flatnonzero(counts).tolist() if unseen else ():
        token = tokens[number]
        pieces = {token[start:stop] for stop in range(len(token) + 1) for start in range(stop)}
        for piece in pieces & unseen.keys():
            found[unseen[piece]].append(number)
    return _to_mean_matrix(found, len(tokens))


def _cut_ngrams(word: str) -> list[str]:
    marked = f"<{word}>"
    return [marked[start : start + n] for n in NGRAM_LENGTHS for start in range(len(marked) - n + 1)]


def _to_mean_matrix(columns: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    sizes = np.array([len(row) for row in columns], np.int64)
    shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    flat = np.array([column for row in columns for column in row], np.int32)
    return sparse.csr_array((shares, flat, np.concatenate([[0], np.cumsum(sizes)])), (len(columns), width))
