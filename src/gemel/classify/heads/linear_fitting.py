"""Fitting a linear head: weighing the blocks, adding descriptions and self-training, and solving."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.decision import Doubles
from gemel.classify.descriptions import Description, weigh_descriptions
from gemel.classify.features.cache import MOST_GRAM_ROWS, FeatureCache, stack_rows
from gemel.classify.features.embeddings import name_merge
from gemel.classify.features.featurizer import Blocks
from gemel.classify.features.union import FeatureUnion
from gemel.classify.heads.head import HeadConfig
from gemel.classify.heads.linear_model import LinearModel, multiply_blocks
from gemel.classify.heads.zero_shot import calibrate_without_labels
from gemel.classify.hyperparameters import Hyperparameters, mix_grams, weigh_blocks
from gemel.classify.model_selection import ABSENT, KernelProblem
from gemel.classify.naive_bayes import fit_naive_bayes, weigh_naive_bayes
from gemel.classify.shares import adjust_for_rarity, shift_priors
from gemel.classify.tags import RIDGE, calibrate_tags, solve_ridge
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import INTERCEPT, centre_gram, gram_matrix, multiply
from gemel.vectors.splits import sample_rows

# With more classes, or over `MOST_GRAM_ROWS` rows, a sample weighs the blocks, and nothing is self-trained.
MOST_CLASSES = 400
SAMPLED_ROWS, SAMPLED_CLASSES = 1500, 120


class _Rows(NamedTuple):
    """What one label column is fitted on."""

    blocks: Blocks
    labels: Ints
    sample_weight: Floats


def fit_columns(
    features: FeatureCache, union: FeatureUnion, columns: Mapping[int, Ints], rows: Ints, config: HeadConfig
) -> dict[int, LinearModel]:
    """Choose each column's hyperparameters, on a sample if the rows are many, and fit it on all `rows`."""
    rng, sample_weight = np.random.default_rng(config.seed), features.data.sample_weight
    finest = max(columns.values(), key=np.max)[rows]
    is_large = len(rows) > MOST_GRAM_ROWS or len(np.unique(finest)) > MOST_CLASSES
    sample = rows[sample_rows(finest, SAMPLED_ROWS, SAMPLED_CLASSES, rng)] if is_large else rows
    blocks = features.transform(union, sample)
    grams = features.gram_matrices(blocks, sample)
    if is_large:
        del blocks  # before the next copy is made
        blocks = features.transform(union, rows)
    models = {}
    for number, column in columns.items():
        descriptions = config.descriptions.get(number, ())
        classes = max(column.max() + 1, len(descriptions))
        best = _choose_hyperparameters(features, union, grams, sample, column[sample], rng)
        own, added = _Rows(blocks, column[rows], sample_weight[rows]), np.empty((len(rows), 0), np.float32)
        if descriptions:
            own, added = _add_descriptions(own, descriptions, features, best)
        adjustment = adjust_for_rarity(own.labels, classes) * (number not in config.shares)
        present, labels = np.unique(own.labels, return_inverse=True)
        self_training = None if is_large or not 1 < len(present) <= MOST_CLASSES else features.self_training()
        if self_training:
            best = replace(best, self_training=self_training.spread(best.weights))
        if is_large:
            gram = _large_gram(own.blocks, best, len(present))
        else:
            known = np.vstack([mix_grams(grams, best.weights), added[: len(rows)].T])
            gram = partial(multiply, matrix=np.hstack([known, added]))
        points = self_training.project(own.blocks) if self_training else np.empty(0, np.float32)
        if self_training and not len(rows):  # descriptions are unlike texts, and only their differences count
            points -= points.mean(axis=0)
        problem = KernelProblem(
            centre_gram(gram),
            labels,
            own.sample_weight,
            features.groups[rows],
            adjustment[present],
            self_training,
            points,
        )
        solve = problem.solve_large if is_large else problem.solve
        coefficients, discriminant, temperature = solve(best, rng)
        weights, bias = _to_primal(own.blocks, best, coefficients.T / temperature)
        if discriminant:
            numbered = own._replace(labels=labels)
            bias += _add_self_training(features, discriminant, temperature, numbered, best, weights)
        if not len(rows):
            weights, bias = calibrate_without_labels(features, union, own.blocks, best, (weights, bias))
            best = replace(best, chosen_by="descriptions")
        counts = np.bincount(own.labels, own.sample_weight, classes)
        priors, bias = counts / counts.sum(), bias + adjustment[present] / temperature
        if number in config.shares:
            priors, shift = shift_priors(priors, config.shares[number])
            bias += shift[present]
        weights = {name: _widen(each, priors > 0, 0) for name, each in weights.items()}
        models[number] = LinearModel(weights, _widen(bias, priors > 0, ABSENT), priors, best)
    return models


def _add_self_training(
    features: FeatureCache,
    discriminant: tuple[Floats, Floats],
    temperature: float,
    own: _Rows,
    best: Hyperparameters,
    to: Mapping[str, Floats],
) -> Floats:
    """Add the discriminant, mixed with naive Bayes on its guesses, to the blocks' weights. Return a bias."""
    self_training, pile, (slopes, bias) = features.self_training(), features.unlabelled_rows, discriminant
    assert self_training
    logits = slopes @ self_training.points + bias[:, None]
    blocks = {name: each for name, each in features.ngram_blocks().items() if name in to}
    share = weigh_naive_bayes(blocks, logits, best) if blocks else 0
    rest = (1 - share) / temperature
    added = rest * bias + self_training.add_weights(rest * slopes, to)
    if share:
        guesses = np.float32(share / temperature) * logits
        weights, more = fit_naive_bayes(blocks, pile, guesses, own.blocks, own.labels)
        for name, each in weights.items():
            to[name][:] += each
        added += more
    return added


