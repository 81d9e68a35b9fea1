"""Active learning by variance reduction (Cohn, 1996): the rows whose labels say most of the doubtful ones.

The rows are taken as a Gaussian process. A row's worth is the variance that its label would take from all
others, weighted by how unsure the classifier is of those. Near what has been labelled, little is left.
"""

import numpy as np
from scipy import linalg, sparse

from gemel.classify import FeatureCache
from gemel.classify.decision import Doubles
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.similarity import l2_normalise

WIDTH = 1024  # the features are hashed into so many columns
CANDIDATES, MOST_DONE = 1000, 1000  # rows; all their pairs are compared
SHARPNESS, LEAST_WEIGHT = 4, 1e-6  # a row's weight is its uncertainty to this power
NOISE = 1  # the variance of a label, beside that of a row
NEAR_DUPLICATE = 0.95


def project_rows(features: FeatureCache, rows: Ints) -> Floats:
    """Return points, (rows, width), whose inner products are about those that the linear head sees."""
    union = features.fit(rows)
    blocks, weights = features.transform(union, rows), union.default_weights
    points = np.zeros((len(rows), WIDTH), np.float32)
    for number, name in enumerate(filter(weights.get, weights)):
        rng, width = np.random.default_rng(number), blocks[name].shape[1]
        signs = rng.choice([-1, 1], width).astype(np.float32) * np.float32(weights[name] ** 0.5)
        cells = np.arange(width), rng.permutation(max(width, WIDTH))[:width] % WIDTH
        points += blocks[name] @ sparse.csr_array((signs, cells), (width, WIDTH))
    unit: Floats = l2_normalise(points)
    return unit


def choose_next(
    points: Floats, uncertainty: Doubles, copies: Ints, done: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """Return at most `count` of the `points`, the most worth labelling first, given that some are `done`."""
    weights = (uncertainty**SHARPNESS + LEAST_WEIGHT) * copies
    weights[done] = 0
    rows, weights = _sample_by_priority(weights, max(CANDIDATES, count), rng)
    candidates, known = points[rows], points[done[-MOST_DONE:]]
    covariance = candidates @ candidates.T
    duplicates = covariance > NEAR_DUPLICATE
    if len(known) and len(rows):
        factor = linalg.cholesky(known @ known.T + NOISE * np.eye(len(known), dtype=np.float32), lower=True)
        explained = linalg.solve_triangular(factor, known @ candidates.T, lower=True)
        covariance -= explained.T @ explained
    # What a row says of itself is left out, or the oddest would lead. What it says of its copies counts.
    own, is_barred, chosen = weights / copies[rows], np.zeros(len(rows), bool), list[int]()
    while len(chosen) < count and not is_barred.all():
        variances = covariance.diagonal()
        gains = (np.square(covariance) @ weights.astype(np.float32) - variances**2 * own) / (
            variances + NOISE
        )
        chosen.append(best := int(np.where(is_barred, -np.inf, gains).argmax()))
        is_barred |= duplicates[best]
        is_barred[best] = True
        covariance -= np.outer(covariance[best], covariance[best] / (variances[best] + NOISE))
    return rows[chosen]


def _sample_by_priority(weights: Doubles, size: int, rng: np.random.Generator) -> tuple[Ints, Doubles]:
    """Return at most `size` rows of those that have a weight, and the weight that each stands for."""
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argsort(-priorities)[: np.count_nonzero(weights)]
    return order[:size], np.maximum(
        weights[order[:size]], priorities[order[size]] if len(order) > size else 0
    )
