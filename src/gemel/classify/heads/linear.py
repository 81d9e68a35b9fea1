"""The default head: multinomial logistic regression on weighted blocks of features, for each label column."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from gemel.classify.decision import (
    Decision,
    Doubles,
    Hierarchies,
    LabelHierarchy,
    find_hierarchies,
    select_logits,
    select_tag,
)
from gemel.classify.explanation import Explanation
from gemel.classify.features.cache import FeatureCache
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
from gemel.classify.heads.linear_fitting import fit_columns, fit_tags
from gemel.classify.heads.linear_model import LinearModel
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.novelty import Novelty
from gemel.classify.shares import refine_shares
from gemel.data import Dataset
from gemel.media import Regions
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats, Ints

# A set of so many texts is half noise. Measured on eight tasks, with sets of 1 to 80.
HALF_NOISE = 1.5


@dataclass(frozen=True, eq=False)
class LinearHead(Head):
    features: FeatureUnion
    models: Mapping[int, LinearModel]  # by label column, but for the coarse ones
    hierarchies: Hierarchies
    thresholds: Doubles | None = None
    novelty: Novelty | None = None
    reliability: float = 0  # the mean of the labelled sets of texts, for which the logits are calibrated

    @classmethod
    def fit(cls, features: FeatureCache, labels: Ints, rows: Ints, config: HeadConfig) -> Self:
        with limit_blas(config.threads):
            features = features.supervise(labels, rows, config.seed)
        if labels.dtype == bool:
            with limit_blas(config.threads):
                union = features.fit(rows)
                model, thresholds = fit_tags(features, union, labels, rows, config)
            return cls(union.select(model.weights), {0: model}, {}, thresholds=thresholds)
        hierarchies = find_hierarchies(labels, rows)
        columns = {number: column for number, column in enumerate(labels.T) if number not in hierarchies}
        shares = refine_shares(config.shares, labels[rows], hierarchies)
        with limit_blas(config.threads):
            union = features.fit(rows)
            models = fit_columns(features, union, columns, rows, replace(config, shares=shares))
        used = union.select({name for each in models.values() for name in each.weights})
        head, data = cls(used, models, hierarchies), features.data
        if data.is_sets and data.kind == "text" and not features.config.meta:  # metadata is sure at any size
            return replace(head, reliability=float(_reliability(data)[rows].mean()))
        return head

    def forward(self, raw: Dataset, clean: Dataset) -> tuple[dict[int, Doubles], Blocks]:
        blocks = self.features.transform(raw, clean)
        return self._logits(raw, blocks), blocks

    def predict_cached(self, features: FeatureCache, rows: Ints) -> list[Decision]:
        raw, blocks = features.data.take(rows), features.transform(self.features, rows)
        return self._predict_batch(raw, features.clean(rows), self._logits(raw, blocks), blocks)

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
        trust, decisions = self._trust(raw), self.predict(raw)
        logits = model.logits(blocks, trust)
        if self.thresholds is None:
            decision = decisions[column]
            slopes = differentiate_odds(logits, select_logits(decision, self.hierarchies.get(column)))
        else:
            decision, slopes = select_tag(decisions[0], column), np.zeros_like(logits)
            slopes[:, column] = 1
        slopes *= trust[:, None]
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
        documents |= {"reliability": json.dumps(self.reliability)} if self.reliability else {}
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
            reliability=json.loads(bundle.documents.get("reliability", "0")),
        )

    def _model_of(self, column: int) -> LinearModel:
        if self.thresholds is not None:
            return self.models[0]
        return self.models[self.hierarchies[column].fine if column in self.hierarchies else column]

    def _logits(self, raw: Dataset, blocks: Blocks) -> dict[int, Doubles]:
        trust = self._trust(raw)
        return {column: model.logits(blocks, trust) for column, model in self.models.items()}

    def _trust(self, raw: Dataset) -> Doubles:
        """Return 1 for each row, or less for a set that is smaller than the labelled ones, and so noisier."""
        return np.minimum(_reliability(raw) / self.reliability, 1) if self.reliability else np.ones(len(raw))


def _reliability(sets: Dataset) -> Doubles:
    """Return the share of each set's variance that is not its texts' noise, by Spearman and Brown."""
    sizes = np.diff(sets.offsets)
    return np.asarray(sizes / (sizes + HALF_NOISE))
