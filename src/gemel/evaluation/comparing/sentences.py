"""A SentEval folder as a task, by the cheap probe."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse

from gemel.evaluation.comparing.linear import accuracy
from gemel.evaluation.correlation import spearman
from gemel.evaluation.sentences.protocols import PROBE_TRAINING_SHARE
from gemel.evaluation.sentences.senteval import score_sentences
from gemel.evaluation.sentences.tasks import GRADED, Suite, Task
from gemel.model import Model
from gemel.text.ngrams import Ngrams

REGULARISATION = 0.25  # for TF-IDF with thousands of labels


@dataclass(frozen=True, eq=False)
class Sentences:
    suite: Suite

    @property
    def method(self) -> str:
        return "SentEval's accuracies by the cheap probe. STS-B is Spearman's correlation, and in no mean."

    @property
    def content(self) -> object:
        return [self.suite.texts, [[t.name, t.texts.tolist(), t.labels.tolist()] for t in self.suite.tasks]]

    def score(self, model: Model, seed: int, threads: int) -> dict[str, float]:
        encoder = model.encoder
        scores = score_sentences(encoder.encode, self.suite, similarity=encoder.similarity, threads=threads)
        return _with_mean({**scores.accuracies, **({GRADED: scores.stsb.spearman} if scores.stsb else {})})

    def score_tfidf(self, corpus: Iterable[str], seed: int) -> dict[str, float]:
        return self._tfidf

    @cached_property
    def _tfidf(self) -> dict[str, float]:
        features = Ngrams.learn("words", self.suite.texts, 2)[1]
        return _with_mean({task.name: _sparse_score(task, features) for task in self.suite.tasks})


def _with_mean(found: dict[str, float | None]) -> dict[str, float]:
    scores = {name: math.nan if score is None else score for name, score in found.items()}
    accuracies = [score for name, score in scores.items() if name != GRADED]
    return {f"mean of {len(accuracies)}": fmean(accuracies), **scores} if len(accuracies) > 1 else scores


def _sparse_score(task: Task, features: Any) -> float | None:
    """On the probe's own rows, and with its features for a pair."""
    first, *others = (features[side] for side in task.texts.T)
    if task.name == GRADED:
        rows = task.splits["test"]
        correlation = spearman((first * others[0]).sum(axis=1)[rows], task.labels[rows])
        return correlation and 100 * correlation
    if others:
        first = sparse.hstack([abs(first - others[0]), first * others[0]], "csr")
    if "all" not in task.splits:
        return accuracy(first, task.labels, task.splits["train"], task.splits["test"], REGULARISATION)
    order, cut = (
        np.random.default_rng(0).permutation(len(task.labels)),
        PROBE_TRAINING_SHARE * len(task.labels),
    )
    return accuracy(first, task.labels, order[: int(cut)], order[int(cut) :], REGULARISATION)
