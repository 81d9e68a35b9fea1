"""Explaining a linear head: each featurizer traces the gradient of the log-odds back to items and words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from gemel.classify.decision import Bools, Decision, Doubles
from gemel.classify.explanation import Explanation, add_effects, find_strongest, rank_items
from gemel.classify.features.featurizer import Attribution, Gradients
from gemel.data import Dataset
from gemel.vectors.encoder import Floats
from gemel.vectors.logistic import softmax

# Every word of a batch gets vectors of its own.
EXPLAINED_CHARACTERS, EXPLAINED_ITEMS = 30_000, 1024


def differentiate_odds(logits: Doubles, chosen: Bools) -> Doubles:
    """Return how the log-odds of each row's `chosen` classes together change with its `logits`."""
    lowest = np.finfo(logits.dtype).min
    own, others = softmax(np.where(chosen, logits, lowest)), softmax(np.where(chosen, lowest, logits))
    return np.where(chosen, own, -others)


def chain_gradient(block: Any, weights: Floats, by_logit: Doubles) -> Any:
    """Return a block's gradient, from its `weights` and the gradient `by_logit`, (rows, classes)."""
    slopes = by_logit.astype(np.float32)
    if not sparse.issparse(block):
        return slopes @ weights.T
    spans = zip(pairwise(block.indptr.tolist()), slopes, strict=True)
    values = np.concatenate([weights[block.indices[start:end]] @ each for (start, end), each in spans])
    return sparse.csr_array((values, block.indices, block.indptr), block.shape)


def trace_gradients(
    data: Dataset, decision: Decision, parts: Sequence[Attribution], gradients: Gradients, k: int
) -> Iterator[Explanation]:
    """Yield the explanation of each row, with its `k` deciding items."""
    total = sum((part.items(gradients) for part in parts), np.zeros(len(data.items)))
    effects = np.split(total, data.offsets[1:-1])
    strongest = [find_strongest(each, k) for each in effects]
    items = np.concatenate(strongest) + data.offsets[:-1].repeat(list(map(len, strongest)))
    by_part = [part.words(gradients, items) for part in parts if data.kind == "text"]
    by_item = map(add_effects, zip([{}] * len(items), *by_part, strict=True))
    answers = zip(decision.predicted.tolist(), decision.confidence.tolist(), strict=True)
    for row, (prediction, confidence) in enumerate(answers):
        words = {at: next(by_item) for at in strongest[row].tolist()}
        yield Explanation(
            prediction,
            confidence,
            rank_items(data, row, effects[row], k, words.__getitem__),
            tuple(habit for part in parts for habit in part.habits(gradients, row)),
            tuple(fact for part in parts for fact in part.facts(gradients, row)),
        )