def _add_descriptions(
    own: _Rows, descriptions: Sequence[Description], features: FeatureCache, best: Hyperparameters
) -> tuple[_Rows, Floats]:
    """Return the rows with the descriptions that earn a weight, and the Gram matrix's columns for those."""
    described, classes = features.transform_texts([each.text for each in descriptions]), len(descriptions)
    described = {
        name: described[name] if name in described else np.zeros((classes, each.shape[1]), np.float32)
        for name, each in own.blocks.items()
    }

    def compare(blocks: Blocks) -> Floats:
        products = {name: blocks[name] @ described[name].T for name, each in best.weights.items() if each}
        dense = {name: each.toarray() if sparse.issparse(each) else each for name, each in products.items()}
        return mix_grams(dense, best.weights)

    similarities = compare(own.blocks)
    weights = weigh_descriptions(descriptions, similarities, own.labels)
    if not len(kept := np.flatnonzero(weights)):
        return own, similarities[:, kept]
    blocks = {name: stack_rows(each, described[name][kept]) for name, each in own.blocks.items()}
    grown = _Rows(blocks, np.r_[own.labels, kept], np.r_[own.sample_weight, weights[kept]])
    return grown, np.vstack([similarities, compare(described)[kept]])[:, kept]


def fit_tags(
    features: FeatureCache, union: FeatureUnion, labels: Any, rows: Ints, config: HeadConfig
) -> tuple[LinearModel, Doubles]:
    """As `fit_columns`, for one column of tags. Return also their thresholds."""
    rng, weights = np.random.default_rng(config.seed), features.data.sample_weight
    is_sampled = len(rows) > MOST_GRAM_ROWS
    sample = rng.permutation(rows)[:MOST_GRAM_ROWS] if is_sampled else rows
    grams = features.gram_matrices(features.transform(union, sample), sample)
    best = _choose_hyperparameters(features, union, grams, sample, labels[sample], rng)
    best, gram = replace(best, regularisation=RIDGE * best.regularisation), mix_grams(grams, best.weights)
    slopes, intercepts, thresholds = calibrate_tags(
        gram, labels[sample], weights[sample], best, features.groups[sample], rng
    )
    blocks = features.transform(union, rows)
    ridge = solve_ridge(
        _gram_function(blocks, best) if is_sampled else gram, labels[rows], weights[rows], best
    )
    primal = _to_primal(blocks, best, (ridge * slopes).astype(np.float32))[0]
    bias = intercepts - np.average(multiply_blocks(blocks, primal), 0, weights[rows])
    return LinearModel(
        primal, bias.astype(np.float32), np.average(labels[rows], 0, weights[rows]), best
    ), thresholds


def _choose_hyperparameters(
    features: FeatureCache,
    union: FeatureUnion,
    grams: Mapping[str, Floats],
    rows: Ints,
    labels: Any,
    rng: np.random.Generator,
) -> Hyperparameters:
    """Weigh the blocks by their evidence. `grams` and `labels`, class numbers or tags, are of the `rows`."""
    sample_weight, priors = features.data.sample_weight[rows], union.priors(features.config)
    weights, penalty = weigh_blocks(grams, priors, labels, sample_weight, features.groups[rows], rng)
    if revised := union.revise_priors(priors, weights):
        weights, penalty = weigh_blocks(grams, revised, labels, sample_weight, features.groups[rows], rng)
    merge = name_merge(weights) if features.config.merge == "auto" else features.config.merge
    return Hyperparameters(weights, penalty, 0.0, merge=merge if features.data.is_sets else None)


def _gram_function(blocks: Blocks, hyperparameters: Hyperparameters) -> Callable[[Floats], Floats]:
    """Return what multiplies (rows, classes) by the Gram matrix, without forming it."""
    used = [(weight, blocks[name]) for name, weight in hyperparameters.weights.items() if weight]
    return lambda values: np.asarray(sum(block @ (block.T @ (weight * values)) for weight, block in used))


def _large_gram(blocks: Blocks, best: Hyperparameters, classes: int) -> Callable[[Floats], Floats]:
    """Return what multiplies (classes, rows) by the Gram matrix. It is formed if the weights are larger."""
    rows = next(iter(blocks.values())).shape[0]
    if rows**2 < classes * sum(each.shape[1] for each in blocks.values()):
        parts = (each * gram_matrix(blocks[name]) for name, each in best.weights.items() if each)
        return partial(multiply, matrix=np.asarray(sum(parts)))
    product = _gram_function(blocks, best)
    return lambda coefficients: np.ascontiguousarray(product(np.ascontiguousarray(coefficients.T)).T)


def _to_primal(
    blocks: Blocks, hyperparameters: Hyperparameters, coefficients: Floats
) -> tuple[dict[str, Floats], Floats]:
    """Return the weights and the bias that these (rows, classes) `coefficients` of the centred rows make."""
    centred, intercept = coefficients - coefficients.mean(axis=0), INTERCEPT * coefficients.sum(axis=0)
    weights = {
        name: blocks[name].T @ (each * centred) for name, each in hyperparameters.weights.items() if each
    }
    return weights, intercept - sum(_mean_row(blocks[name]) @ each for name, each in weights.items())


def _mean_row(block: Any) -> Floats:
    return np.asarray(np.full(block.shape[0], 1 / block.shape[0], np.float32) @ block)


def _widen(values: Floats, is_present: NDArray[np.bool_], filler: float) -> Floats:
    """Return (..., all classes) from (..., the classes that the training rows have)."""
    if is_present.all():
        return values
    wide = np.full((*values.shape[:-1], len(is_present)), filler, np.float32)
    wide[..., is_present] = values
    return wide
