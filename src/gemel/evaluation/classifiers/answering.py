"""Each system's class probabilities for rows whose labels it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.data import as_sets
from gemel.evaluation.classifiers.examples import Examples
from gemel.evaluation.classifiers.held_out import Fold, Integers, folds_of
from gemel.evaluation.classifiers.near_duplicates import Overlap, across_folds, with_test_rows

if TYPE_CHECKING:
    from gemel.classify import Classifier
    from gemel.classify.predictor import Predictor
    from gemel.classify.study import Study, System


@dataclass(frozen=True)
class Trial:
    examples: Examples  # with repeats, a row is here once for each
    probabilities: Mapping[str, Sequence[NDArray[Any]]]  # for each system and label column, (rows, classes)
    predictors: Sequence[Predictor]  # the one that answered each row
    unlearnable: Sequence[int]  # in each label column, the rows of a class that the rows trained on lacked
    overlap: Overlap
    fold_of: Integers  # each row's
    folds: int = 0
    rows: Sequence[int] = ()  # each one's number in the study; none for test rows


def on_test_rows(classifier: Classifier, study: Study, test: Examples) -> Trial:
    """The fitted classifier itself is scored, and its rivals are fitted on the same rows."""
    rows = as_sets(test.texts)
    probabilities = {"gemel": classifier.probabilities(rows)}
    probabilities |= {rival: study.fit(rival).probabilities(rows) for rival in study.rivals}
    probabilities["majority"] = _shares(study, len(test))
    known = [set(classes.tolist()) for classes in study.classes]
    unlearnable = [
        sum(label not in each for label in test.column(at).labels) for at, each in enumerate(known)
    ]
    predictors = [classifier.predictor_] * len(test)
    return Trial(
        test,
        probabilities,
        predictors,
        unlearnable,
        with_test_rows(study, rows),
        np.zeros(len(test), np.intp),
    )


def on_folds(study: Study, examples: Examples, seed: int, repeats: int) -> Trial | None:
    """Every system chooses its settings anew inside each fold's training rows."""
    random = np.random.default_rng(seed)
    folds = [fold for _ in range(repeats) for fold in folds_of(examples, random)]
    folds = folds if repeats > 1 else folds[: study.affordable(len(folds))]
    learnable = [sum(_learnable(labels, fold) for fold in folds) for labels in study.labels.T]
    if not any(learnable):
        return None
    rows = np.concatenate([fold.held_out for fold in folds])
    order = np.argsort(rows, kind="stable")
    systems: tuple[System, ...] = ("gemel", *study.rivals)
    answers: dict[str, list[Sequence[NDArray[Any]]]] = {system: [] for system in systems}
    predictors: list[Predictor] = []
    for fold, system in product(folds, systems):
        predictor, chances = study.held_out(system, fold.training, fold.held_out)
        answers[system].append(chances)
        if system == "gemel":
            predictors += [predictor] * len(fold.held_out)
    probabilities = {
        system: [np.concatenate(column)[order] for column in zip(*each, strict=True)]
        for system, each in answers.items()
    }
    # A fold's own majority would be whichever class the held-out rows lack, which is too easy to beat.
    probabilities["majority"] = _shares(study, len(rows))
    return Trial(
        examples.only(rows[order]),
        probabilities,
        [predictors[at] for at in order],
        [len(rows) - count for count in learnable],
        across_folds(study, folds[: len(folds) // repeats]),
        np.repeat(np.arange(len(folds)), [len(fold.held_out) for fold in folds])[order],
        len(folds),
        rows[order].tolist(),
    )


def _learnable(labels: Integers, fold: Fold) -> int:
    return int(np.isin(labels[fold.held_out], labels[fold.training]).sum())


def _shares(study: Study, rows: int) -> list[NDArray[Any]]:
    shares = (np.bincount(labels) / len(labels) for labels in study.labels.T)
    return [np.broadcast_to(each, (rows, len(each))) for each in shares]
