"""Labelled texts with their features computed once, from which heads are fitted on any of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gemel.classify.choosing import ABSENT, Problem, choose
from gemel.classify.features import CHARACTERS, VECTORS, WORDS, Blocks, Features, take
from gemel.classify.head import Head, centred_gram, head_of, inner_products
from gemel.classify.mix import Mix
from gemel.classify.predictor import Predictor
from gemel.classify.self_training import Pool
from gemel.classify.threads import BLAS
from gemel.model import Model
from gemel.vectors.logistic import Floats, fit_logistic

System = Literal["gemel", "tfidf", "untrained"]
Rows = NDArray[np.intp]

# Inner products of all pairs are kept for so many rows. With more, the mix is chosen on a sample, and
# the labels say enough without self-training.
MOST_PAIRED_ROWS = 2500
FEWEST_UNLABELLED = 200


@dataclass(frozen=True, eq=False)
class _View:
    """The labelled rows and the pool as one system sees them."""

    features: Features
    blocks: Blocks
    pool: Pool | None


class Study:
    """Made by `Classifier.study`. A system is the classifier itself or one of its two baselines."""

    def __init__(
        self,
        model: Model,
        texts: Sequence[str],
        labels: NDArray[Any],
        groups: NDArray[Any] | None,
        unlabelled: Sequence[str],
        *,
        ngrams: bool | Literal["auto"],
        seed: int,
        threads: int,
    ) -> None:
        self.model = model
        self.classes, self.labels = np.unique(labels, return_inverse=True)
        numbers = {text: number for number, text in enumerate(texts)}
        self._groups = np.array([numbers[text] for text in texts]) if groups is None else groups
        self._texts = [*texts, *(text for text in unlabelled if text not in numbers)]
        self._ngrams, self._seed, self._threads = ngrams, seed, threads
        cleans = model.recipe is None or model.recipe.preparation.boilerplate
        self._bare = Features.learn(self._texts, boilerplate=cleans)
        self._clean = self._bare.stripped(self._texts)
        self._views: dict[System, _View] = {}

    def fit(self, system: System = "gemel", rows: Sequence[int] | Rows | None = None) -> Predictor:
        """Choose a mix and fit a head, on these `rows` alone."""
        chosen = np.arange(len(self.labels)) if rows is None else np.asarray(rows)
        with BLAS.at_most(self._threads):
            view = self._view(system)
            head, mix = self._fit(view, chosen)
        shares = np.bincount(self.labels[chosen], minlength=len(self.classes)) / len(chosen)
        return Predictor(view.features.only(head.weights), self._for_all_classes(head, chosen), mix, shares)

    def held_out(
        self, system: System, train_rows: Sequence[int] | Rows, test_rows: Sequence[int] | Rows
    ) -> NDArray[np.float64]:
        """The probabilities for `test_rows` of a head that has seen only the labels of `train_rows`."""
        return self.fit(system, train_rows).of_blocks(take(self._view(system).blocks, np.asarray(test_rows)))

    @cached_property
    def _with_ngrams(self) -> tuple[Features, Blocks]:
        return self._bare.with_ngrams(self._texts, self._clean)

    def _view(self, system: System) -> _View:
        if system not in self._views:
            features, blocks = self._with_ngrams if self._ngrams or system == "tfidf" else (self._bare, {})
            count = len(self.labels)
            if system != "tfidf":
                encoder = (self.model.untrained() if system == "untrained" else self.model).encoder
                features, vectors = features.with_encoder(encoder, self._clean)
                blocks = {VECTORS: vectors, **blocks}
            pooled = (
                system != "tfidf"
                and count <= MOST_PAIRED_ROWS
                and len(self._texts) - count >= FEWEST_UNLABELLED
            )
            pool = Pool.of(take(blocks, slice(count, None))) if pooled else None
            self._views[system] = _View(features, take(blocks, slice(count)), pool)
        return self._views[system]

    def _fit(self, view: _View, rows: Rows) -> tuple[Head, Mix]:
        rng = np.random.default_rng(self._seed)
        sample = rows if len(rows) <= MOST_PAIRED_ROWS else rng.permutation(rows)[:MOST_PAIRED_ROWS]
        blocks = take(view.blocks, sample)
        problem = Problem(
            {name: inner_products(block) for name, block in blocks.items()},
            np.unique(self.labels[sample], return_inverse=True)[1],
            view.pool,
            view.pool.project(blocks) if view.pool else np.empty((len(sample), 0), np.float32),
        )
        a_class = len(rows) / len(np.unique(self.labels[rows]))
        usual = Mix.default(blocks, self_training=view.pool is not None, labels_a_class=a_class)
        mix, temperature = choose(problem, usual, self._groups[sample], self._allowed, rng)
        if len(sample) < len(rows):
            return _fit_many(take(view.blocks, rows), self.labels[rows], mix).over(temperature), mix
        head = head_of(blocks, mix, problem.fit(mix))
        if view.pool and mix.self_training:
            head = head.plus(view.pool.head(problem.discriminant), mix.self_training)
        return head.over(temperature), mix

    def _allowed(self, mix: Mix) -> bool:
        return self._ngrams is not True or bool(mix.weights[WORDS] or mix.weights[CHARACTERS])

    def _for_all_classes(self, head: Head, rows: Rows) -> Head:
        present = np.unique(self.labels[rows])
        if len(present) == len(self.classes):
            return head
        spread = np.eye(len(self.classes), dtype=np.float32)[present]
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
