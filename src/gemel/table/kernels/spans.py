"""The kernel of the targets `sentences`, `overlap` and `sets`: pairs of spans with in-batch negatives.

A span's vector is the weighted sum of its tokens' rows. The loss is symmetric InfoNCE on cosine. Of a
batch's `2 * batch` rows, row `i` is paired with row `batch + i`.
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import HALF, ONE, TINY, ZERO, Floats, Ints, Offsets, compiled, kernel
from gemel.table.kernels.products import STRIP, TILE, dot_tile, mix_tile
from gemel.table.kernels.rows import TableArrays, add_token, prefetch_for_update, sum_squares, update_token
from gemel.table.kernels.scalars import State, exponential, find_segment, random_below, seed_state, uniform
from gemel.table.kernels.simd import fetch_and_increment

SENTENCES, OVERLAP, SETS = range(3)
# A pair whose document is too short is drawn again, this many times at most.
ATTEMPTS = 20
AHEAD = 3  # rows are prefetched this many tokens ahead


class Inputs(NamedTuple):
    """What all threads read."""

    ids: Ints
    documents: Offsets
    keep: Floats  # (tokens,): the probability that a token is read rather than skipped
    weights: Floats  # (tokens,)
    reach: int  # both spans lie within so many tokens
    shortest: int
    temperature: np.float32
    seed: int
    target: int
    segments: Offsets  # of the sentences in `ids` for OVERLAP, of the sets in `members` for SETS
    members: Offsets  # documents, set after set
    items: int  # the most documents on one side of a pair of SETS


class Buffers(NamedTuple):
    """One thread's workspace."""

    tokens: Ints  # (2 * batch, span)
    lengths: Ints  # (2 * batch,)
    places: Offsets  # (batch, 2): where in the corpus each pair's passage starts and stops
    ranges: Ints  # (2, 1, 2): for each half of the block, the other half
    vectors: Floats  # (2 * batch, padded width)
    gradients: Floats
    scales: Floats  # (2 * batch,): one over each vector's length
    sums: Floats  # (2 * batch,): each softmax's denominator
    score_grads: Floats  # (2 * batch, 2 * batch)
    state: State
    totals: Floats  # the loss, the pairs that it was measured on, and the blocks trained


@kernel
def train(
    table: TableArrays, inputs: Inputs, buffers: Buffers, counter: Offsets, last_job: int, rate: np.float32
) -> None:
    """Take jobs from `counter`, which all threads share, up to `last_job`. A job is one batch."""
    width = table.rows.shape[1]
    while True:
        job = fetch_and_increment(counter)
        if job >= last_job:
            return
        seed_state(buffers.state, inputs.seed, job)
        for pair in range(len(buffers.places)):
            _draw_pair(inputs, buffers, pair)
        for i in range(len(buffers.lengths)):
            _sum_span(table, inputs, buffers, i)
        _contrast(buffers, width, inputs.temperature)
        for i in range(len(buffers.lengths)):
            square = sum_squares(buffers.gradients, i, width) / np.float32(width)
            for place in range(buffers.lengths[i]):
                if place + AHEAD < buffers.lengths[i]:
                    prefetch_for_update(table, buffers.tokens[i, place + AHEAD])
                token = buffers.tokens[i, place]
                weight = inputs.weights[token]
                update_token(table, token, buffers.gradients, i, weight * weight * square, weight * rate)
        buffers.totals[2] += 1


@compiled
def _sum_span(table: TableArrays, inputs: Inputs, buffers: Buffers, i: int) -> None:
    for column in range(table.rows.shape[1]):
        buffers.vectors[i, column] = ZERO
    for place in range(buffers.lengths[i]):
        if place + AHEAD < buffers.lengths[i]:
            prefetch_for_update(table, buffers.tokens[i, place + AHEAD])
        elif i + 1 < len(buffers.lengths):
            ahead = min(place + AHEAD - buffers.lengths[i], buffers.tokens.shape[1] - 1)
            prefetch_for_update(table, buffers.tokens[i + 1, ahead])
        token = buffers.tokens[i, place]
        add_token(table, token, inputs.weights[token], buffers.vectors, i)


