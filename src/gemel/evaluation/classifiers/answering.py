"""Each system's class probabilities for rows whose labels it has not seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation.classifiers.examples import Examples
from gemel.evaluation.classifiers.held_out import Fold, Integers, folds_of

if TYPE_CHECKING:
    from gemel.classify import Classifier
    from gemel.classify.study import Study, System

RIVALS: tuple[System, ...] = ("untrained", "tfidf")
FITTED: tuple[System, ...] = ("gemel", *RIVALS)


@dataclass(frozen=True)
class Trial:
    examples: Examples
    probabilities: Mapping[str, NDArray[Any]]  # for each system, (rows, classes)
    unlearnable: int  # rows of a class that was missing from the rows trained on
    folds: int = 0


def on_test_rows(classifier: Classifier, study: Study, test: Examples) -> Trial:
    """The fitted classifier itself is scored, and its rivals are fitted on the same rows."""
    probabilities = {"gemel": classifier.predict_proba(test.texts)}
    probabilities |= {rival: study.fit(rival).probabilities(list(test.texts)) for rival in RIVALS}
    probabilities["majority"] = _shares(study, study.labels, len(test))
    classes = set(study.classes.tolist())
    return Trial(test, probabilities, sum(label not in classes for label in test.labels))


def on_folds(study: Study, examples: Examples, seed: int) -> Trial | None:
    """Every system chooses its settings anew inside each fold's training rows."""
    folds = folds_of(examples, np.random.default_rng(seed))
    learnable = sum(np.isin(study.labels[fold.held_out], study.labels[fold.training]).sum() for fold in folds)
    if not learnable:
        return None
    rows = np.concatenate([fold.held_out for fold in folds])
    probabilities: dict[str, NDArray[Any]] = {
        system: np.concatenate([_on_fold(study, system, fold) for fold in folds])[np.argsort(rows)]
        for system in FITTED
    }
    # A fold's own majority would be whichever class the held-out rows lack, which is too easy to beat.
    probabilities["majority"] = _shares(study, study.labels, len(rows))
    return Trial(examples.only(np.sort(rows)), probabilities, len(rows) - int(learnable), len(folds))


def _on_fold(study: Study, system: System, fold: Fold) -> NDArray[Any]:
    labels = study.labels[fold.training]
    if len(set(labels)) == 1:
        return _shares(study, labels, len(fold.held_out))
    return study.held_out(system, fold.training, fold.held_out)


def _shares(study: Study, labels: Integers, rows: int) -> NDArray[Any]:
    shares = np.bincount(labels, minlength=len(study.classes)) / len(labels)
    return np.broadcast_to(shares, (rows, len(shares)))
