"""Reading a token's vector from the table, and updating it by row-wise Adagrad.

Threads do both without locks (Hogwild): two seldom meet at one row, and little is lost when they do.
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import ONE, TWO, ZERO, Floats, Ints, Offsets, compiled
from gemel.table.kernels.scalars import sigmoid
from gemel.table.kernels.simd import prefetch, prefetch_to_write

ACTIVATIONS = ("none", "tanh", "sigmoid")
NONE, TANH, SIGMOID = range(3)
CACHE_LINE = 16  # in float32 values


class TableArrays(NamedTuple):
    """What is trained. Token `t` is its row plus the mean of the rows `parts[offsets[t]:offsets[t + 1]]`."""

    rows: Floats  # (tokens + n-grams, width)
    squares: Floats  # each row's sum of mean squared gradients, for Adagrad
    rate_scales: Floats  # multiplies each row's rate
    parts: Ints
    offsets: Offsets
    activation: int


@compiled
def prefetch_row(table: TableArrays, token: int) -> None:
    for column in range(0, table.rows.shape[1], CACHE_LINE):
        prefetch(table.rows, token, column)


@compiled
def prefetch_for_update(table: TableArrays, token: int) -> None:
    prefetch_to_write(table.squares, 0, token)
    for column in range(0, table.rows.shape[1], CACHE_LINE):
        prefetch_to_write(table.rows, token, column)


@compiled
def add_row(rows: Floats, row: int, weight: np.float32, out: Floats, i: int) -> None:
    for column in range(rows.shape[1]):
        out[i, column] += weight * rows[row, column]


@compiled
def add_token(table: TableArrays, token: int, weight: np.float32, out: Floats, i: int) -> None:
    """Add the token's vector, before any activation, to `out[i]`."""
    add_row(table.rows, token, weight, out, i)
    _add_parts(table, token, weight, out, i)


@compiled
def read_token(table: TableArrays, token: int, out: Floats, i: int) -> None:
    """Set `out[i]` to the token's activated vector."""
    width = table.rows.shape[1]
    for column in range(width):
        out[i, column] = table.rows[token, column]
    if len(table.parts):
        _add_parts(table, token, ONE, out, i)
    if table.activation == TANH:
        for column in range(width):
            out[i, column] = TWO * sigmoid(TWO * out[i, column]) - ONE
    elif table.activation == SIGMOID:
        for column in range(width):
            out[i, column] = sigmoid(out[i, column])


@compiled
def chain_activation(table: TableArrays, vectors: Floats, gradients: Floats, i: int) -> None:
    """Turn the gradient for the activated `vectors[i]` into that for its rows."""
    if table.activation == TANH:
        for column in range(table.rows.shape[1]):
            gradients[i, column] *= ONE - vectors[i, column] * vectors[i, column]
    elif table.activation == SIGMOID:
        for column in range(table.rows.shape[1]):
            gradients[i, column] *= vectors[i, column] * (ONE - vectors[i, column])


@compiled
def sum_squares(matrix: Floats, i: int, width: int) -> np.float32:
    total = ZERO
    for column in range(width):
        total += matrix[i, column] * matrix[i, column]
    return total


@compiled
def update_token(
    table: TableArrays, token: int, gradients: Floats, i: int, square: np.float32, rate: np.float32
) -> None:
    """Take one Adagrad step against `gradients[i]`, whose mean square is `square`."""
    _update_row(table, token, gradients, i, square, rate)
    if len(table.parts):
        for part in range(table.offsets[token], table.offsets[token + 1]):
            _update_row(table, table.parts[part], gradients, i, square, rate)


@compiled
def _add_parts(table: TableArrays, token: int, weight: np.float32, out: Floats, i: int) -> None:
    start, stop = table.offsets[token], table.offsets[token + 1]
    for part in range(start, stop):
        add_row(table.rows, table.parts[part], weight / np.float32(stop - start), out, i)


@compiled
def _update_row(
    table: TableArrays, row: int, gradients: Floats, i: int, square: np.float32, rate: np.float32
) -> None:
    total = table.squares[row] + square
    table.squares[row] = total
    step = rate * table.rate_scales[row] / np.sqrt(total)
    for column in range(table.rows.shape[1]):
        table.rows[row, column] -= step * gradients[i, column]
