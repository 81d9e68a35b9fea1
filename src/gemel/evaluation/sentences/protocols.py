"""The two ways to get a task's accuracy from fixed features: the cheap probe, and SentEval's protocol."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gemel.errors import GemelError
from gemel.evaluation.sentences.logistic import logistic_predictions
from gemel.evaluation.sentences.tasks import Task
from gemel.vectors.encoder import Floats

Rows = NDArray[np.int64]

PROBE_C, PROBE_C_BY_TASK = 0.01, {"TREC": 0.1}
PROBE_TRAINING_SHARE = 0.75
LEAST_SPREAD = 1e-6  # relative to a feature's size, anything less is float32 rounding
# SentEval's own settings for scikit-learn.
FOLDS, FOLD_SEED = 10, 1111
GRID = tuple(2.0**power for power in range(-2, 4))
GRID_WITHOUT_DEV = tuple(2.0**power for power in range(-1, 6))


def probe_accuracy(task: Task, features: Floats) -> float:
    """One fit on standardised features, at a fixed C."""
    if "all" in task.splits:
        order = np.random.default_rng(0).permutation(len(features))
        train, test = np.split(order, [int(PROBE_TRAINING_SHARE * len(order))])
    else:
        train, test = task.splits["train"], task.splits["test"]
    training = features[train]
    centre = training.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = (training - centre).std(axis=0)
    standardised = (features - centre) / np.where(spread > LEAST_SPREAD * np.abs(centre), spread, 1)
    grid = [PROBE_C_BY_TASK.get(task.name, PROBE_C)]
    return float(_accuracies(task, standardised, [(train, test)], grid)[0, 0])


def full_accuracy(task: Task, features: Floats) -> float:
    """C is chosen on the dev set, or else by cross-validation, which is nested where there is no test set."""
    splits = task.splits
    if "all" in splits:
        outer = _folds(task, splits["all"])
        return float(np.mean([_tuned(task, features, _folds(task, cut[0]), cut, GRID) for cut in outer]))
    final = splits["train"], splits["test"]
    if "dev" in splits:
        return _tuned(task, features, [(splits["train"], splits["dev"])], final, GRID)
    return _tuned(task, features, _folds(task, splits["train"]), final, GRID_WITHOUT_DEV)


def _tuned(
    task: Task,
    features: Floats,
    trials: list[tuple[Rows, Rows]],
    final: tuple[Rows, Rows],
    grid: Sequence[float],
) -> float:
    """The accuracy on the `final` cut of the C that does best on the `trials`."""
    accuracies = _accuracies(task, features, [*trials, final], grid)
    best = accuracies[:, :-1].mean(axis=1).round(2).argmax()
    return float(accuracies[best, -1])


def _accuracies(
    task: Task, features: Floats, cuts: list[tuple[Rows, Rows]], grid: Sequence[float]
) -> NDArray[np.float64]:
    """(grid, cuts), in per cent. A cut is the rows to fit and the rows to score."""
    fitted = np.zeros((len(cuts), len(features)), bool)
    for marks, (train, _) in zip(fitted, cuts, strict=True):
        marks[train] = True
    accuracies = [
        [np.mean(own[test] == task.labels[test]) for own, (_, test) in zip(predictions, cuts, strict=True)]
        for predictions in logistic_predictions(features, task.labels, fitted, grid)
    ]
    return np.array(accuracies, np.float64) * 100


def _folds(task: Task, rows: Rows) -> list[tuple[Rows, Rows]]:
    from sklearn.model_selection import StratifiedKFold  # slow to import, and the probe does without it

    labels = task.labels[rows]
    if np.bincount(labels).max() < FOLDS:
        raise GemelError(f"{task.name} has too few examples for {FOLDS} folds; use the protocol 'probe'.")
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=FOLD_SEED).split(rows, labels)
    return [(rows[train], rows[test]) for train, test in folds]
