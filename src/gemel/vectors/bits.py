"""Vectors of 0 and 1, packed 64 to a word."""

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.uint64]


def packed(vectors: NDArray[np.float32]) -> Packed:
    """(n, width) -> (n, width / 64, rounded up)."""
    octets = np.packbits(vectors > 0, axis=1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)


def ones(words: Packed) -> NDArray[np.float32]:
    """How many bits each row has set: (n, words) -> (n,)."""
    counts: NDArray[np.float32] = np.bitwise_count(words) @ np.ones(words.shape[1], np.float32)
    return counts
