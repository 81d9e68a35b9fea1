"""The `words` target: tokens that stand near each other are positive pairs.

A block is `RUN` running tokens and some random ones that serve all of them as negatives. Its rows are
copied once, every pair is scored by one small matrix product, and a second forms all the gradients.
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import ZERO, Floats, Ints, Offsets, compiled, kernel
from gemel.table.kernels.losses import Loss, find_slopes, total_loss
from gemel.table.kernels.numbers import State, below, seed_state, segment_of, uniform
from gemel.table.kernels.rows import (
    Table,
    fetch,
    fetch_to_move,
    move_token,
    read_token,
    square_sum,
    undo_activation,
)
from gemel.table.kernels.simd import take_number
from gemel.table.kernels.similarities import Block, backpropagate, score

RUN = 32
# A job reads this many tokens of the corpus. Jobs visit the corpus in a scattered order.
JOB_TOKENS = 4096


class Task(NamedTuple):
    ids: Ints
    contexts: Offsets  # no positive pair crosses one of these boundaries
    keep: Floats  # (tokens,): the chance that a token is read rather than skipped
    lottery: Ints  # negatives are drawn evenly from this
    pattern: Floats  # (rows, rows): the weights of a full block's pairs
    anchors: int
    moved: int  # so many of a block's first rows are trained
    stride: int  # job n reads the stretch n * stride, modulo their number
    similarity: int
    loss: Loss
    seed: int


class Room(NamedTuple):
    """What one thread works in."""

    block: Block
    pairs: Floats
    tokens: Ints  # (2, rows): the block's tokens and the next one's; 0 where the text ran out
    contexts: Ints  # (rows,)
    kept: Ints  # (2, JOB_TOKENS + RUN): a job's tokens after skipping, and their contexts
    state: State
    totals: Floats  # the loss, the weight of the pairs that it was measured on, and the blocks trained


@kernel
def train(table: Table, task: Task, room: Room, counter: Offsets, last_job: int, rate: np.float32) -> None:
    """Take jobs from `counter`, which all threads share, up to `last_job`."""
    while True:
        job = take_number(counter)
        if job >= last_job:
            return
        seed_state(room.state, task.seed, job)
        count = _read_job(task, room, job)
        _draw_next(task, room, 0, count)
        for start in range(0, count, RUN):
            for i in range(len(room.contexts)):
                room.tokens[0, i] = room.tokens[1, i]
                room.contexts[i] = room.kept[1, start + i] if i < RUN else 0
            _draw_next(task, room, start + RUN, count)
            _train_block(table, task, room, rate, start == 0)


@compiled
def _read_job(task: Task, room: Room, job: int) -> int:
    stretches = (len(task.ids) + JOB_TOKENS - 1) // JOB_TOKENS
    start = job % stretches * task.stride % stretches * JOB_TOKENS
    context = first = segment_of(task.contexts, start)
    count = 0
    for position in range(start, min(start + JOB_TOKENS, len(task.ids))):
        while position >= task.contexts[context + 1]:
            context += 1
        token = task.ids[position]
        room.kept[0, count], room.kept[1, count] = token, context - first
        count += int(uniform(room.state) < task.keep[token])
    return count


@compiled
def _draw_next(task: Task, room: Room, start: int, count: int) -> None:
    for i in range(RUN):
        room.tokens[1, i] = room.kept[0, start + i] if start + i < count else 0
    for i in range(RUN, room.tokens.shape[1]):
        room.tokens[1, i] = task.lottery[below(room.state, len(task.lottery))]


@compiled
def _weigh_pairs(task: Task, room: Room) -> None:
    """The pattern, without a token paired with itself, with nothing, or across contexts."""
    tokens, contexts = room.tokens[0], room.contexts
    for i in range(task.anchors):
        token, context = tokens[i], contexts[i]
        for j in range(len(tokens)):
            weight = task.pattern[i, j]
            real = (token != 0) & (tokens[j] != 0) & (tokens[j] != token)
            room.pairs[i, j] = weight if real & ((weight < ZERO) | (contexts[j] == context)) else ZERO


@compiled
def _train_block(table: Table, task: Task, room: Room, rate: np.float32, measure: bool) -> None:
    block, rows = room.block, len(room.contexts)
    for i in range(rows):
        read_token(table, room.tokens[0, i], block.vectors, i)
    _weigh_pairs(task, room)
    score(block, task.similarity)
    if measure:
        room.totals[0] += total_loss(task.loss, block.scores, room.pairs, task.anchors, block.slopes)
        for i in range(task.anchors):
            for j in range(rows):
                room.totals[1] += abs(room.pairs[i, j])
    find_slopes(task.loss, block.scores, room.pairs, task.anchors, block.slopes)
    backpropagate(block, task.similarity)
    for i in range(rows):
        if i < task.moved:  # the next block's rows arrive while this one's are written back
            fetch_to_move(table, room.tokens[1, i])
        else:
            fetch(table, room.tokens[1, i])
        if i < task.moved and room.tokens[0, i] != 0:
            undo_activation(table, block.vectors, block.gradients, i)
            square = square_sum(block.gradients, i, block.width) / np.float32(block.width)
            move_token(table, room.tokens[0, i], block.gradients, i, square, rate)
    room.totals[2] += 1
