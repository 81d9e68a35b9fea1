"""Active learning: choosing rows that are typical of many others of which the classifier is unsure.

Chosen rows are no sample of the pile, so a part of each round is drawn at random, to score the classifier by.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.decision import Decision, Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.tfidf import CHARACTERS
from gemel.data import Dataset
from gemel.data.dataset import CHOSEN, LIKE, RANDOM
from gemel.model import Model
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import gram_matrix

# All pairs of the candidates are compared. Of more rows, the unsure are the likelier to be among them.
CANDIDATES, CANDIDATES_A_ROW = 4000, 3
MOST_CHARACTERS = 20_000_000
RANDOM_EVERY = 3  # rows; spread so, a round that is labelled only in part still has its share of them
SHARPNESS = 2  # a row's weight is its uncertainty to this power
LEAST_WEIGHT = 1e-6
# Rows this alike are near-duplicates: texts by their character n-grams, and other items by their vectors.
SAME_TEXT, SAME_ITEM = 0.8, 0.98


@dataclass(frozen=True)
class Suggestion:
    """`prediction` and `confidence` are None before any fit, and tuples with several label columns."""

    row: int
    item: Any
    prediction: Any = None
    confidence: Any = None
    drawn: str = CHOSEN  # or "random" or "like"


def margin_uncertainty(decisions: Sequence[Decision]) -> Doubles:
    """Return for each row one less the lead of its best class, in the label column where that is least.

    A tag is a column of no and yes.
    """
    if decisions[0].predicted.dtype == bool:
        return np.asarray(1 - np.abs(2 * decisions[0].probabilities - 1).min(axis=1))
    margins = [np.diff(np.sort(each.probabilities)[:, -2:])[:, 0] for each in decisions]
    return np.asarray(1 - np.min(margins, axis=0))


def choose_rows(model: Model, data: Dataset, uncertainty: Doubles, count: int, seed: int) -> dict[int, str]:
    """Return at most `count` rows, with how each was drawn. Every third is drawn at random.

    Of the others, the most worth labelling come first. Equal `uncertainty` gives typical ones.
    """
    rng, sizes = np.random.default_rng(seed), _measure_rows(data)
    if not sizes.any():
        return {}
    distinct = list({data.keys[row]: row for row in np.flatnonzero(sizes)}.values())
    at_random = rng.permutation(distinct)[: min(count, len(distinct)) // RANDOM_EVERY]
    sizes[at_random] = 0
    candidates, weights = _sample_candidates(sizes, uncertainty**SHARPNESS + LEAST_WEIGHT, count, rng)
    candidates, weights = np.r_[at_random, candidates], np.pad(weights, (len(at_random), 0))
    similarities, duplicates = _compare_rows(FeatureCache(model, data.take(candidates), merge="mean"))
    covering = _cover(similarities, weights.astype(np.float32), duplicates, count, len(at_random))
    rows = [(row, CHOSEN) for row in candidates[covering].tolist()]
    for number, row in enumerate(at_random.tolist(), 1):
        rows.insert(RANDOM_EVERY * number - 1, (row, RANDOM))
    return dict(rows)


def choose_likeliest(model: Model, data: Dataset, probabilities: Doubles, count: int) -> dict[int, str]:
    """Return as `choose_rows` does the rows of highest `probabilities`, without near-duplicates."""
    order = np.argsort(-probabilities, kind="stable")
    left, chosen = order[_measure_rows(data)[order] > 0][: max(CANDIDATES, count)].tolist(), list[int]()
    while left and len(chosen) < count:
        rows, left = chosen + left[: CANDIDATES_A_ROW * count], left[CANDIDATES_A_ROW * count :]
        duplicates = _compare_rows(FeatureCache(model, data.take(rows), merge="mean"))[1]
        chosen = list(compress(rows, np.tril(duplicates, -1).sum(axis=1) == 0))
    return dict.fromkeys(chosen[:count], LIKE)


def _measure_rows(data: Dataset) -> Ints:
    """Return each row's characters, or its images or sounds."""
    lengths = [len(item.strip()) if data.kind == "text" else 1 for item in data.items]
    return np.diff(np.cumsum([0, *lengths])[data.offsets])


def _sample_candidates(
    sizes: Ints, weights: Doubles, count: int, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    """Priority sampling. Return rows whose size is not 0, and the weight that each of them stands for."""
    priorities = weights / (1 - rng.random(len(sizes))) * (sizes > 0)
    order = np.argsort(-priorities)[: np.count_nonzero(sizes)]
    affordable = min(CANDIDATES, int(np.searchsorted(np.cumsum(sizes[order]), MOST_CHARACTERS)))
    taken = max(affordable, min(CANDIDATES_A_ROW * count, CANDIDATES), count)
    threshold = priorities[order[taken]] if taken < len(order) else 0
    return order[:taken], np.maximum(weights[order[:taken]], threshold)


def _compare_rows(features: FeatureCache) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the similarity of each pair as the linear head sees it, and which are near-duplicates."""
    union = features.fit(rows := np.arange(len(features.data)))
    blocks, weights = features.transform(union, rows), union.default_weights
    similarities, duplicates = np.zeros((len(rows), len(rows)), np.float32), None
    for name in filter(weights.get, weights):
        gram = gram_matrix(blocks[name])
        similarities += np.float32(weights[name] / sum(weights.values())) * gram
        if name == CHARACTERS and not features.data.is_sets:
            duplicates = gram >= SAME_TEXT
    return similarities, similarities >= SAME_ITEM if duplicates is None else duplicates


def _cover(
    similarities: Floats, weights: Floats, duplicates: NDArray[np.bool_], count: int, given: int
) -> list[int]:
    """Lazy greedy facility location: each next row adds most to the weighted nearness of all to a chosen one.

    The first `given` rows count as chosen, and are not returned. A row's gain only falls, so only that of the
    seeming best is computed anew.
    """
    covered, barred = similarities[:given].max(axis=0, initial=0), duplicates[:given].sum(axis=0) > 0
    gains, chosen = [(-np.inf, row) for row in range(given, len(weights))], list[int]()
    while gains and given + len(chosen) < count:
        _, row = heapq.heappop(gains)
        if barred[row]:
            continue
        gain = float(np.maximum(similarities[row] - covered, 0) @ weights)
        if gains and gain < -gains[0][0]:
            heapq.heappush(gains, (-gain, row))
        else:
            chosen.append(row)
            covered = np.maximum(covered, similarities[row])
            barred |= duplicates[row]
    return chosen
