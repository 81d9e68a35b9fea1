"""What a target is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.table.encoder import TableEncoder
from gemel.table.kernels.products import STRIP
from gemel.table.kernels.rows import CACHE_LINE
from gemel.text.corpus import Corpus


@dataclass(frozen=True)
class Setting:
    corpus: Corpus
    encoder: TableEncoder  # as the stage finds it
    similarity: str
    seed: int


@dataclass(frozen=True)
class Work:
    """A kernel `train(table, task, room, counter, last_job, rate)` and what it needs."""

    train: Callable[..., None]
    task: Any
    make_room: Callable[[], Any]
    jobs_a_pass: float
    jobs_a_step: int
    prior: float  # where Adagrad's sums start
    unit: float = 1.0  # what the rate is measured in


def aligned(rows: int, columns: int) -> NDArray[np.float32]:
    """A matrix of zeros that starts on a cache line and shares none with another."""
    spare = np.zeros(rows * columns + 2 * CACHE_LINE, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % CACHE_LINE
    return spare[start : start + rows * columns].reshape(rows, columns)


def padded(rows: int, columns: int) -> NDArray[np.float32]:
    """Room for whole strips, in an odd number of cache lines, or its rows would evict one another."""
    lines = -(-columns // STRIP) * STRIP // CACHE_LINE
    return aligned(rows, (lines | 1) * CACHE_LINE)


def private(count: int, dtype: type[np.generic]) -> NDArray[Any]:
    """Zeros that a thread can write without taking a cache line from another."""
    return aligned(1, count * np.dtype(dtype).itemsize // 4).ravel().view(dtype)
