"""Subjects that no class covers: such a row lies nearer to the pile's clusters than to any class.

A row's score is its cosine to the nearest class centre, less its mean cosine to the nearest clusters of the
pile. The labelled rows show how known subjects score, the pile how many rows score otherwise, and Bayes'
rule for two normal distributions gives the odds. Every centre is the mean of three different rows or more.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit

from gemel.classify.decision import Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.embeddings import OWN, PUBLISHED
from gemel.classify.features.featurizer import Blocks
from gemel.classify.features.tfidf import WORDS
from gemel.classify.features.union import FeatureUnion
from gemel.data import Dataset
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.grouping import sum_by
from gemel.vectors.similarity import TINY, l2_normalise

FEWEST_ROWS = 3
FEWEST_LABELLED, FEWEST_UNLABELLED = 10, 100  # fewer say too little of how rows score
HASHED_WIDTH = 1024  # n-grams are folded into so many columns, by the hashing trick
NGRAM_SCALE = 1.3  # beside vectors of length one
MOST_CLUSTERS, ROWS_A_CLUSTER, ITERATIONS = 300, 15, 3
NEAREST_CLUSTERS, CROWDING_WEIGHT = 8, 0.95
BORROWED_ROWS = 5  # a class too small for a centre of its own takes so many of the nearest in the pile
LEAST_SPREAD = 0.01
PRIOR_ROWS = 4  # a class's usual score is drawn towards that of all classes, as by so many more rows
MOST_KNOWN = 0.98  # the share of rows that fit a class, if the pile does not show that it is lower
# How many standard deviations lower the rows of no class are taken to score, at least and at most.
GAPS = (2.0, 5.0)
# A class is broad if its rows' cosine to its centre is under this share of a pile's row's to its clusters.
# Among many classes of few rows, one falls short by chance, so that lowers the limit.
BROAD, BROAD_BY_CHANCE = 0.35, 0.3
SHARPNESS = 2  # a head is as sure of unknown subjects as of known ones, so these odds must outweigh its own


@dataclass(frozen=True, eq=False)
class ClassCentres:
    features: FeatureUnion  # gives the blocks in which rows are compared
    mean: Floats  # (width,)
    centres: Floats  # (classes, width)
    clusters: Floats  # (clusters, width), of the pile
    slope: Doubles  # the log-odds are linear in the score
    intercepts: Doubles  # by the nearest centre

    @staticmethod
    def fit(features: FeatureCache, rows: Ints, classes: Ints, free: Collection[str]) -> ClassCentres | None:
        """Return None if the rows or the pile are too few, or if a class is too broad to have a subject.

        The `free` blocks are those that the head has.
        """
        if len(features.pile or features.unlabelled_rows) < FEWEST_UNLABELLED:
            return None
        if not (union := _choose_features(features, rows, free)).featurizers:
            return None
        blocks = features.transform(union, rows)
        pile = features.cached((ClassCentres, features.names, *blocks), lambda: _Pile.fit(features, union))
        distinct = _find_distinct(points := _join(blocks))
        members = np.unique(classes[distinct], return_inverse=True)[1]
        is_small = np.bincount(members) < FEWEST_ROWS
        if not pile or (is_scored := ~is_small[members]).sum() < FEWEST_LABELLED:
            return None
        points = l2_normalise(points[distinct] - pile.mean)
        sums = sum_by(members, points)
        borrowed = np.argsort(-sums[is_small] @ pile.points.T)[:, :BORROWED_ROWS]
        sums[is_small] += pile.points[borrowed].sum(axis=1)
        cosines = _score_held_out(points, members, features.groups[rows[distinct]], sums)[is_scored]
        if _has_broad_class(cosines, members[is_scored], pile.crowding):
            return None
        scores = cosines.max(axis=1) - _crowding(points[is_scored] @ pile.clusters.T)
        centres = l2_normalise(sums)
        slope, intercept = _fit_odds(scores, cosines.argmax(axis=1), pile.points @ centres.T, pile.crowding)
        # Nothing shows how the rows of a small class score, so those nearest to one are not doubted.
        intercepts = np.where(is_small, np.inf, intercept)
        return ClassCentres(union, pile.mean, centres, pile.clusters, slope, intercepts)

    def log_odds(self, data: Dataset, blocks: Blocks) -> Doubles:
        """`blocks` are those that the head has computed for `data`."""
        names = self.features.blocks
        if missing := names - blocks.keys():
            blocks = blocks | self.features.select(missing).transform(data)
        parts = _list_parts({name: blocks[name] for name in names})
        both = _measure_cosines(parts, self.mean, np.vstack([self.centres, self.clusters]))
        cosines = both[:, : len(self.centres)]
        scores = cosines.max(axis=1) - _crowding(both[:, len(self.centres) :])
        return np.asarray(self.slope * scores + self.intercepts[cosines.argmax(axis=1)])


@dataclass(frozen=True, eq=False)
class _Pile:
    """The unlabelled rows, clustered once for all the heads that are fitted from one cache."""

    mean: Floats
    points: Floats
    clusters: Floats
    crowding: Floats  # of each row, were it no member of its cluster

    @staticmethod
    def fit(features: FeatureCache, union: FeatureUnion) -> _Pile | None:
        if not (blocks := features.transform_pile(union)):
            return None
        points = _join(blocks)
        if len(points := points[_find_distinct(points)]) < FEWEST_UNLABELLED:
            return None
        points = l2_normalise(points - (mean := points.mean(axis=0)))
        members = _cluster(points, min(len(points) // ROWS_A_CLUSTER, MOST_CLUSTERS))
        sums = sum_by(members, points)
        cosines = _score_held_out(points, members, np.arange(len(points)), sums)
        return _Pile(mean, points, l2_normalise(sums), _crowding(cosines))


def _choose_features(features: FeatureCache, rows: Ints, free: Collection[str]) -> FeatureUnion:
    """Return the words and a table's vectors, which are quick, and what else of the items is `free`."""
    is_table = features.model.encoder is features.model.table
    names = {"tfidf", "embeddings", "untrained"} if is_table or {OWN, PUBLISHED} & {*free} else {"tfidf"}
    union = features.select(names & {*features.names}).fit(rows)
    wanted = {*free, WORDS, *[OWN] * is_table}
    return union.select(wanted & {name for each in union.featurizers for name in each.self_training_blocks})


