"""From held-out predictions to an assessment of one label column: scores, verdict, rows and explanations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gemel.classify import Decision
from gemel.classify.decision import Bools
from gemel.classify.heat import add_heat
from gemel.classify.labels import class_numbers
from gemel.evaluation.classifiers.cross_validation import HeldOut
from gemel.evaluation.classifiers.metrics import diagnose, score_predictions
from gemel.evaluation.classifiers.ordinal import add_ordinal_scores
from gemel.evaluation.classifiers.results import Answer, Assessment, Explained, HeldOutRow, Threshold
from gemel.evaluation.classifiers.verdict import give_verdict
from gemel.model import Model
from gemel.vectors.encoder import Ints

EXPLAINED_CLASSES, ROWS_A_CLASS, ITEMS_A_ROW = 12, 2, 3
THRESHOLDS = (0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
FEWEST_ANSWERED = 20  # the accuracy of fewer rows swings too wildly to choose a threshold by


def score_column(assessment: Assessment, held_out: HeldOut, column: int) -> Assessment:
    """Return `assessment` with every system's scores and answers."""
    data, classes, labels = held_out.data, assessment.classes, held_out.data.labels[assessment.column]
    truth = class_numbers(labels, classes)
    decisions = {system: each[column] for system, each in held_out.decisions.items()}

    def answers(row: int) -> dict[str, Answer]:
        return {
            system: Answer(classes[each.predicted[row]], float(each.confidence[row]))
            for system, each in decisions.items()
        }

    repeated = dict(zip(held_out.rows.tolist(), data.rows(), strict=True))  # one object for each set
    rows = (
        HeldOutRow(data.location(at), repeated[row], labels[at], answers(at))
        for at, row in enumerate(held_out.rows)
    )
    diagnoses = {
        system: diagnose(each, truth, classes.index(assessment.positive), data.group_ids, held_out.folds)
        for system, each in decisions.items()
        if assessment.positive is not None and system != "majority"
    }
    scores = {}
    for system, each in decisions.items():
        score, predictions = (
            score_predictions(data, truth, each.predicted),
            [classes[n] for n in each.predicted],
        )
        scores[system] = add_ordinal_scores(score, classes, labels, predictions, data.group_ids)
    return replace(
        assessment,
        scores=scores,
        thresholds=tuple(
            sweep_thresholds(held_out, decisions["gemel"].predicted == truth, decisions["gemel"])
        ),
        verdict=give_verdict(
            {system: each.predicted == truth for system, each in decisions.items()}, data.group_ids
        ),
        rows=tuple(rows),
        diagnoses={system: each for system, each in diagnoses.items() if each},
    )


def explain_surest(assessment: Assessment, held_out: HeldOut, column: int, model: Model) -> Assessment:
    """Return `assessment` with explanations of each class's surest rows, by heads that had not seen them."""
    shown = _find_surest(held_out.decisions["gemel"][column], held_out.rows)
    places, folds = np.array(shown, np.int64), held_out.folds[shown].tolist()
    by_fold = [
        iter(head.explain(held_out.data.take(places[np.equal(folds, fold)]), column, ITEMS_A_ROW))
        for fold, head in enumerate(held_out.heads)
    ]
    found = [next(by_fold[fold]) for fold in folds]
    if model.kind != "text":
        found = [
            add_heat(each, held_out.data.take([at]), column, held_out.heads[held_out.folds[at]], model)
            for at, each in zip(shown, found, strict=True)
        ]
    return replace(assessment, explained=tuple(map(Explained, (assessment.rows[at] for at in shown), found)))


def sweep_thresholds(held_out: HeldOut, is_right: Bools, decision: Decision) -> Iterator[Threshold]:
    """Yield 0, and each threshold that holds back more rows than the last and leaves enough to be scored."""
    answered = len(is_right) + 1
    for confidence in THRESHOLDS:
        rows = np.flatnonzero(decision.confidence >= confidence)
        if len(rows) < answered and (
            not confidence or len(np.unique(held_out.rows[rows])) >= FEWEST_ANSWERED
        ):
            score = score_predictions(
                held_out.data.take(rows), np.ones_like(rows), is_right[rows].astype(int)
            )
            yield Threshold(confidence, answered := len(rows), score.accuracy)


def _find_surest(decision: Decision, rows: Ints) -> list[int]:
    """Return the places of the most confident predictions of each of the classes most often predicted."""
    chosen: list[int] = []
    by_confidence = np.argsort(-decision.confidence, kind="stable")
    for number in sorted(np.argsort(-np.bincount(decision.predicted), kind="stable")[:EXPLAINED_CLASSES]):
        given = by_confidence[decision.predicted[by_confidence] == number]
        once_each = np.sort(np.unique(rows[given], return_index=True)[1])
        chosen += given[once_each[:ROWS_A_CLASS]].tolist()
    return chosen
