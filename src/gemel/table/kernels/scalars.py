"""Random numbers, binary search and the exponential, in forms that compile to a few instructions."""

import numpy as np
from numpy.typing import NDArray

from gemel.table.kernels.compiling import HALF, ONE, Offsets, compiled

State = NDArray[np.uint64]  # shape (1,)


@compiled
def seed_state(state: State, seed: int, number: int) -> None:
    """Start the stream of job `number`, which is then the same whichever thread takes the job."""
    state[0] = np.uint64(seed) ^ (np.uint64(number) * np.uint64(0xD1342543DE82EF95))


@compiled
def random_bits(state: State) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = state[0] + np.uint64(0x9E3779B97F4A7C15)
    state[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@compiled
def uniform(state: State) -> np.float32:
    return np.float32(np.int32(random_bits(state) >> np.uint64(40))) * np.float32(2.0**-24)


@compiled
def random_below(state: State, limit: int) -> int:
    return int(np.int64(random_bits(state) >> np.uint64(11)) * 2.0**-53 * limit)


@compiled
def find_segment(offsets: Offsets, position: int) -> int:
    """Return the `i` with `offsets[i] <= position < offsets[i + 1]`."""
    low, high = 0, len(offsets) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if offsets[middle] <= position:
            low = middle
        else:
            high = middle
    return low


@compiled
def exponential(x: np.float32) -> np.float32:
    """exp(x) for x within ±16, to four digits near zero. Unlike the C library's, it vectorises."""
    x = min(max(x, np.float32(-16)), np.float32(16)) * np.float32(1 / 32)
    y = ONE + x * (ONE + x * (HALF + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
    for _ in range(5):
        y *= y
    return y


@compiled
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exponential(-x))
