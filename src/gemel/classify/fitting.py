"""Fitting a linear head for each label column, on some of a study's rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import Blocks, role, take
from gemel.classify.choices import Choices
from gemel.classify.choosing import ABSENT, Problem, choose
from gemel.classify.coarse import coarse_columns
from gemel.classify.features import Features
from gemel.classify.head import Head, centred_gram, head_of, inner_products
from gemel.classify.linear import Column, with_coarse
from gemel.classify.mix import ENCODED, Mix
from gemel.classify.self_training import Pool
from gemel.vectors.logistic import Floats, fit_logistic

Rows = NDArray[np.intp]

# Inner products of all pairs are kept for so many rows. With more, the mix is chosen on a sample, and
# the labels say enough without self-training.
MOST_PAIRED_ROWS = 2500


@dataclass(frozen=True, eq=False)
class View:
    """The labelled rows and the pool as one system sees them."""

    features: Features
    blocks: Blocks
    pool: Pool | None
    merge: str | None  # the one to start from


class Fitter:
    def __init__(self, labels: Rows, classes: Sequence[int], groups: NDArray[Any], choices: Choices) -> None:
        """`labels` is (rows, label columns), and `classes` counts each column's."""
        self._labels, self._classes, self._groups, self._choices = labels, classes, groups, choices
        self._latest: tuple[Rows, dict[str, Floats]] = np.empty(0, np.intp), {}

    def fit(self, view: View, rows: Rows) -> tuple[Column, ...]:
        rng = np.random.default_rng(self._choices.seed)
        sample = rows if len(rows) <= MOST_PAIRED_ROWS else rng.permutation(rows)[:MOST_PAIRED_ROWS]
        blocks = take(view.blocks, sample)
        shared = Problem(
            self._products(blocks, sample),
            self._labels[sample, 0],  # each column puts in its own
            view.pool,
            view.pool.project(blocks) if view.pool else np.empty((len(sample), 0), np.float32),
            view.merge,
        )
        if len(sample) < len(rows):
            del blocks  # before the next copy is made
            blocks = take(view.blocks, rows)
        columns, coarse = {}, coarse_columns(self._labels[rows], self._classes)
        for at, (labels, classes) in enumerate(zip(self._labels.T, self._classes, strict=True)):
            if at in coarse:
                continue
            problem = replace(shared, labels=np.unique(labels[sample], return_inverse=True)[1])
            present = np.unique(labels[rows])
            usual = Mix.default(
                blocks,
                self_training=view.pool is not None,
                labels_a_class=len(rows) / len(present),
                merge=view.merge,
                of_texts=view.features.wording is not None,
            )
            mix, temperature = choose(problem, usual, self._groups[sample], self._choices.allow, rng)
            if len(sample) < len(rows):
                head = _fit_many(blocks, labels[rows], mix)
            else:
                head = head_of(blocks, mix, problem.fit(mix))
            if view.pool and mix.self_training:
                head = head.plus(view.pool.head(problem.discriminant), mix.self_training)
            shares = np.bincount(labels[rows], minlength=classes) / len(rows)
            columns[at] = Column(_for_all_classes(head.over(temperature), present, classes), mix, shares)
        return with_coarse(columns, coarse)

    def _products(self, blocks: Blocks, rows: Rows) -> dict[str, Floats]:
        """Those of n-grams are slow and the same for every system, so they are kept for the latest `rows`."""
        latest, kept = self._latest
        kept = kept if np.array_equal(rows, latest) else {}
        products = {name: kept[name] if name in kept else inner_products(blocks[name]) for name in blocks}
        self._latest = (
            rows,
            {name: each for name, each in (kept | products).items() if role(name) not in ENCODED},
        )
        return products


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
