"""One label column of a trial, as scores, rows, and the surest rows' reasons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gemel.data import as_sets
from gemel.evaluation.classifiers.answering import Trial
from gemel.evaluation.classifiers.diagnosis import diagnosis
from gemel.evaluation.classifiers.examples import Examples, Label
from gemel.evaluation.classifiers.findings import SYSTEMS, Answer, Assessment, Explained, HeldOutRow
from gemel.evaluation.classifiers.held_out import Integers, numbered, units_of
from gemel.evaluation.classifiers.intervals import score
from gemel.evaluation.classifiers.verdict import verdict_of

if TYPE_CHECKING:
    from gemel.classify.study import Study

EXPLAINED_CLASSES, ROWS_A_CLASS, ITEMS_A_ROW = 12, 2, 3
SHOWN_SHARE = 0.25  # of the labelled rows, so many at most are kept from the attention layer and shown


def class_numbers(examples: Examples, classes: Sequence[Label]) -> Integers:
    """A label that is no class gets a number beyond theirs."""
    return numbered([*classes, *examples.labels])[len(classes) :]


def scored(assessment: Assessment, trial: Trial, column: int, study: Study) -> Assessment:
    examples, classes = trial.examples.column(column), assessment.classes
    truth = class_numbers(examples, classes)
    chances = {
        system: trial.probabilities[system][column] for system in SYSTEMS if system in trial.probabilities
    }
    predicted = {system: each.argmax(axis=1) for system, each in chances.items()}

    def answer(system: str, row: int) -> Answer:
        number = predicted[system][row]
        return Answer(classes[number], float(chances[system][row, number]))

    rows = tuple(
        HeldOutRow(place, examples.texts[row], examples.labels[row], {s: answer(s, row) for s in chances})
        for row, place in enumerate(examples.places)
    )
    units, diagnoses = units_of(examples), {}
    if assessment.positive is not None:
        among = truth, classes.index(assessment.positive), units, trial.fold_of
        diagnoses = {
            system: diagnosis(each, *among) for system, each in chances.items() if system != "majority"
        }

    shown = _surest(rows, predicted["gemel"])
    explanations = [
        trial.predictors[row].explain(as_sets([rows[row].text]), column, ITEMS_A_ROW)[0] for row in shown
    ]
    if assessment.kind != "text":
        from gemel.classify.heat import with_heat

        heated = shown[: max(int(SHOWN_SHARE * assessment.training_rows), 1)] if trial.rows else shown
        if attention := study.attention([trial.rows[row] for row in heated] if trial.rows else ()):
            explanations[: len(heated)] = (
                with_heat(each, attention, column) for each in explanations[: len(heated)]
            )
    return replace(
        assessment,
        scores={system: score(examples, truth, predicted[system]) for system in chances},
        verdict=verdict_of({system: predicted[system] == truth for system in chances}, units),
        rows=rows,
        explained=tuple(map(Explained, (rows[row] for row in shown), explanations)),
        diagnoses={system: each for system, each in diagnoses.items() if each},
    )


def _surest(rows: Sequence[HeldOutRow], predicted: Integers) -> list[int]:
    """For each of the classes most often predicted, the rows that were given it with most confidence."""
    chosen: list[int] = []
    for number in sorted(np.argsort(-np.bincount(predicted), kind="stable")[:EXPLAINED_CLASSES]):
        given = sorted(
            np.flatnonzero(predicted == number).tolist(), key=lambda at: -rows[at].answer.confidence
        )
        first: dict[str, int] = {}
        for row in given:
            first.setdefault(rows[row].place, row)
        chosen += list(first.values())[:ROWS_A_CLASS]
    return chosen
