"""`assess` fits a classifier and scores it beside its rivals; `assess_classifier` scores a fitted one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gemel.errors import GemelError
from gemel.evaluation.classifiers.answering import Trial, on_folds, on_test_rows
from gemel.evaluation.classifiers.examples import Examples, Label, read_division
from gemel.evaluation.classifiers.findings import SYSTEMS, Answer, Assessment, ClassifierScore, HeldOutRow
from gemel.evaluation.classifiers.held_out import Integers, numbered, rows_apart, texts_apart, units_of
from gemel.evaluation.classifiers.intervals import score
from gemel.evaluation.classifiers.verdict import NO_VERDICT, verdict_of
from gemel.pretraining.progress import Listener, Progress, as_listener
from gemel.read import Reading, read_texts
from gemel.read.reading import DEFAULT_READING, warn

if TYPE_CHECKING:
    from gemel.classify import Classifier
    from gemel.recipes import Recipe

Location = str | os.PathLike[str]


def assess(
    classifier: Classifier,
    training: Examples,
    test: Examples | None = None,
    *,
    recipe: Location | Recipe | None = None,
    steps: int | None = None,
    progress: bool | Listener | None = None,
) -> Assessment:
    """Fit `classifier` on `training`, and score it on `test` or, with none, by cross-validation.

    The texts of `test` are kept out of pretraining and of the head. No score is one that chose a setting.
    """
    notes: list[str] = []

    def notify(note: str) -> None:
        notes.append(note)
        warn(note)

    if test is not None:
        if not test:
            raise GemelError("There are no test rows; give some, or none to cross-validate.")
        test = test.spelt_as(training.labels)
        training = rows_apart(training, test, notify)
    listener = as_listener(progress)
    with _withholding(classifier, test, notify):
        study = classifier.study(
            training.texts, training.labels, training.groups, recipe=recipe, steps=steps, progress=listener
        )
    listener(Progress(f"Fitting on {len(training):,} labelled rows, and scoring on held-out ones."))
    classifier.fit_study(study)
    trial = on_test_rows(classifier, study, test) if test else on_folds(study, training, classifier.seed)
    if trial and trial.unlearnable:
        notify(
            f"{trial.unlearnable:,} of the {len(trial.examples):,} held-out rows have a class that the rows "
            "trained on lack, and count as mistakes; label more rows of each class."
        )
    unscored = Assessment(
        scores={},
        verdict=NO_VERDICT,
        method=_method(trial, len(training), pretrained_here=classifier.model is None),
        rows=(),
        classes=tuple(study.classes.tolist()),
        training_rows=len(training),
        weights=dict(classifier.mix_.weights),
        regularisation=classifier.mix_.regularisation,
        self_training=classifier.mix_.self_training,
        chosen_by=classifier.mix_.chosen_by,
        history=study.model.history,
        notes=(*notes, *study.model.history.notes),
    )
    return _scored(unscored, trial) if trial else unscored


def assess_classifier(
    classifier: Classifier, data: Location | Sequence[Location] | Examples, reading: Reading = DEFAULT_READING
) -> ClassifierScore:
    """Score a fitted classifier on labelled files, or on `Examples`."""
    if not isinstance(data, Examples):
        paths = [Path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]
        data = read_division(paths, replace(reading, usual_text=classifier.text_columns_)).training
    classes = classifier.classes_.tolist()
    examples = data.spelt_as(classes)
    truth = _class_numbers(examples, classes)
    if len(unknown := np.flatnonzero(truth >= len(classes))):
        reading.notify(
            f"{examples.places[unknown[0]]} has the label {examples.labels[unknown[0]]!r}, which the "
            f"classifier never saw; such rows ({len(unknown):,}) count as mistakes."
        )
    predicted = classifier.predict_proba(examples.texts).argmax(axis=1)
    majority = np.full(len(truth), np.bincount(truth).argmax())
    return ClassifierScore(len(truth), score(examples, truth, predicted), score(examples, truth, majority))


@contextmanager
def _withholding(
    classifier: Classifier, test: Examples | None, notify: Callable[[str], None]
) -> Iterator[None]:
    unlabelled = classifier.unlabelled
    if test and unlabelled is not None:
        classifier.unlabelled = texts_apart(read_texts(unlabelled), test, notify)
    try:
        yield
    finally:
        classifier.unlabelled = unlabelled


def _class_numbers(examples: Examples, classes: Sequence[Label]) -> Integers:
    """A label that is no class gets a number beyond theirs."""
    return numbered([*classes, *examples.labels])[len(classes) :]


def _scored(assessment: Assessment, trial: Trial) -> Assessment:
    examples, classes = trial.examples, assessment.classes
    truth = _class_numbers(examples, classes)
    predicted = {system: trial.probabilities[system].argmax(axis=1) for system in SYSTEMS}

    def answer(system: str, row: int) -> Answer:
        number = predicted[system][row]
        return Answer(classes[number], float(trial.probabilities[system][row, number]))

    return replace(
        assessment,
        scores={system: score(examples, truth, predicted[system]) for system in SYSTEMS},
        verdict=verdict_of({system: predicted[system] == truth for system in SYSTEMS}, units_of(examples)),
        rows=tuple(
            HeldOutRow(place, examples.texts[row], examples.labels[row], {s: answer(s, row) for s in SYSTEMS})
            for row, place in enumerate(examples.places)
        ),
    )


def _method(trial: Trial | None, training_rows: int, *, pretrained_here: bool) -> str:
    if trial is None:
        return (
            "Nothing was scored, because no row can be held out with its class left to learn from; "
            "label several different texts, of different groups, for each class."
        )
    rows = len(trial.examples)
    if trial.folds:
        which = "" if rows == training_rows else f"{rows:,} of "
        scored = (
            f"Each of {which}the {training_rows:,} labelled rows was predicted by a classifier "
            "that was fitted, settings and all, without that row's fold"
        )
        seen = "the held-out rows' texts, but not their labels, were in pretraining"
    else:
        scored = (
            f"The {rows:,} test rows were predicted by a classifier that was fitted, settings and all, "
            f"on the {training_rows:,} training rows"
        )
        seen = "the test rows were kept out of pretraining too"
    unknown = "the model was pretrained beforehand, and may have seen these texts"
    return f"{scored}; {seen if pretrained_here else unknown}."
