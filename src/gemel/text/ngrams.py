"""TF-IDF over word and character n-grams, hashed with array arithmetic rather than a Python loop."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.text.tokeniser import batches

Hashes = NDArray[np.uint64]
Found = Iterator[tuple[NDArray[np.intp], Hashes]]  # where n-grams start, and their hashes

# Saved classifiers depend on every number here, and on how the hashes are formed.
BUCKET_BITS = 22
CHARACTER_LENGTHS = range(2, 6)
_BASE, _MIXER = np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)
# Scripts without spaces, whose every character counts as a word: Thai and Lao, Burmese, Khmer, kana, Han.
_UNSPACED = ((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF))
_SPACE, _BREAK = ord(" "), ord("\n")
BATCH_CHARACTERS, BATCH_TEXTS = 300_000, 4096


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The hashed n-grams of one `kind`, "words" or "characters", that some texts had, and their IDF."""

    kind: str
    buckets: NDArray[np.int32]
    weights: NDArray[np.float32]

    @staticmethod
    def fit_transform(kind: str, texts: Sequence[str], min_texts: int) -> tuple[Ngrams, sparse.csr_array]:
        """Return the n-grams that `min_texts` of the texts have, and the texts' TF-IDF rows."""
        counts = count_ngrams(kind, texts)
        frequencies = np.bincount(counts.indices, minlength=1 << BUCKET_BITS)
        buckets = np.flatnonzero(frequencies >= min_texts).astype(np.int32)
        weights = 1 + np.log((1 + len(texts)) / (1 + frequencies[buckets]))
        ngrams = Ngrams(kind, buckets, weights.astype(np.float32))
        return ngrams, ngrams._weigh(counts)

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return sublinear TF-IDF, (texts, buckets), each row of length one or, with nothing known, zero."""
        return self._weigh(count_ngrams(self.kind, texts))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out the table of columns, which takes 16 MB however few the n-grams."""
        return Ngrams, (self.kind, self.buckets, self.weights)

    @cached_property
    def _columns(self) -> NDArray[np.int32]:
        """Each bucket's column plus one, or zero."""
        columns = np.zeros(1 << BUCKET_BITS, np.int32)
        columns[self.buckets] = np.arange(1, len(self.buckets) + 1)
        return columns

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        columns = self._columns[counts.indices] - 1
        known = np.flatnonzero(columns >= 0)
        columns, offsets = columns[known], np.searchsorted(known, counts.indptr).astype(counts.indptr.dtype)
        values = (1 + np.log(counts.data[known])) * self.weights[columns]
        sizes = np.diff(offsets)
        lengths = np.sqrt(np.add.reduceat(values * values, offsets[:-1][sizes > 0]))
        values /= np.repeat(lengths, sizes[sizes > 0])
        return sparse.csr_array((values, columns, offsets), (len(sizes), len(self.buckets)))


def count_ngrams(kind: str, texts: Sequence[str]) -> sparse.csr_array:
    """Return how often each text has each n-gram, (texts, all buckets)."""
    parts = [_count_batch(_FINDERS[kind], batch) for batch in batches(texts, BATCH_CHARACTERS, BATCH_TEXTS)]
    return parts[0] if len(parts) == 1 else sparse.vstack([_count_batch(_hash_words, []), *parts], "csr")


def _count_batch(find: Callable[[NDArray[np.uint32]], Found], texts: Sequence[str]) -> sparse.csr_array:
    plain = (unicodedata.normalize("NFKC", text).lower().replace("’", "'").split() for text in texts)
    codes = np.frombuffer("".join(f" {' '.join(words)} \n" for words in plain).encode("utf-32-le"), np.uint32)
    rows = np.cumsum(codes == _BREAK, dtype=np.uint64) << np.uint64(BUCKET_BITS)
    keys = [rows[starts] | (hashes * _MIXER >> np.uint64(64 - BUCKET_BITS)) for starts, hashes in find(codes)]
    distinct, counts = np.unique(np.concatenate(keys).view(np.int64), return_counts=True)
    offsets = np.searchsorted(distinct, np.arange(len(texts) + 1) << BUCKET_BITS).astype(np.int32)
    buckets = (distinct & ((1 << BUCKET_BITS) - 1)).astype(np.int32)
    return sparse.csr_array((counts.astype(np.float32), buckets, offsets), (len(texts), 1 << BUCKET_BITS))


def _hash_characters(codes: NDArray[np.uint32]) -> Found:
    """Hash the runs of characters within a word and the spaces round it."""
    hashes, inside = _scramble(codes.astype(np.uint64)), codes != _BREAK
    for length in CHARACTER_LENGTHS:
        last = codes[length - 1 :]
        hashes, inside = hashes[:-1] * _BASE + last, inside[:-1] & (last != _BREAK)
        starts = np.flatnonzero(inside)
        yield starts, hashes[starts]
        inside &= last != _SPACE


def _hash_words(codes: NDArray[np.uint32]) -> Found:
    """Hash words and signs, alone and in twos."""
    joins = _letters()[np.minimum(codes, 0xFFFF)]
    opens = ~(joins & np.roll(joins, 1))
    starts = np.flatnonzero(opens)
    places = np.arange(len(codes)) - starts[np.cumsum(opens) - 1]
    hashes = np.add.reduceat(_scramble(codes + (places.astype(np.uint64) << np.uint64(21))), starts)
    starts, hashes = starts[codes[starts] != _SPACE], hashes[codes[starts] != _SPACE]
    real = codes[starts] != _BREAK
    yield starts[real], hashes[real]
    both = real[:-1] & real[1:]
    yield starts[:-1][both], (hashes[:-1] * _BASE + hashes[1:])[both]


def _scramble(numbers: Hashes) -> Hashes:
    numbers = numbers * _MIXER
    return (numbers ^ (numbers >> np.uint64(29))) * _MIXER


@cache
def _letters() -> NDArray[np.bool_]:
    """Return which characters of the basic plane join their neighbours into a word."""
    letters = np.array([unicodedata.category(chr(code))[0] in "LMN" for code in range(0x10000)])
    for first, last in _UNSPACED:
        letters[first : last + 1] = False
    return letters


_FINDERS = {"words": _hash_words, "characters": _hash_characters}
