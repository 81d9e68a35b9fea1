"""The default head: multinomial logistic regression on weighted blocks of features, for each label column."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.decision import (
    Decision,
    Doubles,
    Hierarchies,
    LabelHierarchy,
    find_hierarchies,
    select_logits,
    select_tag,
)
from gemel.classify.descriptions import Description, weigh_descriptions
from gemel.classify.explanation import Explanation
from gemel.classify.features.cache import MOST_GRAM_ROWS, FeatureCache, stack_rows
from gemel.classify.features.embeddings import name_merge
from gemel.classify.features.featurizer import Blocks, split_batches
from gemel.classify.features.union import FeatureUnion, clean_texts
from gemel.classify.heads.gradients import (
    EXPLAINED_CHARACTERS,
    EXPLAINED_ITEMS,
    chain_gradient,
    differentiate_odds,
    trace_gradients,
)
from gemel.classify.heads.head import Head, HeadConfig, limit_blas
from gemel.classify.hyperparameters import (
    Hyperparameters,
    mix_grams,
    weigh_blocks,
)
from gemel.classify.model_selection import ABSENT, KernelProblem
from gemel.classify.naive_bayes import fit_naive_bayes, weigh_naive_bayes
from gemel.classify.novelty import Novelty
from gemel.classify.shares import adjust_for_rarity, refine_shares, shift_priors
from gemel.classify.tags import RIDGE, calibrate_tags, solve_ridge
from gemel.data import Dataset
from gemel.media import Regions
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import INTERCEPT, centre_gram, gram_matrix, multiply
from gemel.vectors.splits import sample_rows

# With more classes, or over `MOST_GRAM_ROWS` rows, a sample weighs the blocks, and nothing is self-trained.
MOST_CLASSES = 400
SAMPLED_ROWS, SAMPLED_CLASSES = 1500, 120


@dataclass(frozen=True, eq=False)
class LinearModel:
    """The logistic regression of one label column."""

    weights: Mapping[str, Floats]  # by block, (columns, classes)
    bias: Floats  # (classes,)
    priors: Doubles  # the class shares predicted for: the answer for a row of which nothing is known
    hyperparameters: Hyperparameters

    def logits(self, blocks: Blocks) -> Doubles:
        logits = (self.bias + _multiply(blocks, self.weights)).astype(np.float64)
        is_blank = sum(_count_nonzero(blocks[name]) for name in self.weights) == 0
        logits[is_blank] = np.log(self.priors, out=np.full(len(self.priors), ABSENT), where=self.priors > 0)
        return logits

    def to_bundle(self) -> Bundle:
        """With few labels nearly all rows of the weights are zero, so only the others are saved."""
        parts = {}
        for name, weights in self.weights.items():
            used = np.asarray(weights.any(axis=1))
            parts[name] = Bundle("weights", arrays={"used": used, "weights": weights[used]})
        return Bundle("head", arrays={"bias": self.bias}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, saved: Mapping[str, Any]) -> LinearModel:
        bias, weights = bundle.arrays["bias"], {}
        for name, part in bundle.parts.items():
            weights[name] = np.zeros((len(part.arrays["used"]), len(bias)), np.float32)
            weights[name][part.arrays["used"]] = part.arrays["weights"]
        return LinearModel(weights, bias, np.array(saved["shares"]), Hyperparameters(**saved["mix"]))


@dataclass(frozen=True, eq=False)
class LinearHead(Head):
    features: FeatureUnion
    models: Mapping[int, LinearModel]  # by label column, but for the coarse ones
    hierarchies: Hierarchies
    thresholds: Doubles | None = None
    novelty: Novelty | None = None

    @classmethod
    def fit(cls, features: FeatureCache, labels: Ints, rows: Ints, config: HeadConfig) -> Self:
        with limit_blas(config.threads):
            features = features.supervise(labels, rows, config.seed)
        if labels.dtype == bool:
            with limit_blas(config.threads):
                union = features.fit(rows)
                model, thresholds = _fit_tags(features, union, labels, rows, config)
            return cls(union.select(model.weights), {0: model}, {}, thresholds=thresholds)
        hierarchies = find_hierarchies(labels, rows)
        columns = {number: column for number, column in enumerate(labels.T) if number not in hierarchies}
        shares = refine_shares(config.shares, labels[rows], hierarchies)
        with limit_blas(config.threads):
            union = features.fit(rows)
            models = _fit_columns(features, union, columns, rows, replace(config, shares=shares))
        return cls(
            union.select({name for each in models.values() for name in each.weights}), models, hierarchies
        )

    def forward(self, raw: Dataset, clean: Dataset) -> tuple[dict[int, Doubles], Blocks]:
        blocks = self.features.transform(raw, clean)
        return self._logits(blocks), blocks

    def predict_cached(self, features: FeatureCache, rows: Ints) -> list[Decision]:
        blocks = features.transform(self.features, rows)
        return self._predict_batch(
            features.data.take(rows), features.clean(rows), self._logits(blocks), blocks
        )

    @property
    def priors(self) -> dict[int, Doubles]:
        return {column: model.priors for column, model in self.models.items()}

    def explain(self, data: Dataset, column: int, k: int) -> list[Explanation]:
        batches = split_batches(data, EXPLAINED_CHARACTERS, EXPLAINED_ITEMS)
        return [each for raw in batches for each in self._explain_batch(raw, column, k)]

    def _explain_batch(self, raw: Dataset, column: int, k: int) -> Iterator[Explanation]:
        model, clean = self._model_of(column), clean_texts(raw, self.features.boilerplate)
        parts = [each.attribution(raw, clean) for each in self.features.select(model.weights).featurizers]
        blocks = {name: block for part in parts for name, block in part.blocks.items()}
        logits, decisions = model.logits(blocks), self.predict(raw)
        if self.thresholds is None:
            decision = decisions[column]
            slopes = differentiate_odds(logits, select_logits(decision, self.hierarchies.get(column)))
        else:
            decision, slopes = select_tag(decisions[0], column), np.zeros_like(logits)
            slopes[:, column] = 1
        gradients = {name: chain_gradient(blocks[name], each, slopes) for name, each in model.weights.items()}
        return trace_gradients(raw, decision, parts, gradients, k)

    def locate(self, row: Dataset, item: int, column: int, slopes: Floats) -> list[Regions]:
        weights = {name: each @ slopes for name, each in self.models[column].weights.items()}
        featurizers = self.features.select(weights).featurizers
        return [regions for each in featurizers for regions in each.locate(row, item, weights)]

    @property
    def hyperparameters(self) -> list[Hyperparameters]:
        columns = range(len(self.models) + len(self.hierarchies))
        return [self._model_of(column).hyperparameters for column in columns]

    def to_bundle(self) -> Bundle:
        saved: dict[int, object] = {
            column: {"coarse": asdict(each)} for column, each in self.hierarchies.items()
        }
        parts = {"features": self.features.to_bundle()}
        for column, model in self.models.items():
            saved[column] = {"mix": asdict(model.hyperparameters), "shares": model.priors.tolist()}
            parts[f"head{column}"] = model.to_bundle()
        documents = {"columns": json.dumps([saved[each] for each in sorted(saved)])}
        return Bundle(
            "linear", documents, {} if self.thresholds is None else {"thresholds": self.thresholds}, parts
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle, model: Model) -> Self:
        models, hierarchies = {}, {}
        for column, saved in enumerate(json.loads(bundle.documents["columns"])):
            if "coarse" in saved:
                hierarchies[column] = LabelHierarchy(**saved["coarse"])
            else:
                models[column] = LinearModel.from_bundle(bundle.parts[f"head{column}"], saved)
        return cls(
            FeatureUnion.from_bundle(bundle.parts["features"], model.encoder),
            models,
            hierarchies,
            thresholds=bundle.arrays.get("thresholds"),
        )

    def _model_of(self, column: int) -> LinearModel:
        if self.thresholds is not None:
            return self.models[0]
        return self.models[self.hierarchies[column].fine if column in self.hierarchies else column]

    def _logits(self, blocks: Blocks) -> dict[int, Doubles]:
        return {column: model.logits(blocks) for column, model in self.models.items()}


class _Rows(NamedTuple):
    """What one label column is fitted on."""

    blocks: Blocks
    labels: Ints
    sample_weight: Floats


def _fit_columns(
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
        problem = KernelProblem(
            centre_gram(gram),
            labels,
            own.sample_weight,
            features.groups[rows],
            adjustment[present],
            self_training,
            self_training.project(own.blocks) if self_training else np.empty(0, np.float32),
        )
        solve = problem.solve_large if is_large else problem.solve
        coefficients, discriminant, temperature = solve(best, rng)
        weights, bias = _to_primal(own.blocks, best, coefficients.T / temperature)
        if discriminant:
            numbered = own._replace(labels=labels)
            bias += _add_self_training(features, discriminant, temperature, numbered, best, weights)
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
        weights, more = fit_naive_bayes(blocks, pile, share / temperature * logits, own.blocks, own.labels)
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


def _fit_tags(
    features: FeatureCache, union: FeatureUnion, labels: Any, rows: Ints, config: HeadConfig
) -> tuple[LinearModel, Doubles]:
    """As `_fit_columns`, for one column of tags. Return also their thresholds."""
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
    bias = intercepts - np.average(_multiply(blocks, primal), 0, weights[rows])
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


def _multiply(blocks: Blocks, weights: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(blocks[name] @ each for name, each in weights.items()))


def _count_nonzero(block: Any) -> Any:
    return np.count_nonzero(block, axis=1) if isinstance(block, np.ndarray) else np.diff(block.indptr)
