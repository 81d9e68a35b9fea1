"""`assess` fits a classifier and scores it beside its rivals; `assess_classifier` scores a fitted one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gemel.data import Reading, as_sets, read_documents
from gemel.data.columns import matches
from gemel.data.digests import digest_files
from gemel.data.media import list_media
from gemel.data.reading import DEFAULT_READING, warn
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.evaluation.classifiers.answering import Trial, on_folds, on_test_rows
from gemel.evaluation.classifiers.examples import Examples, Label, read_division
from gemel.evaluation.classifiers.findings import Assessment, ClassifierScore
from gemel.evaluation.classifiers.held_out import FOLDS, documents_apart, items_apart, rows_apart
from gemel.evaluation.classifiers.intervals import score
from gemel.evaluation.classifiers.scoring import class_numbers, scored
from gemel.evaluation.classifiers.verdict import NO_VERDICT
from gemel.progress import Listener, Progress, as_listener
from gemel.validation import as_count

if TYPE_CHECKING:
    from gemel.classify import Classifier

Location = str | os.PathLike[str]

# One dealing of a few patients into folds says little.
FEW_SETS, USUAL_REPEATS = 500, 5


def assess(
    classifier: Classifier,
    training: Examples,
    test: Examples | None = None,
    *,
    repeats: int | None = None,
    positive: Label | None = None,
    checkpoints: Path | None = None,
    force: bool = False,
    progress: bool | Listener | None = None,
) -> Assessment:
    """Fit `classifier` on `training`, and score it on `test` or, with none, by cross-validation.

    The texts of `test` are kept out of pretraining and of the head. No score is one that chose a setting.
    `repeats` deals the folds so many times: by default once, or five times for a few sets of images.
    The class `positive` gets AUROC, sensitivity and specificity; for images or sounds of two classes, by
    default the second. The result is of the first label column, and holds the `others`.
    The time for fine-tuning is shared by the classifier and the fits that score it.
    `checkpoints` and `force` are as in `Classifier.study`.
    """
    notes: list[str] = []

    def notify(note: str) -> None:
        notes.append(note)
        warn(note)

    for note in training.notes:
        notify(note)
    if repeats is not None and as_count(repeats, "The repeats", 1) > 1 and test is not None:
        raise GemelError("Test rows make one split, which cannot be repeated; drop them or the repeats.")
    if test is not None:
        if not test:
            raise GemelError("There are no test rows; give some, or none to cross-validate.")
        test = test.spelt_as(training.labels)
        training = rows_apart(training, test, notify)
    known = dict.fromkeys(label for at in range(training.width) for label in training.column(at).labels)
    if positive is not None and str(positive) not in map(str, known):
        raise GemelError(f"There is no class {positive!r}; give --positive one of {listed(known)}.")
    listener = as_listener(progress)
    with _withholding(classifier, test, notify):
        study = classifier.study(
            training.texts,
            training.labels,
            training.groups,
            progress=listener,
            checkpoints=checkpoints,
            force=force,
        )
    study.names = training.names or study.names
    are_media = study.model.kind != "text"
    few_sets = are_media and study.are_sets and len(training) <= FEW_SETS and not test
    repeats = repeats or (USUAL_REPEATS if few_sets and not study.is_slow else 1)
    study.expect(0 if test else FOLDS * repeats if repeats > 1 else 1)
    kind = "sets" if study.are_sets else "rows"
    listener(Progress(f"Fitting on {len(training):,} labelled {kind}, and scoring on held-out ones."))
    classifier.fit_study(study)
    trial = (
        on_test_rows(classifier, study, test) if test else on_folds(study, training, classifier.seed, repeats)
    )
    if trial and (unlearnable := max(trial.unlearnable)):
        notify(
            f"{unlearnable:,} of the {len(trial.examples):,} held-out rows have a class that the rows "
            "trained on lack, and count as mistakes; label more rows of each class."
        )
    if trial and (warning := trial.overlap.warning()):
        notify(warning)
    columns = [
        Assessment(
            scores={},
            verdict=NO_VERDICT,
            method=_method(
                trial, len(training), repeats, study.model.kind, pretrained_here=classifier.model is None
            ),
            rows=(),
            classes=tuple(classes.tolist()),
            training_rows=len(training),
            mix=classifier.mixes_.get(name),
            history=study.model.history,
            notes=(*notes, *study.model.history.notes),
            column=name,
            tuning=classifier.tuning_,
            repeats=repeats,
            kind=study.model.kind,
            positive=_positive(classes.tolist(), positive, by_default=are_media),
        )
        for name, classes in classifier.labels_.items()
    ]
    first, *others = (scored(each, trial, at, study) if trial else each for at, each in enumerate(columns))
    return replace(first, others=tuple(others))


def assess_classifier(
    classifier: Classifier, data: Location | Sequence[Location] | Examples, reading: Reading = DEFAULT_READING
) -> ClassifierScore:
    """Score a fitted classifier on labelled files, or on `Examples`.

    A row is right if all its labels are; `reading.label` picks some of the classifier's label columns.
    """
    if not isinstance(data, Examples):
        paths = [Path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]
        media = classifier.model_.kind != "text"
        data = read_division(paths, classifier.reading(reading), media=media, until=classifier.until).training
        _refuse_training_files(classifier, paths)
    columns = _columns_scored(list(classifier.labels_), data)
    known = [list(classifier.labels_.values())[at].tolist() for at in columns]
    classes: list[Any] = known[0] if len(known) == 1 else list(product(*known))
    examples = data.spelt_as(classes)
    truth = class_numbers(examples, classes)
    if len(unknown := np.flatnonzero(truth >= len(classes))):
        reading.notify(
            f"{examples.places[unknown[0]]} has the label {examples.labels[unknown[0]]!r}, which the "
            f"classifier never saw; such rows ({len(unknown):,}) count as mistakes."
        )
    chances = classifier.probabilities(examples.texts)
    predicted = np.ravel_multi_index([chances[at].argmax(axis=1) for at in columns], [*map(len, known)])
    majority = np.full(len(truth), np.bincount(truth).argmax())
    return ClassifierScore(len(truth), score(examples, truth, predicted), score(examples, truth, majority))


def _refuse_training_files(classifier: Classifier, paths: Sequence[Path]) -> None:
    for digest, path in digest_files(paths).items() if classifier.file_digests_ else ():
        if digest in classifier.file_digests_:
            raise GemelError(
                f"The classifier was trained on {path}, so a score on it would mean nothing; "
                "give other labelled rows, or read the held-out score in its report.html."
            )


def _positive(classes: Sequence[Label], named: Label | None, *, by_default: bool) -> Label | None:
    usual = classes[1] if by_default and len(classes) == 2 else None
    return next((each for each in classes if str(each) == str(named) and named is not None), usual)


def _columns_scored(names: Sequence[str], examples: Examples) -> list[int]:
    found = [names.index(name) for given in examples.names for name in matches(given, names)[:1]]
    if len(found) == examples.width:
        return found
    if len(names) != examples.width:
        raise GemelError(
            f"The classifier predicts {listed(names)}; name those columns, or one, with --label."
        )
    return list(range(len(names)))


@contextmanager
def _withholding(
    classifier: Classifier, test: Examples | None, notify: Callable[[str], None]
) -> Iterator[None]:
    unlabelled = classifier.unlabelled
    if test and unlabelled is not None:
        if isinstance(as_sets(test.texts[:1]).items[0], str):
            classifier.unlabelled = documents_apart(read_documents(unlabelled), test, notify)
        else:
            classifier.unlabelled = items_apart(list_media(unlabelled), test, notify)
    try:
        yield
    finally:
        classifier.unlabelled = unlabelled


def _method(
    trial: Trial | None, training_rows: int, repeats: int, kind: str, *, pretrained_here: bool
) -> str:
    if trial is None:
        return (
            "Nothing was scored, because no row can be held out with its class left to learn from; "
            f"label several different {kind}s, of different groups, for each class."
        )
    rows = len(trial.examples) // repeats
    if trial.folds:
        which = "" if rows == training_rows else f"{rows:,} of "
        subject = f"Each of {which}the {training_rows:,} labelled rows"
        if repeats > 1:
            subject = (
                f"In each of {repeats} rounds of cross-validation, each of {which}the {training_rows:,} rows"
            )
        how = (
            f"{subject} was predicted by a classifier that was fitted, settings and all, "
            "without that row's fold"
        )
        seen = f"the held-out rows' {kind}s, but not their labels, were in pretraining"
    else:
        how = (
            f"The {rows:,} test rows were predicted by a classifier that was fitted, settings and all, "
            f"on the {training_rows:,} training rows"
        )
        seen = "the test rows were kept out of pretraining too"
    unknown = f"the model was pretrained beforehand, and may have seen these {kind}s"
    return f"{how}; {seen if pretrained_here else unknown}."
