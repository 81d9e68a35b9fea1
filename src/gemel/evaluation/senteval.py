"""Scoring an encoder on SentEval's tasks and STS-B, by a cheap linear probe or SentEval's own protocols.

scikit-learn takes a second to import, so each function imports what it uses.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from gemel.errors import GemelError
from gemel.evaluation.correlation import pearson, spearman
from gemel.evaluation.senteval_tasks import STSB, SentEvalTask, Suite
from gemel.validation import as_threads
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import softmax
from gemel.vectors.similarity import score_pairs

Encode = Callable[[list[str]], ArrayLike]

Split = tuple[Ints, Ints]
"""Texts -> vectors, (texts, width)."""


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
    threads = as_threads(threads)
    vectors = np.asarray(encode(list(suite.texts)), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(suite.texts) or not np.isfinite(vectors).all():
        raise GemelError(f"The encoder must give {len(suite.texts)} finite vectors, one for each text.")

    def score(task: SentEvalTask) -> float | Relatedness:
        if task.name == STSB:
            return _score_relatedness(task, vectors, similarity, trained=protocol == "full")
        return PROTOCOLS[protocol](task, _make_features(task, vectors))

    with threadpool_limits(1, "blas"):  # the products are narrow, so a task a core is the better split
        scores = Parallel(threads, backend="threading")(map(delayed(score), suite.tasks))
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


"""The rows to fit, and the rows to score."""

PROBE_C, PROBE_C_BY_TASK = 0.01, {"TREC": 0.1}
PROBE_TRAINING_SHARE = 0.75
# At scikit-learn's default of 1e-4, a fit that starts from the last C's weights may take no step.
TOLERANCE, MAX_ITER = 1e-5, 1000

# SentEval's settings, and PyTorch's defaults for Adam.
SEED, FOLDS = 1111, 10
GRID = tuple(2.0**power for power in range(-2, 4))
GRID_WITHOUT_DEV = tuple(2.0**power for power in range(-1, 6))
GRADES = np.arange(1, 6, dtype=np.float32)
BATCH, EPOCHS_A_ROUND, MOST_ROUNDS, PATIENCE = 64, 50, 21, 4
RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-8


def split_for_probe(task: SentEvalTask) -> Split:
    """Return the task's own training and test rows, or else a fixed random split."""
    if "all" not in task.splits:
        return task.splits["train"], task.splits["test"]
    order = np.random.default_rng(0).permutation(len(task.labels))
    train, test = np.split(order, [int(PROBE_TRAINING_SHARE * len(order))])
    return train, test


def score_probe(task: SentEvalTask, features: Floats) -> float:
    """Return the accuracy in per cent of one logistic regression on standardised features, at a fixed C."""
    from sklearn.preprocessing import StandardScaler

    split, c = split_for_probe(task), PROBE_C_BY_TASK.get(task.name, PROBE_C)
    standardised = StandardScaler().fit(features[split[0]]).transform(features)
    return _score_grid(task, standardised, split, [c])[0]


def score_full(task: SentEvalTask, features: Floats) -> float:
    """Return the accuracy in per cent by SentEval's protocol.

    C is chosen on the dev set, or else by cross-validation, which is nested where there is no test set.
    """

    def tune_and_score(validation: list[Split], final: Split, grid: Sequence[float]) -> float:
        accuracies = np.mean([_score_grid(task, features, split, grid) for split in validation], axis=0)
        return _score_grid(task, features, final, [grid[accuracies.round(2).argmax()]])[0]

    if "all" in task.splits:
        outer = _make_folds(task, task.splits["all"])
        return float(np.mean([tune_and_score(_make_folds(task, fold[0]), fold, GRID) for fold in outer]))
    train, test = task.splits["train"], task.splits["test"]
    if "dev" in task.splits:
        return tune_and_score([(train, task.splits["dev"])], (train, test), GRID)
    return tune_and_score(_make_folds(task, train), (train, test), GRID_WITHOUT_DEV)


def _score_grid(task: SentEvalTask, features: Floats, split: Split, grid: Sequence[float]) -> list[float]:
    """Return the accuracy of logistic regression in per cent, for each C."""
    from sklearn.linear_model import LogisticRegression

    labels, truth = (task.labels[rows] for rows in split)
    if (labels == labels[0]).all():
        raise GemelError(f"{task.name} has one class alone among its training rows; give more examples.")
    centre = features[split[0]].mean(axis=0)  # centring leaves the model as it is, and saves steps
    train, test = (features[rows] - centre for rows in split)
    head = LogisticRegression(tol=TOLERANCE, max_iter=MAX_ITER, warm_start=True)
    return [
        100 * float(np.mean(head.set_params(C=c).fit(train, labels).predict(test) == truth)) for c in grid
    ]


def _make_folds(task: SentEvalTask, rows: Ints) -> list[Split]:
    from sklearn.model_selection import StratifiedKFold

    labels = task.labels[rows]
    if np.bincount(labels).max() < FOLDS:
        raise GemelError(f"{task.name} has too few examples for {FOLDS} folds; use the protocol 'probe'.")
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(rows, labels)
    return [(rows[train], rows[test]) for train, test in folds]


def predict_relatedness(task: SentEvalTask, features: Floats) -> Floats:
    """Return the expected grade of each test pair of STS-B, by SentEval's head.

    That is a softmax over the grades 1 to 5, trained by Adam on the squared error of its probabilities, and
    stopped early by Pearson's correlation on the dev set. It is no logistic regression, and needs no PyTorch.
    """
    train, dev, test = (task.splits[name] for name in ("train", "dev", "test"))
    design = np.hstack([features, np.ones((len(features), 1), np.float32)])
    targets = (1 - np.abs(task.labels[:, None] - GRADES)).clip(0).astype(np.float32)  # 3.6 is 0.4 and 0.6
    rng, bound = np.random.default_rng(SEED), features.shape[1] ** -0.5
    weights = rng.uniform(-bound, bound, (len(GRADES), design.shape[1])).astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    best, best_weights, failures, step = -np.inf, weights, 0, 0
    for _ in range(MOST_ROUNDS):
        for _ in range(EPOCHS_A_ROUND):
            for rows in np.split(rng.permutation(train), range(BATCH, len(train), BATCH)):
                gradient, step = _squared_error_gradient(weights, design[rows], targets[rows]), step + 1
                mean += (1 - BETA1) * (gradient - mean)
                square += (1 - BETA2) * (gradient * gradient - square)
                spread = np.sqrt(square / (1 - BETA2**step)) + EPSILON
                weights = weights - RATE / (1 - BETA1**step) * mean / spread
        correlation = pearson(softmax(design[dev] @ weights.T) @ GRADES, task.labels[dev]) or 0
        if correlation > best:
            best, best_weights = correlation, weights
        elif (failures := failures + 1) == PATIENCE:
            break
    grades: Floats = softmax(design[test] @ best_weights.T) @ GRADES
    return grades


def _squared_error_gradient(weights: Floats, design: Floats, targets: Floats) -> Floats:
    proba = softmax(design @ weights.T)
    slopes = 2 * proba * (proba - targets)
    gradient: Floats = (slopes - proba * slopes.sum(axis=1, keepdims=True)).T @ design
    return gradient


PROTOCOLS = {"probe": score_probe, "full": score_full}
