"""Active learning: choosing rows that are typical of many others of which the classifier is unsure."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.decision import Decision, Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.tfidf import CHARACTERS
from gemel.data import Dataset
from gemel.model import Model
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import gram_matrix

# All pairs of the candidates are compared. Of more rows, the unsure are the likelier to be among them.
CANDIDATES, CANDIDATES_A_ROW = 4000, 3
MOST_CHARACTERS = 20_000_000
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


def margin_uncertainty(decisions: Sequence[Decision]) -> Doubles:
    """Return for each row one less the lead of its best class, in the label column where that is least."""
    margins = [np.diff(np.sort(each.probabilities)[:, -2:])[:, 0] for each in decisions]
    return np.asarray(1 - np.min(margins, axis=0))


def choose_rows(model: Model, data: Dataset, uncertainty: Doubles, count: int, seed: int) -> Ints:
    """Return at most `count` rows, the most worth labelling first. Equal `uncertainty` gives typical ones."""
    rng = np.random.default_rng(seed)
    candidates, weights = _sample_candidates(data, uncertainty**SHARPNESS + LEAST_WEIGHT, count, rng)
    if not len(candidates):
        return candidates
    similarities, duplicates = _compare_rows(FeatureCache(model, data.take(candidates), merge="mean"))
    return candidates[_cover(similarities, weights.astype(np.float32), duplicates, count)]


def _sample_candidates(
    data: Dataset, weights: Doubles, count: int, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    """Priority sampling. Return rows that are not blank, and the weight that each of them stands for."""
    lengths = [len(item.strip()) if data.kind == "text" else 1 for item in data.items]
    sizes = np.diff(np.cumsum([0, *lengths])[data.offsets])
    priorities = weights / (1 - rng.random(len(data))) * (sizes > 0)
    order = np.argsort(-priorities)[: np.count_nonzero(sizes)]
    affordable = min(CANDIDATES, int(np.searchsorted(np.cumsum(sizes[order]), MOST_CHARACTERS)))
    taken = max(affordable, min(CANDIDATES_A_ROW * count, CANDIDATES), count)
    threshold = priorities[order[taken]] if taken < len(order) else 0
    return order[:taken], np.maximum(weights[order[:taken]], threshold)


def _compare_rows(features: FeatureCache) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the similarity of each pair as the linear head sees it, and which are near-duplicates."""
    union = features.fit(rows := np.arange(len(features.data)))
    blocks, weights = features.transform(union, rows), union.default_hyperparameters().weights
    similarities, duplicates = np.zeros((len(rows), len(rows)), np.float32), None
    for name in filter(weights.get, weights):
        gram = gram_matrix(blocks[name])
        similarities += np.float32(weights[name] / sum(weights.values())) * gram
        if name == CHARACTERS and not features.data.is_sets:
            duplicates = gram >= SAME_TEXT
    return similarities, similarities >= SAME_ITEM if duplicates is None else duplicates


def _cover(similarities: Floats, weights: Floats, duplicates: NDArray[np.bool_], count: int) -> list[int]:
    """Lazy greedy facility location: each next row adds most to the weighted nearness of all to a chosen one.

    A row's gain only falls, so only that of the seeming best is computed anew.
    """
    covered, barred = np.zeros(len(weights), np.float32), np.zeros(len(weights), bool)
    gains, chosen = [(-np.inf, row) for row in range(len(weights))], list[int]()
    while gains and len(chosen) < count:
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