@compiled
def _contrast(buffers: Buffers, width: int, temperature: np.float32) -> None:
    """Add the loss of `buffers.vectors` to the totals, and fill `buffers.gradients`."""
    batch, vectors, gradients = len(buffers.places), buffers.vectors, buffers.gradients
    for i in range(2 * batch):
        buffers.scales[i] = ONE / np.sqrt(sum_squares(vectors, i, width) + TINY)
        for column in range(width):
            vectors[i, column] *= buffers.scales[i]
    for start in range(batch, 2 * batch, STRIP):
        for i in range(0, batch, TILE):
            dot_tile(vectors, width, i, start, min(start + STRIP, 2 * batch), buffers.score_grads)
    _differentiate_loss(buffers, ONE / temperature)
    for column in range(0, width, STRIP):
        for i in range(0, 2 * batch, TILE):
            mix_tile(buffers.score_grads, vectors, column, i, buffers.ranges[i // batch], gradients)
    for i in range(2 * batch):
        along = ZERO
        for column in range(width):
            along += gradients[i, column] * vectors[i, column]
        for column in range(width):
            gradients[i, column] = (gradients[i, column] - along * vectors[i, column]) * buffers.scales[i]


@compiled
def _differentiate_loss(buffers: Buffers, scale: np.float32) -> None:
    """Turn the cosines in `score_grads` into the derivatives of the mean of both directions' losses."""
    batch, sums, places, lengths = len(buffers.places), buffers.sums, buffers.places, buffers.lengths
    score_grads, later = buffers.score_grads[:, batch:], sums[batch:]
    for i in range(2 * batch):
        sums[i] = TINY
    for i in range(batch):
        row, start, stop, total = buffers.score_grads[i, batch:], places[i, 0], places[i, 1], TINY
        for j in range(batch):
            apart = (places[j, 0] >= stop) | (places[j, 1] <= start)  # else it is no true negative
            row[j] = exponential(scale * (row[j] - HALF)) if apart | (i == j) else ZERO
            total += row[j]
            later[j] += row[j]
        sums[i] = total
    for i in range(batch):
        whole = lengths[i] > 0 and lengths[batch + i] > 0
        if whole:
            buffers.totals[0] += HALF * np.log(sums[i] / score_grads[i, i] * later[i] / score_grads[i, i])
            buffers.totals[1] += ONE
        sums[i] = HALF * scale / sums[i] if whole else ZERO
        later[i] = HALF * scale / later[i] if whole else ZERO
    for i in range(batch):
        row, own = buffers.score_grads[i, batch:], sums[i]
        for j in range(batch):
            row[j] *= own + later[j]
        if own > ZERO:
            row[i] -= scale
    for i in range(0, batch, TILE):
        for j in range(batch):
            for offset in range(TILE):
                buffers.score_grads[batch + j, i + offset] = score_grads[i + offset, j]


@compiled
def _draw_pair(inputs: Inputs, buffers: Buffers, pair: int) -> None:
    buffers.lengths[pair] = buffers.lengths[len(buffers.places) + pair] = 0
    if inputs.target == SENTENCES:
        _draw_spans(inputs, buffers, pair)
    elif inputs.target == OVERLAP:
        _draw_overlap(inputs, buffers, pair)
    else:
        _draw_members(inputs, buffers, pair)


@compiled
def _draw_spans(inputs: Inputs, buffers: Buffers, pair: int) -> None:
    """Draw two spans of one length that do not overlap."""
    start = stop = 0
    for _ in range(ATTEMPTS):
        start, stop = _draw_passage(inputs, buffers.state)
        if stop - start >= 2:
            break
    buffers.places[pair, 0], buffers.places[pair, 1] = start, stop
    size = inputs.shortest + random_below(buffers.state, buffers.tokens.shape[1] - inputs.shortest + 1)
    size = min(size, (stop - start) // 2)
    slack = stop - start - 2 * size
    first, second = random_below(buffers.state, slack + 1), random_below(buffers.state, slack + 1)
    _read_span(inputs, buffers, pair, start + min(first, second), size)
    _read_span(inputs, buffers, len(buffers.places) + pair, start + max(first, second) + size, size)


@compiled
def _draw_passage(inputs: Inputs, state: State) -> tuple[int, int]:
    """Return a start and a stop. Half the time every document is as likely, else every token."""
    documents = inputs.documents
    if uniform(state) < HALF:  # so that no length of document dominates
        document = random_below(state, len(documents) - 1)
        position = documents[document] + random_below(state, documents[document + 1] - documents[document])
    else:
        position = random_below(state, len(inputs.ids))
        document = find_segment(documents, position)
    first, end = documents[document], documents[document + 1]
    start = max(first, min(position - inputs.reach // 2, end - inputs.reach))
    return start, min(end, start + inputs.reach)


@compiled
def _draw_overlap(inputs: Inputs, buffers: Buffers, pair: int) -> None:
    """Draw two parts of a sentence that overlap or, half the time, the sentence and the next."""
    sentences, longest, other = inputs.segments, buffers.tokens.shape[1], len(buffers.places) + pair
    sentence = find_segment(sentences, random_below(buffers.state, len(inputs.ids)))
    start, stop = sentences[sentence], sentences[sentence + 1]
    buffers.places[pair, 0], buffers.places[pair, 1] = start, stop
    if uniform(buffers.state) < HALF and stop < inputs.documents[find_segment(inputs.documents, start) + 1]:
        _read_part(inputs, buffers, pair, start, stop, longest)
        _read_part(inputs, buffers, other, stop, sentences[sentence + 2], longest)
        return
    size = inputs.shortest + random_below(buffers.state, longest - inputs.shortest + 1)
    size = min(size, max(1, 3 * (stop - start) // 4))
    shift = min(1 + random_below(buffers.state, max(size - 1, 1)), stop - start - size)
    first = start + random_below(buffers.state, stop - start - size - shift + 1)
    _read_span(inputs, buffers, pair, first, size)
    _read_span(inputs, buffers, other, first + shift, size)


@compiled
def _draw_members(inputs: Inputs, buffers: Buffers, pair: int) -> None:
    """Draw texts of one set, none of them on both sides: a random turn of the set is cut in two."""
    group = random_below(buffers.state, len(inputs.segments) - 1)
    first, count = inputs.segments[group], inputs.segments[group + 1] - inputs.segments[group]
    buffers.places[pair, 0], buffers.places[pair, 1] = group, group + 1
    turn, half = random_below(buffers.state, count), count // 2
    for side in range(2):
        i = side * len(buffers.places) + pair
        for _ in range(min(1 + random_below(buffers.state, inputs.items), half)):
            member = (turn + side * half + random_below(buffers.state, half)) % count
            document = inputs.members[first + member]
            left = buffers.tokens.shape[1] - buffers.lengths[i]
            _read_part(inputs, buffers, i, inputs.documents[document], inputs.documents[document + 1], left)


@compiled
def _read_part(inputs: Inputs, buffers: Buffers, i: int, start: int, stop: int, longest: int) -> None:
    size = min(stop - start, longest)
    _read_span(inputs, buffers, i, start + random_below(buffers.state, stop - start - size + 1), size)


@compiled
def _read_span(inputs: Inputs, buffers: Buffers, i: int, start: int, size: int) -> None:
    """Add the span to row `i`."""
    length = buffers.lengths[i]
    for position in range(start, start + size):
        token = inputs.ids[position]
        buffers.tokens[i, length] = token
        length += int(uniform(buffers.state) < inputs.keep[token])
    buffers.lengths[i] = length
