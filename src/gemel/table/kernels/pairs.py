"""How the targets `sentences`, `overlap` and `sets` draw a positive pair."""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import HALF, Floats, Ints, Offsets, compiled
from gemel.table.kernels.numbers import State, below, segment_of, uniform

SENTENCES, OVERLAP, SETS = range(3)
# A pair whose document is too short is drawn again, this many times at most.
ATTEMPTS = 20


class Task(NamedTuple):
    ids: Ints
    documents: Offsets
    keep: Floats  # (tokens,): the chance that a token is read rather than skipped
    weights: Floats  # (tokens,)
    reach: int  # both spans lie within so many tokens
    shortest: int
    temperature: np.float32
    seed: int
    target: int
    segments: Offsets  # of the sentences in `ids` for OVERLAP, of the sets in `members` for SETS
    members: Offsets  # documents, set after set
    items: int  # the most documents on one side of a pair of SETS


class Room(NamedTuple):
    """What one thread works in."""

    tokens: Ints  # (2 * batch, span)
    lengths: Ints  # (2 * batch,)
    places: Offsets  # (batch, 2): where in the corpus each pair's passage starts and stops
    ranges: Ints  # (2, 1, 2): for each half of the block, the other half
    vectors: Floats  # (2 * batch, padded width)
    gradients: Floats
    scales: Floats  # (2 * batch,): one over each vector's length
    sums: Floats  # (2 * batch,): each softmax's denominator
    slopes: Floats  # (2 * batch, 2 * batch)
    state: State
    totals: Floats  # the loss, the pairs that it was measured on, and the blocks trained


@compiled
def draw_pair(task: Task, room: Room, pair: int) -> None:
    room.lengths[pair] = room.lengths[len(room.places) + pair] = 0
    if task.target == SENTENCES:
        _draw_spans(task, room, pair)
    elif task.target == OVERLAP:
        _draw_overlap(task, room, pair)
    else:
        _draw_members(task, room, pair)


@compiled
def _draw_spans(task: Task, room: Room, pair: int) -> None:
    """Two spans of one length that do not overlap."""
    start = stop = 0
    for _ in range(ATTEMPTS):
        start, stop = _draw_passage(task, room.state)
        if stop - start >= 2:
            break
    room.places[pair, 0], room.places[pair, 1] = start, stop
    size = min(
        task.shortest + below(room.state, room.tokens.shape[1] - task.shortest + 1), (stop - start) // 2
    )
    slack = stop - start - 2 * size
    first, second = below(room.state, slack + 1), below(room.state, slack + 1)
    _read_span(task, room, pair, start + min(first, second), size)
    _read_span(task, room, len(room.places) + pair, start + max(first, second) + size, size)


@compiled
def _draw_passage(task: Task, state: State) -> tuple[int, int]:
    """Half the time every document is as likely, else every token, so that no length dominates."""
    documents = task.documents
    if uniform(state) < HALF:
        document = below(state, len(documents) - 1)
        position = documents[document] + below(state, documents[document + 1] - documents[document])
    else:
        position = below(state, len(task.ids))
        document = segment_of(documents, position)
    start = max(documents[document], min(position - task.reach // 2, documents[document + 1] - task.reach))
    return start, min(documents[document + 1], start + task.reach)


@compiled
def _draw_overlap(task: Task, room: Room, pair: int) -> None:
    """Two parts of a sentence that overlap or, half the time, the sentence and the next."""
    sentences, longest, other = task.segments, room.tokens.shape[1], len(room.places) + pair
    sentence = segment_of(sentences, below(room.state, len(task.ids)))
    start, stop = sentences[sentence], sentences[sentence + 1]
    room.places[pair, 0], room.places[pair, 1] = start, stop
    if uniform(room.state) < HALF and stop < task.documents[segment_of(task.documents, start) + 1]:
        _read_part(task, room, pair, start, stop, longest)
        _read_part(task, room, other, stop, sentences[sentence + 2], longest)
        return
    size = task.shortest + below(room.state, longest - task.shortest + 1)
    size = min(size, max(1, 3 * (stop - start) // 4))
    shift = min(1 + below(room.state, max(size - 1, 1)), stop - start - size)
    first = start + below(room.state, stop - start - size - shift + 1)
    _read_span(task, room, pair, first, size)
    _read_span(task, room, other, first + shift, size)


@compiled
def _draw_members(task: Task, room: Room, pair: int) -> None:
    """Texts of one set, none of them on both sides: a random turn of the set is cut in two."""
    group = below(room.state, len(task.segments) - 1)
    first, count = task.segments[group], task.segments[group + 1] - task.segments[group]
    room.places[pair, 0], room.places[pair, 1] = group, group + 1
    turn, half = below(room.state, count), count // 2
    for side in range(2):
        i = side * len(room.places) + pair
        for _ in range(min(1 + below(room.state, task.items), half)):
            document = task.members[first + (turn + side * half + below(room.state, half)) % count]
            left = room.tokens.shape[1] - room.lengths[i]
            _read_part(task, room, i, task.documents[document], task.documents[document + 1], left)


@compiled
def _read_part(task: Task, room: Room, i: int, start: int, stop: int, longest: int) -> None:
    size = min(stop - start, longest)
    _read_span(task, room, i, start + below(room.state, stop - start - size + 1), size)


@compiled
def _read_span(task: Task, room: Room, i: int, start: int, size: int) -> None:
    """Add the span to row `i`."""
    length = room.lengths[i]
    for position in range(start, start + size):
        token = task.ids[position]
        room.tokens[i, length] = token
        length += int(uniform(room.state) < task.keep[token])
    room.lengths[i] = length