def _has_broad_class(cosines: Floats, members: Ints, crowding: Floats) -> bool:
    """Whether the rows of a class are hardly more alike than any rows, so that it may take any subject.

    So it is with "other", with a tone, and with a class that fills the pile.
    """
    _, members_here, sizes = np.unique(members, return_inverse=True, return_counts=True)
    own = np.bincount(members_here, cosines[np.arange(len(members)), members]) / sizes
    return bool((own < crowding.mean() * (BROAD - BROAD_BY_CHANCE * np.log(len(sizes)) / sizes)).any())


def _fit_odds(scores: Doubles, nearest: Ints, cosines: Floats, crowding: Floats) -> tuple[Doubles, Doubles]:
    """Return the slope and intercept, from the labelled rows' `scores` and their `nearest` centres.

    The pile's rows have those `cosines` to the centres, and that `crowding`.
    """
    sizes, totals = (np.bincount(nearest, each, cosines.shape[1]) for each in (None, scores))
    usual = (totals + PRIOR_ROWS * scores.mean()) / (sizes + PRIOR_ROWS)
    # A class that fills the pile lies at its mean and scores far below the others, so it is not drawn up.
    usual = np.where(sizes >= FEWEST_ROWS, np.minimum(usual, totals / sizes.clip(1)), usual)
    error = 2 / np.sqrt(len(scores))  # two standard errors; each estimate errs by them towards familiar
    spread = scores.std() * (1 + error) + LEAST_SPREAD
    deviations = (cosines.max(axis=1) - crowding - usual[cosines.argmax(axis=1)]) / spread
    # Half of the rows that fit a class score above what is usual, and hardly any others do.
    # That is judged class by class, since the labels' class shares need not be the pile's.
    known = np.clip(2 * np.mean(deviations > 0) / (1 - error), 1 - MOST_KNOWN, MOST_KNOWN)
    gap = np.clip(-deviations.mean() / (1 - known), *GAPS)
    # However few of the pile's rows fit a class, those within a deviation of the labelled ones are familiar.
    at_mean = max(logit(known) + gap**2 / 2, gap)
    mean = min(scores.mean(), usual[cosines.argmax(axis=1)].mean())  # at the labels' shares, or the pile's
    intercept = at_mean - gap / spread * mean
    return np.array(SHARPNESS * gap / spread), SHARPNESS * intercept


