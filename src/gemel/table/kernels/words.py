"""The kernel of the target `words`: skip-gram with shared negatives, on one table for both sides.

A block is `RUN` running tokens and some random ones that serve all of them as negatives. Its rows are
copied once, every pair is scored by one small matrix product, and a second forms all the gradients.
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import ZERO, Floats, Ints, Offsets, compiled, kernel
from gemel.table.kernels.losses import Loss, compute_loss, differentiate_loss
from gemel.table.kernels.rows import (
    TableArrays,
    chain_activation,
    prefetch_for_update,
    prefetch_row,
    read_token,
    sum_squares,
    update_token,
)
from gemel.table.kernels.scalars import State, find_segment, random_below, seed_state, uniform
from gemel.table.kernels.simd import fetch_and_increment
from gemel.table.kernels.similarities import Block, backpropagate, score

RUN = 32
# A job reads this many tokens of the corpus. Jobs visit the corpus in a scattered order.
JOB_TOKENS = 4096


class Inputs(NamedTuple):
    """What all threads read."""

    ids: Ints
    contexts: Offsets  # no positive pair crosses one of these boundaries
    keep: Floats  # (tokens,): the probability that a token is read rather than skipped
    unigram_table: Ints  # negatives are drawn evenly from this
    pattern: Floats  # (rows, rows): the weights of a full block's pairs
    anchors: int
    moved: int  # so many of a block's first rows are trained
    stride: int  # job n reads the stretch n * stride, modulo their number
    similarity: int
    loss: Loss
    seed: int


class Buffers(NamedTuple):
    """One thread's workspace."""

    block: Block
    pairs: Floats
    tokens: Ints  # (2, rows): the block's tokens and the next one's; 0 where the text ran out
    contexts: Ints  # (rows,)
    kept: Ints  # (2, JOB_TOKENS + RUN): a job's tokens after skipping, and their contexts
    state: State
    totals: Floats  # the loss, the weight of the pairs that it was measured on, and the blocks trained


@kernel
def train(
    table: TableArrays, inputs: Inputs, buffers: Buffers, counter: Offsets, last_job: int, rate: np.float32
) -> None:
    """Take jobs from `counter`, which all threads share, up to `last_job`."""
    while True:
        job = fetch_and_increment(counter)
        if job >= last_job:
            return
        seed_state(buffers.state, inputs.seed, job)
        count = _read_job(inputs, buffers, job)
        _draw_next(inputs, buffers, 0, count)
        for start in range(0, count, RUN):
            for i in range(len(buffers.contexts)):
                buffers.tokens[0, i] = buffers.tokens[1, i]
                buffers.contexts[i] = buffers.kept[1, start + i] if i < RUN else 0
            _draw_next(inputs, buffers, start + RUN, count)
            _train_block(table, inputs, buffers, rate, start == 0)


@compiled
def _read_job(inputs: Inputs, buffers: Buffers, job: int) -> int:
    """Subsample the job's stretch of the corpus into `buffers.kept`. Return how many tokens are left."""
    stretches = (len(inputs.ids) + JOB_TOKENS - 1) // JOB_TOKENS
    start = job % stretches * inputs.stride % stretches * JOB_TOKENS
    context = first = find_segment(inputs.contexts, start)
    count = 0
    for position in range(start, min(start + JOB_TOKENS, len(inputs.ids))):
        while position >= inputs.contexts[context + 1]:
            context += 1
        token = inputs.ids[position]
        buffers.kept[0, count], buffers.kept[1, count] = token, context - first
        count += int(uniform(buffers.state) < inputs.keep[token])
    return count


@compiled
def _draw_next(inputs: Inputs, buffers: Buffers, start: int, count: int) -> None:
    for i in range(RUN):
        buffers.tokens[1, i] = buffers.kept[0, start + i] if start + i < count else 0
    for i in range(RUN, buffers.tokens.shape[1]):
        buffers.tokens[1, i] = inputs.unigram_table[random_below(buffers.state, len(inputs.unigram_table))]


@compiled
def _weigh_pairs(inputs: Inputs, buffers: Buffers) -> None:
    """Fill `buffers.pairs` with the pattern, less a token paired with itself, nothing or another context."""
    tokens, contexts = buffers.tokens[0], buffers.contexts
    for i in range(inputs.anchors):
        token, context = tokens[i], contexts[i]
        for j in range(len(tokens)):
            weight = inputs.pattern[i, j]
            real = (token != 0) & (tokens[j] != 0) & (tokens[j] != token)
            buffers.pairs[i, j] = weight if real & ((weight < ZERO) | (contexts[j] == context)) else ZERO


@compiled
def _train_block(
    table: TableArrays, inputs: Inputs, buffers: Buffers, rate: np.float32, measure: bool
) -> None:
    block, rows = buffers.block, len(buffers.contexts)
    for i in range(rows):
        read_token(table, buffers.tokens[0, i], block.vectors, i)
    _weigh_pairs(inputs, buffers)
    score(block, inputs.similarity)
    if measure:
        buffers.totals[0] += compute_loss(
            inputs.loss, block.scores, buffers.pairs, inputs.anchors, block.score_grads
        )
        for i in range(inputs.anchors):
            for j in range(rows):
                buffers.totals[1] += abs(buffers.pairs[i, j])
    differentiate_loss(inputs.loss, block.scores, buffers.pairs, inputs.anchors, block.score_grads)
    backpropagate(block, inputs.similarity)
    for i in range(rows):
        if i < inputs.moved:  # the next block's rows arrive while this one's are written back
            prefetch_for_update(table, buffers.tokens[1, i])
        else:
            prefetch_row(table, buffers.tokens[1, i])
        if i < inputs.moved and buffers.tokens[0, i] != 0:
            chain_activation(table, block.vectors, block.gradients, i)
            square = sum_squares(block.gradients, i, block.width) / np.float32(block.width)
            update_token(table, buffers.tokens[0, i], block.gradients, i, square, rate)
    buffers.totals[2] += 1
