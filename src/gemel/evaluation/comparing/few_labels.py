"""Labelled texts as a task: classifying from a few labels a class, by the vectors alone."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse

from gemel.data import Labelled
from gemel.errors import GemelError, GemelWarning
from gemel.evaluation.classifiers.held_out import essence, numbered
from gemel.evaluation.comparing.linear import Rows, accuracy
from gemel.model import Model
from gemel.text.ngrams import Ngrams
from gemel.vectors.similarity import normalised

DRAWS = 5  # of the labels, for each seed: one draw moves a score more than most recipes do
MOST_TEST_ROWS = 2000
REGULARISATION = 0.05  # the classifier's default


@dataclass(frozen=True, eq=False)
class FewLabels:
    texts: list[Any]  # each a text, or a set of them
    labels: Rows
    pools: list[Rows]  # for each class, the rows that its labels are drawn from
    test: Rows
    labels_a_class: int

    @staticmethod
    def of(labelled: Labelled, labels_a_class: int, place: str) -> FewLabels:
        """Up to half of each class can be drawn for training, and the rest is for the test."""
        distinct = list({essence(_whole(text)): row for row, text in enumerate(labelled.texts)}.values())
        rows = np.random.default_rng(0).permutation(distinct)
        labels = numbered(labelled.labels[row] for row in rows)
        pooled = np.zeros(len(rows), bool)
        for members in (np.flatnonzero(labels == label) for label in range(labels.max() + 1)):
            wanted = min(max(len(members) // 2, labels_a_class), DRAWS * labels_a_class)
            if len(members) <= labels_a_class:
                wanted = (len(members) + 1) // 2
            pooled[members[:wanted]] = True
        if labels.max() < 1 or np.bincount(labels).max() <= labels_a_class:
            raise GemelError(
                f"{place} needs two classes, and more than {labels_a_class} different texts in one of them; "
                "label more, or lower --labels-per-class."
            )
        # The first rows left over are those of the largest classes, whose pools filled first.
        test = np.random.default_rng(0).permutation(np.flatnonzero(~pooled))[:MOST_TEST_ROWS]
        used = np.concatenate([np.flatnonzero(pooled), test])
        pools = [np.flatnonzero(labels[pooled] == label) for label in range(labels.max() + 1)]
        texts = [labelled.texts[row] for row in rows[used]]
        return FewLabels(texts, labels[used], pools, np.arange(pooled.sum(), len(used)), labels_a_class)

    @property
    def method(self) -> str:
        rare = sum(len(pool) < self.labels_a_class for pool in self.pools)
        return (
            f"Accuracy on {len(self.test):,} texts of {len(self.pools):,} classes, from "
            f"{self.labels_a_class} labels a class{f' (fewer in {rare:,} rare ones)' if rare else ''}; "
            f"the mean of {DRAWS} draws for each seed."
        )

    @property
    def content(self) -> object:
        return [self.texts, self.labels.tolist()]

    def score(self, model: Model, seed: int, threads: int) -> dict[str, float]:
        """Centred and at unit length, every encoder's vectors suit the one strength of regularisation."""
        with warnings.catch_warnings(
            action="ignore", category=GemelWarning
        ):  # unknown texts just score badly
            vectors = model.encode(self.texts)
        return self._score(normalised(vectors - vectors.mean(axis=0)), seed)

    def score_tfidf(self, corpus: Iterable[str], seed: int) -> dict[str, float]:
        return self._score(self._ngrams, seed)

    @cached_property
    def _ngrams(self) -> Any:
        blocks = [Ngrams.learn(kind, [*map(_whole, self.texts)], 2)[1] for kind in ("words", "characters")]
        return sparse.hstack(blocks, "csr") * np.float32(0.5**0.5)

    def _score(self, features: Any, seed: int) -> dict[str, float]:
        random = np.random.default_rng(seed)
        draws = (
            np.concatenate([random.permutation(pool)[: self.labels_a_class] for pool in self.pools])
            for _ in range(DRAWS)
        )
        return {
            "accuracy": fmean(accuracy(features, self.labels, d, self.test, REGULARISATION) for d in draws)
        }


def _whole(text: str | tuple[str, ...]) -> str:
    return text if isinstance(text, str) else "\n".join(text)
