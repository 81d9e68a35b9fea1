"""How well an encoder's vectors serve SentEval's nine classification tasks and STS-B."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from gemel.errors import GemelError
from gemel.evaluation.correlation import pearson, spearman
from gemel.evaluation.senteval.protocols import predict_relatedness, score_full, score_probe
from gemel.evaluation.senteval.tasks import STSB, SentEvalTask, Suite
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import score_pairs

Encode = Callable[[list[str]], ArrayLike]
"""Texts -> vectors, (texts, width)."""

PROTOCOLS = {"probe": score_probe, "full": score_full}


@dataclass(frozen=True)
class Relatedness:
    """Correlations with STS-B's test scores, times 100. None where every pair got the same score."""

    spearman: float | None
    """Of the encoder's own similarity, with nothing trained."""
    trained_pearson: float | None = None
    """Of SentEval's trained head, which only the full protocol runs."""
    trained_spearman: float | None = None


@dataclass(frozen=True)
class SentenceScores:
    protocol: str
    accuracies: Mapping[str, float]
    """By task, in per cent."""
    mean: float | None
    """Of `accuracies`: the mean of nine if no task is missing or left out."""
    stsb: Relatedness | None
    missing: tuple[str, ...]
    texts: int
    zero_vectors: int
    """So many of the distinct `texts` hold nothing that the encoder knows."""


def score_sentences(
    encode: Encode,
    suite: Suite,
    *,
    protocol: str = "probe",
    similarity: str = "cosine",
    threads: int | None = None,
) -> SentenceScores:
    """Score an encoder on the tasks that `read_tasks` gave, by the protocol "probe" or "full".

    `encode` is called once, with every distinct text. `similarity` scores the pairs of STS-B.
    """
    if protocol not in PROTOCOLS:
        raise GemelError(f"There is no protocol {protocol!r}; use {' or '.join(PROTOCOLS)}.")
    if threads is not None and threads < 1:
        raise GemelError(f"Cannot work on {threads} threads; give one or more.")
    vectors = np.asarray(encode(list(suite.texts)), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(suite.texts) or not np.isfinite(vectors).all():
        raise GemelError(f"The encoder must give {len(suite.texts)} finite vectors, one for each text.")

    def score(task: SentEvalTask) -> float | Relatedness:
        if task.name == STSB:
            return _score_relatedness(task, vectors, similarity, trained=protocol == "full")
        return PROTOCOLS[protocol](task, _make_features(task, vectors))

    with threadpool_limits(1, "blas"):  # the products are narrow, so a task a core is the better split
        scores = Parallel(threads or -1, backend="threading")(map(delayed(score), suite.tasks))
    accuracies = {task.name: score for task, score in zip(suite.tasks, scores, strict=True)}
    stsb = accuracies.pop(STSB, None)
    mean = float(np.mean(list(accuracies.values()))) if accuracies else None
    zero_vectors = int(np.count_nonzero(~vectors.any(axis=1)))
    return SentenceScores(protocol, accuracies, mean, stsb, suite.missing, len(vectors), zero_vectors)


def _make_features(task: SentEvalTask, vectors: Floats) -> Floats:
    """Return each example's vector; for a pair, the absolute difference beside the product."""
    first, *others = vectors[task.texts.T]
    features: Floats = np.hstack([np.abs(first - others[0]), first * others[0]]) if others else first
    return features


def _score_relatedness(task: SentEvalTask, vectors: Floats, similarity: str, *, trained: bool) -> Relatedness:
    test = task.splits["test"]
    gold = task.labels[test]
    found = [spearman(score_pairs(similarity, *vectors[task.texts[test].T]), gold)]
    if trained:
        predicted = predict_relatedness(task, _make_features(task, vectors))
        found += [pearson(predicted, gold), spearman(predicted, gold)]
    return Relatedness(*(None if value is None else 100 * value for value in found))
