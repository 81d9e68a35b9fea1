"""One label column of a trial, as scores, rows, and the surest rows' reasons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemel.evaluation.classifiers.answering import Trial
from gemel.evaluation.classifiers.diagnosis import diagnosis
from gemel.evaluation.classifiers.examples import Examples, Label
from gemel.evaluation.classifiers.findings import SYSTEMS, Answer, Assessment, Explained, HeldOutRow
from gemel.evaluation.classifiers.held_out import Integers, numbered, units_of
from gemel.evaluation.classifiers.intervals import score
from gemel.evaluation.classifiers.verdict import verdict_of
from gemel.read import as_sets
from gemel.vectors.encoder import Encoder

EXPLAINED_CLASSES, ROWS_A_CLASS, ITEMS_A_ROW = 12, 2, 3
HEAT_MAPS = 8  # each encodes its item some dozens of times


def class_numbers(examples: Examples, classes: Sequence[Label]) -> Integers:
    """A label that is no class gets a number beyond theirs."""
    return numbered([*classes, *examples.labels])[len(classes) :]


def scored(assessment: Assessment, trial: Trial, column: int, encoder: Encoder) -> Assessment:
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

    def explained(row: int, number: int) -> Explained:
        one, predictor = as_sets([rows[row].text]), trial.predictors[row]
        (explanation,) = predictor.explain(one, column, ITEMS_A_ROW)
        if assessment.kind != "text" and number < HEAT_MAPS:
            from gemel.classify.heat import with_heat

            explanation = with_heat(explanation, predictor, encoder, one, column)
        return Explained(rows[row], explanation)

    return replace(
        assessment,
        scores={system: score(examples, truth, predicted[system]) for system in chances},
        verdict=verdict_of({system: predicted[system] == truth for system in chances}, units),
        rows=rows,
        explained=tuple(
            explained(row, number) for number, row in enumerate(_surest(rows, predicted["gemel"]))
        ),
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