def _join(blocks: Mapping[str, Any]) -> Floats:
    """Return rows of length one."""
    joined: Floats = l2_normalise(np.hstack(_list_parts(blocks)))
    return joined


def _measure_cosines(parts: Sequence[Floats], mean: Floats, directions: Floats) -> Floats:
    """Return `l2_normalise(joined - mean) @ directions.T` without making those rows, which takes longer."""
    by_part = np.split(np.vstack([directions, mean]).T, np.cumsum([each.shape[1] for each in parts])[:-1])
    lengths = np.sqrt(sum(np.vecdot(each, each) for each in parts))[:, None]
    products = sum(map(np.matmul, parts, by_part)) / lengths.clip(TINY)
    squares = (lengths > 0) - 2 * products[:, -1:] + mean @ mean
    return np.asarray((products[:, :-1] - directions @ mean) / np.sqrt(squares.clip(TINY)))


def _list_parts(blocks: Mapping[str, Any]) -> list[Floats]:
    """Return the dense blocks, and then all the n-grams folded into one."""
    parts = [blocks[name] for name in sorted(blocks) if not sparse.issparse(blocks[name])]
    folded = [_fold(blocks[name]) for name in sorted(blocks) if sparse.issparse(blocks[name])]
    return [*parts, reduce(iadd, folded)] if folded else parts


def _fold(block: sparse.csr_array) -> Any:
    """N-grams stand in the order of their hashes, so a remainder folds them, with alternating signs."""
    turns = block.indices // HASHED_WIDTH
    columns, signs = block.indices - turns * HASHED_WIDTH, (1 - 2 * (turns & 1)).astype(np.float32)
    cells = NGRAM_SCALE * signs * block.data, columns, block.indptr
    return sparse.csr_array(cells, (block.shape[0], HASHED_WIDTH)).toarray()


def _find_distinct(points: Floats) -> Ints:
    """Return the first copy of each row that is not blank. The mean of three copies would be the row."""
    first = {point.round(4).tobytes(): row for row, point in reversed(list(enumerate(points))) if point.any()}
    return np.sort(np.fromiter(first.values(), np.int64))


def _cluster(points: Floats, count: int) -> Ints:
    """Return each row's cluster, by spherical k-means. The rows of one that is too small go to others."""
    centres = points[:: len(points) // count][:count]
    for _ in range(ITERATIONS):
        cosines = points @ centres.T
        is_kept = np.bincount(cosines.argmax(axis=1), minlength=len(centres)) >= FEWEST_ROWS
        members: Ints = cosines[:, is_kept].argmax(axis=1)
        centres = l2_normalise(sum_by(members, points))
    return members


def _score_held_out(points: Floats, members: Ints, groups: Ints, sums: Floats) -> Floats:
    """Return the cosines to the centres, (rows, centres), with a row's group taken out of its own."""
    cosines: Floats = points @ l2_normalise(sums).T
    fellows = np.unique(groups * len(sums) + members, return_inverse=True)[1]
    others = sums[members] - sum_by(fellows, points)[fellows]
    others *= (np.bincount(fellows)[fellows] < np.bincount(members)[members])[:, None]
    cosines[np.arange(len(points)), members] = np.einsum("rw,rw->r", points, l2_normalise(others))
    return cosines


def _crowding(cosines: Floats) -> Any:
    """Return each row's mean cosine to its nearest clusters."""
    return CROWDING_WEIGHT * np.sort(cosines, axis=1)[:, -NEAREST_CLUSTERS:].mean(axis=1)
