"""From the scores of a block's pairs to a loss and its derivative by each score.

`pairs[i, j]` is the weight of a pair: above zero for a positive one, below zero for a negative one.
"""

from typing import NamedTuple

import numpy as np

from gemel.table.kernels.compiling import ONE, TWO, ZERO, Floats, compiled
from gemel.table.kernels.scalars import exponential, sigmoid

LOSSES = ("logistic", "pair", "triplet")
LOGISTIC, PAIR, TRIPLET = range(3)


class Loss(NamedTuple):
    """A loss sees `scale * score - offset`."""

    kind: int
    scale: np.float32
    offset: np.float32
    margin: np.float32


@compiled
def differentiate_loss(loss: Loss, scores: Floats, pairs: Floats, anchors: int, score_grads: Floats) -> None:
    """Fill `score_grads` with the loss's derivative by each score. The first `anchors` rows open pairs."""
    rows = len(scores)
    for i in range(rows):
        if i >= anchors or loss.kind == TRIPLET:
            for j in range(rows):
                score_grads[i, j] = ZERO
        elif loss.kind == LOGISTIC:
            for j in range(rows):
                probability = sigmoid(loss.scale * scores[i, j] - loss.offset)
                score_grads[i, j] = loss.scale * (abs(pairs[i, j]) * probability - max(pairs[i, j], ZERO))
        else:
            for j in range(rows):
                value = loss.scale * scores[i, j] - loss.offset
                score_grads[i, j] = TWO * loss.scale * (abs(pairs[i, j]) * value - max(pairs[i, j], ZERO))
    if loss.kind == TRIPLET:
        for i in range(anchors):
            _add_triplets(loss, scores, pairs, i, score_grads)


@compiled
def compute_loss(loss: Loss, scores: Floats, pairs: Floats, anchors: int, scratch: Floats) -> np.float32:
    """Return the weighted sum of the pairs' losses. It is slow, so only some blocks are measured."""
    total = ZERO
    for i in range(anchors):
        if loss.kind == TRIPLET:
            total += _add_triplets(loss, scores, pairs, i, scratch)
            continue
        for j in range(len(scores)):
            weight, value = pairs[i, j], loss.scale * scores[i, j] - loss.offset
            if weight != ZERO and loss.kind == PAIR:
                total += abs(weight) * ((value - ONE) ** 2 if weight > ZERO else value**2)
            elif weight != ZERO:
                wrong = -value if weight > ZERO else value
                total += abs(weight) * (max(wrong, ZERO) + np.log(ONE + exponential(-abs(wrong))))
    return total


@compiled
def _add_triplets(loss: Loss, scores: Floats, pairs: Floats, i: int, score_grads: Floats) -> np.float32:
    """Set each positive of anchor `i` against its negatives. Add to `score_grads`, and return the loss."""
    negatives = total = ZERO
    for j in range(len(scores)):
        negatives += max(-pairs[i, j], ZERO)
    if negatives == ZERO:
        return ZERO
    for positive in range(len(scores)):
        if pairs[i, positive] <= ZERO:
            continue
        share, bar, pull = pairs[i, positive] / negatives, scores[i, positive], ZERO
        for j in range(len(scores)):
            excess = loss.scale * (scores[i, j] - bar) + loss.margin
            weight = share * max(-pairs[i, j], ZERO) if excess > ZERO else ZERO
            total += weight * excess
            pull += weight
            score_grads[i, j] += loss.scale * weight
        score_grads[i, positive] -= loss.scale * pull
    return total
