"""Every similarity between the rows of a block, and its gradient.

Each is a function of a pair's `overlap` and of the two vectors' `sizes`:

| similarity       | overlap        | size           |
|------------------|----------------|----------------|
| dot              | dot product    |                |
| cosine           | dot product    | squared length |
| euclidean        | dot product    | squared length |
| jaccard          | dot product    | sum            |
| weighted-jaccard | sum of |a - b| | sum            |
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import HALF, ONE, TINY, TWO, ZERO, Floats, Ints, compiled
from gemel.table.kernels.products import STRIP, TILE, dot_tile, mix_tile
from gemel.table.kernels.rows import sum_squares

SIMILARITIES = ("dot", "cosine", "euclidean", "jaccard", "weighted-jaccard")
DOT, COSINE, EUCLIDEAN, JACCARD, WEIGHTED_JACCARD = range(5)
# The squared distance of two equal vectors is rounding error, and its root would have no gradient.
NEAREST = np.float32(1e-4)


class Block(NamedTuple):
    """One thread's arrays for some vectors and their pairs. A pair (i, j) has i < j."""

    width: int
    later: Ints  # (rows / TILE, 2, 2): for each tile, two ranges that hold its pairs with later rows
    partners: Ints  # likewise with any rows, for the tiles whose gradients are wanted
    vectors: Floats  # (rows, padded width)
    gradients: Floats
    sizes: Floats  # (rows,)
    size_grads: Floats
    overlaps: Floats  # (rows, rows), as are the rest
    scores: Floats
    score_grads: Floats  # the loss's derivative by each score; zero where there is no pair


@compiled
def score(block: Block, similarity: int) -> None:
    """Fill `block.scores`."""
    vectors, sizes, overlaps, scores = block.vectors, block.sizes, block.overlaps, block.scores
    rows = len(sizes)
    for i in range(0, rows, TILE):
        for part in range(2):
            start, stop = block.later[i // TILE, part, 0], block.later[i // TILE, part, 1]
            if similarity == WEIGHTED_JACCARD:
                _distance_tile(vectors, block.width, i, start, stop, overlaps)
            else:
                dot_tile(vectors, block.width, i, start, stop, scores if similarity == DOT else overlaps)
    if similarity == DOT:
        return
    for i in range(rows):
        sizes[i] = TINY + (sum_squares(vectors, i, block.width) if similarity < JACCARD else _sum(vectors, i))
    width = np.float32(block.width)
    for i in range(rows):
        for j in range(rows):
            scores[i, j] = _apply_formula(similarity, overlaps[i, j], sizes[i], sizes[j], width)[0]


@compiled
def backpropagate(block: Block, similarity: int) -> None:
    """Fill `block.gradients` from `block.score_grads`, which is spent."""
    rows, vectors, score_grads, gradients = (
        len(block.sizes),
        block.vectors,
        block.score_grads,
        block.gradients,
    )
    for i in range(0, rows, TILE):
        for part in range(2):
            for j in range(block.later[i // TILE, part, 0], block.later[i // TILE, part, 1]):
                for row in range(i, min(i + TILE, j)):
                    score_grads[j, row] = score_grads[row, j]
    if similarity != DOT:
        _chain_to_overlaps(block, similarity)
    if similarity == WEIGHTED_JACCARD:
        _distance_gradients(block)
    else:
        for column in range(0, block.width, STRIP):
            for tile in range(len(block.partners)):
                mix_tile(score_grads, vectors, column, tile * TILE, block.partners[tile], gradients)
    if similarity >= JACCARD:
        for i in range(rows):
            for column in range(block.width):
                gradients[i, column] += block.size_grads[i]


@compiled
def _apply_formula(
    similarity: int, overlap: np.float32, size: np.float32, other: np.float32, width: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Return the score, and its derivatives by `overlap` and by `size`."""
    if similarity == COSINE:
        scale = ONE / np.sqrt(size * other)
        return overlap * scale, scale, -HALF * overlap * scale / size
    if similarity == EUCLIDEAN:
        distance = np.sqrt(max(size + other - TWO * overlap, NEAREST) / width)
        return ONE - distance, ONE / (distance * width), -HALF / (distance * width)
    if similarity == JACCARD:
        scale = HALF / size + HALF / other
        return overlap * scale, scale, -HALF * overlap / (size * size)
    union = size + other + overlap  # twice the sum of the maxima
    return (
        ONE - TWO * overlap / union,
        -TWO * (size + other) / (union * union),
        TWO * overlap / (union * union),
    )


@compiled
def _chain_to_overlaps(block: Block, similarity: int) -> None:
    rows, sizes, overlaps, score_grads = len(block.sizes), block.sizes, block.overlaps, block.score_grads
    for i in range(rows):
        for j in range(i):
            overlaps[i, j] = overlaps[j, i]
        by_size = ZERO
        for j in range(rows):
            _, by_overlap, by_own = _apply_formula(
                similarity, overlaps[i, j], sizes[i], sizes[j], np.float32(block.width)
            )
            by_size += score_grads[i, j] * by_own
            score_grads[i, j] *= by_overlap
        block.size_grads[i] = by_size
        if similarity < JACCARD:  # a squared length is a vector's overlap with itself
            score_grads[i, i] = TWO * by_size


@compiled
def _sum(vectors: Floats, i: int) -> np.float32:
    total = ZERO
    for column in range(vectors.shape[1]):
        total += vectors[i, column]
    return total


@compiled
def _distance_tile(vectors: Floats, width: int, i: int, start: int, stop: int, out: Floats) -> None:
    for j in range(start, stop):
        a = b = c = d = ZERO
        for column in range(width):
            value = vectors[j, column]
            a += abs(vectors[i, column] - value)
            b += abs(vectors[i + 1, column] - value)
            c += abs(vectors[i + 2, column] - value)
            d += abs(vectors[i + 3, column] - value)
        out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = a, b, c, d


@compiled
def _distance_gradients(block: Block) -> None:
    vectors, gradients = block.vectors, block.gradients
    for i in range(len(block.partners) * TILE):
        for column in range(block.width):
            gradients[i, column] = ZERO
        for j in range(len(block.sizes)):
            grad = block.score_grads[i, j]
            if grad != ZERO:
                for column in range(block.width):
                    gradients[i, column] += grad if vectors[i, column] > vectors[j, column] else -grad
