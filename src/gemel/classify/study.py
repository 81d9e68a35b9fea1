"""Labelled rows with their features computed once, from which heads are fitted on any of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import CHARACTERS, COUNTS, HABITS, META, PUBLISHED, WORDS, Blocks, role, take
from gemel.classify.choosing import ABSENT, Problem, choose
from gemel.classify.coarse import coarse_columns
from gemel.classify.features import Features
from gemel.classify.head import Head, centred_gram, head_of, inner_products
from gemel.classify.linear import Column, LinearPredictor, with_coarse
from gemel.classify.members import Member, encoders_of
from gemel.classify.metadata import Metadata
from gemel.classify.mix import ENCODED, Mix
from gemel.classify.predictor import Chances, Predictor
from gemel.classify.self_training import Pool
from gemel.classify.threads import BLAS
from gemel.classify.wording import Wording
from gemel.model import Model
from gemel.read import Sets
from gemel.vectors.encoder import Encoder
from gemel.vectors.logistic import Floats, fit_logistic

System = Literal["gemel", "tfidf", "untrained", "items", "metadata", "counts"]
Rows = NDArray[np.intp]

# Inner products of all pairs are kept for so many rows. With more, the mix is chosen on a sample, and
# the labels say enough without self-training.
MOST_PAIRED_ROWS = 2500
FEWEST_UNLABELLED = 200


@dataclass(frozen=True)
class Choices:
    """What the user has fixed."""

    merge: str = "auto"
    ngrams: bool | Literal["auto"] = "auto"
    seed: int = 0
    threads: int = 1
    meta: tuple[str, ...] = ()

    def allow(self, mix: Mix) -> bool:
        counted = any(mix.weights.get(name, 1) for name in (WORDS, CHARACTERS))
        return (self.ngrams is not True or counted) and (
            mix.merge is None or self.merge in ("auto", mix.merge)
        )


@dataclass(frozen=True, eq=False)
class View:
    """The labelled rows and the pool as one system sees them."""

    features: Features
    blocks: Blocks
    pool: Pool | None


class Study:
    """Made by `Classifier.study`. A system is the classifier itself or one of its rivals."""

    most_folds: int | None = None  # that are worth their time, where a fit is slow

    def __init__(
        self,
        model: Model,
        rows: Sets,
        labels: Mapping[str, NDArray[Any]],
        groups: NDArray[Any] | None,
        unlabelled: Sequence[Any],
        choices: Choices,
    ) -> None:
        """`labels` has each label column by its name. The `unlabelled` rows are sets if `rows` are."""
        self.model, self.names, self.are_sets = model, tuple(labels), rows.offsets is not None
        self.classes = [np.unique(column) for column in labels.values()]
        self.labels = np.column_stack([*map(np.searchsorted, self.classes, labels.values())])
        keys = list(map(self._key, rows.rows()))
        numbers = {key: number for number, key in enumerate(keys)}
        self._groups = np.array([numbers[key] for key in keys]) if groups is None else groups
        every = [*rows.rows(), *(row for row in unlabelled if self._key(row) not in numbers)]
        self._rows, self._choices = Sets.of(every) if self.are_sets else Sets(every), choices
        self._merge = ("mean" if choices.merge == "auto" else choices.merge) if self.are_sets else None
        cleans = model.recipe is None or model.recipe.preparation.boilerplate
        is_text = model.encoder.kind == "text"
        self._bare = Features((), Wording.learn(self._rows, boilerplate=cleans) if is_text else None)
        self._clean = self._bare.cleaned(self._rows)
        self._views: dict[System, View] = {}
        self._latest: tuple[Rows, dict[str, Floats]] = np.empty(0, np.intp), {}

    @property
    def rivals(self) -> tuple[System, ...]:
        """Beside metadata, `items` is the classifier without it, and `metadata` without the items."""
        if self.model.kind == "text":
            return "untrained", "tfidf"
        halves: tuple[System, ...] = ("items", "metadata") if self._choices.meta else ()
        counts: tuple[System, ...] = ("counts",) if self.are_sets else ()
        return *halves, *counts, "untrained"

    def fit(self, system: System = "gemel", rows: Sequence[int] | Rows | None = None) -> Predictor:
        return self._linear(system, rows)

    def _linear(self, system: System, rows: Sequence[int] | Rows | None) -> LinearPredictor:
        """Choose a mix and fit a head for each label column, on these `rows` alone."""
        chosen = np.arange(len(self.labels)) if rows is None else np.asarray(rows)
        with BLAS.at_most(self._choices.threads):
            view = self._with_tables(system, chosen)
            columns = self._fit(view, chosen)
        used = {name for column in columns for name in column.head.weights}
        return LinearPredictor(view.features.only(used), columns)

    def held_out(
        self, system: System, train_rows: Sequence[int] | Rows, test_rows: Sequence[int] | Rows
    ) -> tuple[Predictor, Sequence[Chances]]:
        """A predictor that has seen only the labels of `train_rows`, and its answers for `test_rows`."""
        predictor = self._linear(system, train_rows)
        tested = self._rows.take(map(int, test_rows))
        tables = {name: table.transform(tested) for name, table in predictor.features.tables.items()}
        return predictor, predictor.of_blocks(
            {**take(self.view(system).blocks, np.asarray(test_rows)), **tables}
        )

    def view(self, system: System) -> View:
        """Without metadata, which differs from fold to fold."""
        system = "gemel" if system == "items" else system
        if system not in self._views:
            features, blocks = self._features(system)
            count = len(self.labels)
            pooled = (
                system != "tfidf"
                and count <= MOST_PAIRED_ROWS
                and len(self._rows) - count >= FEWEST_UNLABELLED
            )
            pool = None
            if pooled:
                weights = Mix.default(blocks, self_training=True, merge=self._merge).weights
                pool = Pool.of({name: block[count:] for name, block in blocks.items() if weights[name]})
            self._views[system] = View(features, take(blocks, np.arange(count)), pool)
        return self._views[system]

    def _with_tables(self, system: System, rows: Rows) -> View:
        """Gaps are filled, and numbers scaled, by the `rows` that are trained on."""
        view, meta = self.view(system), self._choices.meta
        if system != "counts" and (system == "items" or not meta):
            return view
        name = COUNTS if system == "counts" else META
        table = Metadata.learn(self._rows.take(map(int, rows)), meta if name == META else None)
        blocks = {**view.blocks, name: table.transform(self._rows.take(range(len(self.labels))))}
        return View(replace(view.features, tables={name: table}), blocks, None)

    def _key(self, row: Any) -> object:
        """Equal for copies of a text, and for sets of the same texts."""
        if self.are_sets:
            return frozenset(item if isinstance(item, str) else item.identity for item in row)
        return row if isinstance(row, str) else row.identity

    @cached_property
    def _worded(self) -> tuple[Wording | None, Blocks]:
        wording = self._bare.wording
        return wording.with_blocks(self._rows, self._clean) if wording else (None, {})

    def _features(self, system: System) -> tuple[Features, Blocks]:
        if system in ("metadata", "counts"):
            return self._bare, {}
        worded = self._choices.ngrams or system == "tfidf"
        wording, blocks = self._worded if worded else (self._bare.wording, {})
        if system == "tfidf":
            return Features((), wording), {name: block for name, block in blocks.items() if name != HABITS}
        encoders = encoders_of(self.model.encoder)
        if system == "untrained":
            encoders = _untrained(encoders, self.model.history.seed, alone=not blocks)
        learned = [
            Member.learn(name, each, self._clean, self._choices.merge) for name, each in encoders.items()
        ]
        encoded = {name: block for _, each in learned for name, block in each.items()}
        return Features(tuple(member for member, _ in learned), wording), {**encoded, **blocks}

    def _products(self, blocks: Blocks, rows: Rows) -> dict[str, Floats]:
        """Those of n-grams are slow and the same for every system, so they are kept for the latest `rows`."""
        latest, kept = self._latest
        kept = kept if np.array_equal(rows, latest) else {}
        products = {name: kept[name] if name in kept else inner_products(blocks[name]) for name in blocks}
        self._latest = rows, {name: each for name, each in products.items() if role(name) not in ENCODED}
        return products

    def _fit(self, view: View, rows: Rows) -> tuple[Column, ...]:
        rng = np.random.default_rng(self._choices.seed)
        sample = rows if len(rows) <= MOST_PAIRED_ROWS else rng.permutation(rows)[:MOST_PAIRED_ROWS]
        blocks, pooled = take(view.blocks, sample), view.pool is not None
        shared = Problem(
            self._products(blocks, sample),
            self.labels[sample, 0],  # each column puts in its own
            view.pool,
            view.pool.project(blocks) if view.pool else np.empty((len(sample), 0), np.float32),
            merge := self._merge if view.features.members or view.features.wording else None,
        )
        if len(sample) < len(rows):
            del blocks  # before the next copy is made
            blocks = take(view.blocks, rows)
        columns, coarse = {}, coarse_columns(self.labels[rows], [*map(len, self.classes)])
        for at, (labels, classes) in enumerate(zip(self.labels.T, self.classes, strict=True)):
            if at in coarse:
                continue
            problem = replace(shared, labels=np.unique(labels[sample], return_inverse=True)[1])
            a_class = len(rows) / len(present := np.unique(labels[rows]))
            usual = Mix.default(blocks, self_training=pooled, labels_a_class=a_class, merge=merge)
            mix, temperature = choose(problem, usual, self._groups[sample], self._choices.allow, rng)
            if len(sample) < len(rows):
                head = _fit_many(blocks, labels[rows], mix)
            else:
                head = head_of(blocks, mix, problem.fit(mix))
            if view.pool and mix.self_training:
                head = head.plus(view.pool.head(problem.discriminant), mix.self_training)
            shares = np.bincount(labels[rows], minlength=len(classes)) / len(rows)
            columns[at] = Column(_for_all_classes(head.over(temperature), present, len(classes)), mix, shares)
        return with_coarse(columns, coarse)


def _untrained(encoders: Mapping[str, Encoder], seed: int, *, alone: bool) -> dict[str, Encoder]:
    """A published encoder is slow, so it is left out, unless nothing else would be left."""
    own = {name: encoder for name, encoder in encoders.items() if role(name) != PUBLISHED}
    return {name: encoder.untrained(seed) for name, encoder in (own or (encoders if alone else {})).items()}


def _for_all_classes(head: Head, present: Rows, classes: int) -> Head:
    if len(present) == classes:
        return head
    spread = np.eye(classes, dtype=np.float32)[present]
    bias = head.bias @ spread + ABSENT * (1 - spread.sum(axis=0))
    return Head({name: weights @ spread for name, weights in head.weights.items()}, bias)


def _fit_many(blocks: Blocks, labels: Rows, mix: Mix) -> Head:
    """Fit without forming the inner products, in memory that grows with the rows and no faster."""

    def product(coefficients: Floats) -> Floats:
        used = [(weight, blocks[name]) for name, weight in mix.weights.items() if weight]
        return np.asarray(sum(block @ (block.T @ (weight * coefficients)) for weight, block in used))

    labels = np.unique(labels, return_inverse=True)[1]
    offsets = np.zeros((len(labels), labels.max() + 1), np.float32)
    return head_of(blocks, mix, fit_logistic(centred_gram(product), labels, offsets, mix.regularisation))
