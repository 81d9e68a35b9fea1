"""Trains on the pairs of spans that `pairs` draws, with the rest of the batch as negatives.

A span's vector is the weighted sum of its tokens' rows. The loss is contrastive, on cosine, in both
directions. Of a block's `2 * batch` rows, row `i` is paired with row `batch + i`.
"""

import numpy as np

from gemel.table.kernels.compiling import HALF, ONE, TINY, ZERO, Offsets, compiled, kernel
from gemel.table.kernels.numbers import exponential, seed_state
from gemel.table.kernels.pairs import Room, Task, draw_pair
from gemel.table.kernels.products import STRIP, TILE, dot_tile, mix_tile
from gemel.table.kernels.rows import Table, add_token, fetch_to_move, move_token, square_sum
from gemel.table.kernels.simd import take_number

# Rows are prefetched this many tokens ahead.
AHEAD = 3


@kernel
def train(table: Table, task: Task, room: Room, counter: Offsets, last_job: int, rate: np.float32) -> None:
    """Take jobs from `counter`, which all threads share, up to `last_job`. A job is one batch."""
    width = table.rows.shape[1]
    while True:
        job = take_number(counter)
        if job >= last_job:
            return
        seed_state(room.state, task.seed, job)
        for pair in range(len(room.places)):
            draw_pair(task, room, pair)
        for i in range(len(room.lengths)):
            _sum_span(table, task, room, i)
        contrast(room, width, task.temperature)
        for i in range(len(room.lengths)):
            square = square_sum(room.gradients, i, width) / np.float32(width)
            for place in range(room.lengths[i]):
                if place + AHEAD < room.lengths[i]:
                    fetch_to_move(table, room.tokens[i, place + AHEAD])
                weight = task.weights[room.tokens[i, place]]
                move_token(
                    table, room.tokens[i, place], room.gradients, i, weight * weight * square, weight * rate
                )
        room.totals[2] += 1


@compiled
def _sum_span(table: Table, task: Task, room: Room, i: int) -> None:
    for column in range(table.rows.shape[1]):
        room.vectors[i, column] = ZERO
    for place in range(room.lengths[i]):
        if place + AHEAD < room.lengths[i]:
            fetch_to_move(table, room.tokens[i, place + AHEAD])
        elif i + 1 < len(room.lengths):
            fetch_to_move(
                table, room.tokens[i + 1, min(place + AHEAD - room.lengths[i], room.tokens.shape[1] - 1)]
            )
        token = room.tokens[i, place]
        add_token(table, token, task.weights[token], room.vectors, i)


@compiled
def contrast(room: Room, width: int, temperature: np.float32) -> None:
    """Add the loss of `room.vectors` to the totals, and fill `room.gradients`."""
    batch, vectors, gradients = len(room.places), room.vectors, room.gradients
    for i in range(2 * batch):
        room.scales[i] = ONE / np.sqrt(square_sum(vectors, i, width) + TINY)
        for column in range(width):
            vectors[i, column] *= room.scales[i]
    for start in range(batch, 2 * batch, STRIP):
        for i in range(0, batch, TILE):
            dot_tile(vectors, width, i, start, min(start + STRIP, 2 * batch), room.slopes)
    _to_slopes(room, ONE / temperature)
    for column in range(0, width, STRIP):
        for i in range(0, 2 * batch, TILE):
            mix_tile(room.slopes, vectors, column, i, room.ranges[i // batch], gradients)
    for i in range(2 * batch):
        along = ZERO
        for column in range(width):
            along += gradients[i, column] * vectors[i, column]
        for column in range(width):
            gradients[i, column] = (gradients[i, column] - along * vectors[i, column]) * room.scales[i]


@compiled
def _to_slopes(room: Room, sharpness: np.float32) -> None:
    """Turn the cosines in `room.slopes` into the derivatives of the mean of both directions' losses."""
    batch, sums, places, lengths = len(room.places), room.sums, room.places, room.lengths
    slopes, later = room.slopes[:, batch:], sums[batch:]
    for i in range(2 * batch):
        sums[i] = TINY
    for i in range(batch):
        row, start, stop, total = room.slopes[i, batch:], places[i, 0], places[i, 1], TINY
        for j in range(batch):
            apart = (places[j, 0] >= stop) | (places[j, 1] <= start)  # else it is no true negative
            row[j] = exponential(sharpness * (row[j] - HALF)) if apart | (i == j) else ZERO
            total += row[j]
            later[j] += row[j]
        sums[i] = total
    for i in range(batch):
        whole = lengths[i] > 0 and lengths[batch + i] > 0
        if whole:
            room.totals[0] += HALF * np.log(sums[i] / slopes[i, i] * later[i] / slopes[i, i])
            room.totals[1] += ONE
        sums[i] = HALF * sharpness / sums[i] if whole else ZERO
        later[i] = HALF * sharpness / later[i] if whole else ZERO
    for i in range(batch):
        row, own = room.slopes[i, batch:], sums[i]
        for j in range(batch):
            row[j] *= own + later[j]
        if own > ZERO:
            row[i] -= sharpness
    for i in range(0, batch, TILE):
        for j in range(batch):
            for offset in range(TILE):
                room.slopes[batch + j, i + offset] = slopes[i + offset, j]
