"""`assess` fits a classifier and scores it beside its baselines; `score_classifier` scores a fitted one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Any

import numpy as np

from gemel.classify import encode_labels, fit_head
from gemel.classify.descriptions import match_descriptions
from gemel.classify.labels import Classes, class_numbers, match_columns
from gemel.classify.positives import fit_ranking, has_positives_alone, name_negatives
from gemel.data import Dataset, Reading, as_dataset, infer_groups, load_dataset
from gemel.data.dataset import DRAWS, RANDOM
from gemel.data.files import Locations
from gemel.data.labels import Label, each_label, match_classes
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import listed
from gemel.errors import GemelError, warn
from gemel.evaluation.classifiers.cross_validation import (
    afford_folds,
    cross_val_predict,
    make_folds,
    predict_pile,
    predict_test_rows,
    share_time,
)
from gemel.evaluation.classifiers.leakage import (
    Notify,
    check_near_duplicates,
    describe_excluded,
    drop_test_overlap,
)
from gemel.evaluation.classifiers.metrics import score_predictions
from gemel.evaluation.classifiers.ordinal import add_ordinal_scores
from gemel.evaluation.classifiers.pile import estimate_pile
from gemel.evaluation.classifiers.ranking import assess_ranking
from gemel.evaluation.classifiers.results import Assessment, ClassifierScore
from gemel.evaluation.classifiers.scoring import explain_surest, score_column
from gemel.evaluation.classifiers.tags import assess_tags, score_tagger
from gemel.evaluation.classifiers.verdict import NO_VERDICT, UNSCORED
from gemel.evaluation.classifiers.wrong_labels import find_wrong_labels, predict_training_rows
from gemel.model import Model, image_shapes
from gemel.progress import Listener, Progress, as_listener
from gemel.validation import as_count
from gemel.vectors.splits import FOLDS

if TYPE_CHECKING:
    from gemel.classify.classifier import BaseClassifier

# One split of a few patients into folds says little.
FEW_SETS, REPEATS_OF_FEW = 500, 5


class Examples:
    """`Examples.of` makes the labelled rows that `assess` takes."""

    @staticmethod
    def of(
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        item: str | Sequence[str] | None = None,
        meta: Sequence[str] = (),
        drawn: Sequence[str | None] = (),
    ) -> Dataset:
        """Return a `Dataset` of whatever `Classifier.fit` takes. `item` and `meta` are the classifier's.

        `drawn` has each row's `Suggestion.drawn`, or None for a row that was not suggested.
        """
        data, drawn = as_dataset(X, y, groups, item=item, meta=meta), list(drawn)
        if drawn and (len(drawn) != len(data) or set(drawn) - {*DRAWS, None}):
            raise GemelError(
                f"drawn does not suit the {len(data):,} rows; give each None or one of {listed(DRAWS)}."
            )
        return replace(data, drawn=drawn or data.drawn)


def assess(
    classifier: BaseClassifier,
    training: Dataset,
    test: Dataset | None = None,
    *,
    repeats: int | None = None,
    positive: Label | None = None,
    find_groups: bool = True,
    checkpoints: Path | None = None,
    force: bool = False,
    progress: bool | Listener | None = None,
) -> Assessment:
    """Fit `classifier` on `training`, and score it on test rows or, with none, by cross-validation.

    The test rows are `test`, or those that `training` marks. They are kept out of pretraining and of the
    head, and no score is one that chose a setting. The result is of the first label column, with `others`.
    `repeats` cross-validates so many times: by default once, or five times for a few sets of images.
    The class `positive` gets AUROC, sensitivity and specificity; for images or sounds of two classes, by
    default the second. With `find_groups`, rows are grouped by a column such as `user_id`, if they have one.
    The time for fine-tuning is shared by the classifier and the fits that score it.
    `checkpoints` is a folder in which pretraining can be resumed; `force` gives up another run there.
    """
    notes, excluded, listener = list[str](), list[int](), as_listener(progress)

    def notify(note: str) -> None:
        notes.append(note)
        warn(note)

    # Check everything, and then take the steps of `Classifier.fit`.
    model = classifier.given_model()
    data = classifier.as_dataset(training, model=model)
    pretraining = {
        "out": checkpoints,
        "resume": checkpoints is not None,
        "force": force,
        "progress": listener,
    }
    if classifier.lacks_labels(data):
        if test:
            raise GemelError("There are test rows but no labels; fit without them, and evaluate on them.")
        return _assess_descriptions(classifier.fit_descriptions(model, data, **pretraining))
    train, marked, unlabelled = data.split()
    test = marked if test is None else _align(classifier.as_dataset(test, model=model), train)
    train = _keep_apart(train, test, find_groups, notify)
    described = match_descriptions(classifier.descriptions, train)
    if is_ranking := has_positives_alone(train, described):
        train = classifier.add_negatives(train, unlabelled, test)
    classes, labels = encode_labels(train, described)
    config = replace(classifier.check_parameters(train, classes), listener=listener)
    if rowless := [name for name in described if all(name not in each for each in train.labels.values())]:
        notify(f"No training row has the class {listed(rowless)}, which is known by its description alone.")
    repeats = _choose_repeats(repeats, train, test, is_slow=config.finetune is not None)
    if train.has_tags and positive is not None:
        raise GemelError("--positive is for classes; drop it, since the report has a row for each tag.")
    positives = [None] if train.has_tags else _choose_positives(positive, classes, train.kind)

    features = classifier.featurize(
        model, train, unlabelled, test, on_excluded=excluded.append, **pretraining
    )
    if test and excluded:
        notify(describe_excluded(test, excluded[0]))
    notes += _describe_published(features.model)
    noun = "sets" if train.is_sets else "rows"
    which = "labelled and unlabelled" if is_ranking else "labelled"
    listener(Progress(f"Fitting on {len(train):,} {which} {noun}, and scoring on held-out ones."))
    each_fit = share_time(config, 0 if test else FOLDS * repeats if repeats > 1 else 1)
    ranking = fit_ranking(features, labels, config) if is_ranking else None
    head = ranking.head if ranking else fit_head(features, labels, each_fit)
    classifier.set_fitted(features, classes, head)
    if ranking:
        return assess_ranking(classifier, ranking, train, test, notes)

    held_out = None
    if test:
        held_out = predict_test_rows(train, features, labels, each_fit, head, test)
        check_near_duplicates(features, test, notify)
    elif folds := make_folds(labels, train.group_ids, config.seed, repeats):
        if head.finetuning and repeats == 1:
            each_fit, folds = afford_folds(config, head.finetuning.history.seconds, folds)
        if held_out := cross_val_predict(train, features, labels, each_fit, folds):
            check_near_duplicates(features, folds[: len(folds) // repeats], notify)
    if held_out and held_out.unlearnable:
        label = "tag" if train.has_tags else "class"
        is_named = config.descriptions and not head.finetuning
        outcome = "only its name can tell" if is_named else "count as mistakes"
        notify(
            f"{held_out.unlearnable:,} of the {len(held_out.data):,} held-out rows have a {label} that the "
            f"rows trained on lack, and {outcome}; label more rows of each {label}."
        )

    on_pile = held_out and predict_pile(features, held_out.heads, unlabelled)
    _note_skipped(train, unlabelled, notify)

    scored_rows = len(held_out.data) // repeats if held_out else 0
    out_of_fold = [] if train.has_tags else predict_training_rows(features, labels, config, held_out)
    assessments = []
    for column, name in enumerate(classes):
        assessment = Assessment(
            scores={},
            verdict=NO_VERDICT,
            method=_describe_method(
                train, scored_rows, repeats, tested=bool(test), pretrained_here=not model
            ),
            rows=(),
            classes=tuple(classes[name].tolist()),
            training_rows=len(train),
            hyperparameters=classifier.hyperparameters_.get(name),
            history=features.model.history,
            notes=(*notes, *features.model.history.notes),
            column=name,
            finetuning=head.finetuning,
            repeats=repeats,
            kind=train.kind,
            intensities=next((each.intensities for each in image_shapes(features.model.encoder)), None),
            positive=positives[column],
            tag_thresholds=classifier.thresholds_,
        )
        if out_of_fold:
            wrong = find_wrong_labels(train, assessment.classes, labels[:, column], out_of_fold[column])
            assessment = replace(assessment, wrong_labels=wrong)
        if held_out and train.has_tags:
            assessment = assess_tags(assessment, held_out, features.model)
        elif held_out:
            assessment = explain_surest(
                score_column(assessment, held_out, column), held_out, column, features.model
            )
        if held_out:
            answers = held_out.decisions["gemel"][column], on_pile[column] if on_pile else None
            counts = Counter(() if test else each_label(train.labels[name]))
            lone = {label for label, count in counts.items() if count == 1} - described.keys()
            pile = estimate_pile(
                held_out.data, name, assessment.classes, *answers, by_folds=not test, lone=lone
            )
            assessment = replace(assessment, pile=pile)
        assessments.append(assessment)
    return replace(assessments[0], others=tuple(assessments[1:]))


def _assess_descriptions(classifier: BaseClassifier) -> Assessment:
    ((column, classes),), history = classifier.labels_.items(), classifier.model_.history
    return Assessment(
        scores={},
        verdict=UNSCORED,
        method="Nothing was scored, because no row has a label.",
        rows=(),
        classes=tuple(classes.tolist()),
        training_rows=0,
        hyperparameters=classifier.hyperparameters_[column],
        history=history,
        notes=(*_describe_published(classifier.model_), *history.notes),
        column=column,
    )


def score_classifier(
    classifier: BaseClassifier, data: Locations | Dataset, reading: Reading = DEFAULT_READING
) -> ClassifierScore:
    """Score a fitted classifier on labelled files, or on a `Dataset`.

    A row is right if all its labels are; `reading.label` picks some of the classifier's label columns.
    """
    classes = {name: each.tolist() for name, each in classifier.labels_.items()}
    if not isinstance(data, Dataset):
        kind, remembered = classifier.model_.kind, classifier.reading(reading)
        data = load_dataset(data, reading=remembered, until=classifier.until, classes=classes, kind=kind)
    if seen := [path for digest, path in data.file_digests.items() if digest in classifier.file_digests_]:
        raise GemelError(
            f"The classifier was trained on {seen[0]}, so a score on it would mean nothing; "
            "give other labelled rows, or read the held-out score in its report.html."
        )
    data = data.take(np.flatnonzero(data.is_labelled))
    classifier.check_labels(data)
    if classifier.has_tags_:
        return score_tagger(classifier, data, reading.notify)
    decisions, truth, predicted = classifier.decide(data), [], []
    for column, labels in zip(
        match_columns(list(data.labels), list(classes)), data.labels.values(), strict=True
    ):
        known = list(classes.values())[column]
        truth.append(class_numbers(name_negatives(labels, known), known))
        predicted.append(decisions[column].predicted)
        if len(unknown := np.flatnonzero(truth[-1] >= len(known))):
            reading.notify(
                f"{data.location(unknown[0])} has the label {labels[unknown[0]]!r}, which the classifier "
                f"never saw; such rows ({len(unknown):,}) count as mistakes."
            )
    combinations = np.unique(np.hstack([truth, predicted]), axis=1, return_inverse=True)[1]
    true, ours = combinations.reshape(2, len(data))
    majority = np.full(len(data), np.bincount(true).argmax())
    scores = [score_predictions(data, true, each) for each in (ours, majority)]
    if len(truth) == 1:  # the `known` classes of the one column may be ordered
        answers = [known[each] for each in predicted[0]], [mode(labels)] * len(data)
        scores = [
            add_ordinal_scores(score, known, labels, each, data.group_ids)
            for score, each in zip(scores, answers, strict=True)
        ]
    return ClassifierScore(len(data), *scores)


def _align(test: Dataset, train: Dataset) -> Dataset:
    """Return the labelled `test` rows in the form of the training rows, with their columns and spelling."""
    if not (test := test.take(np.flatnonzero(test.is_labelled))):
        raise GemelError("There are no test rows; give some, or none to cross-validate.")
    if test.kind != train.kind or (test.is_sets and not train.is_sets):
        raise GemelError("The test rows are of another kind than the training rows; give both in one form.")
    if test.has_tags != train.has_tags:
        raise GemelError("Only one of the test and the training rows has tags; give sets of tags for both.")
    if len(test.labels) != len(train.labels):
        raise GemelError(
            f"{test.location(0)} has {len(test.labels)} label column(s), but the training rows "
            f"{len(train.labels)}; name the same ones with --label."
        )
    given = dict(zip(match_columns(list(test.labels), list(train.labels)), test.labels.values(), strict=True))
    labels = {
        name: match_classes(given[at], [*{*each_label(own)}])
        for at, (name, own) in enumerate(train.labels.items())
    }
    return replace(test, labels=labels, is_sets=train.is_sets)


def _keep_apart(train: Dataset, test: Dataset | None, find_groups: bool, notify: Notify) -> Dataset:
    train, note = infer_groups(train, test) if find_groups else (train, None)
    if note:
        notify(note)
    return drop_test_overlap(train, test, notify) if test else train


def _note_skipped(train: Dataset, unlabelled: Dataset, notify: Notify) -> None:
    random = unlabelled.take(row for row, how in enumerate(unlabelled.drawn) if how == RANDOM)
    if skipped := len(set(random.keys) - set(train.keys)):
        notify(
            f"Rows that were drawn at random ({skipped:,}) have no label. If they were skipped for being "
            "hard, the score on the pile is too high; label them too."
        )


def _choose_repeats(repeats: int | None, train: Dataset, test: Dataset | None, *, is_slow: bool) -> int:
    if repeats is None:
        are_few_patients = train.kind != "text" and train.is_sets and len(train) <= FEW_SETS
        return REPEATS_OF_FEW if are_few_patients and not (test or is_slow) else 1
    if as_count(repeats, "The repeats", 1) > 1 and test:
        raise GemelError("Test rows make one split, which cannot be repeated; drop them or the repeats.")
    return int(repeats)


def _choose_positives(positive: Label | None, classes: Classes, kind: str) -> list[Label | None]:
    """Return for each label column the class to diagnose, if any."""
    by_name = [{str(label): label for label in each.tolist()} for each in classes.values()]
    if positive is not None and not any(str(positive) in each for each in by_name):
        known = dict.fromkeys(label for each in by_name for label in each.values())
        raise GemelError(f"There is no class {positive!r}; give --positive one of {listed(known)}.")
    defaults = [[*each.values()][1] if kind != "text" and len(each) == 2 else None for each in by_name]
    if positive is None:
        return defaults
    return [each.get(str(positive), default) for each, default in zip(by_name, defaults, strict=True)]


def _describe_published(model: Model) -> list[str]:
    """Return a note for a teacher, and for each published model that stands beside another."""
    teacher = model.recipe and model.recipe.teacher
    notes = [f"The teacher was {teacher}; its own training counts as pretraining."] if teacher else []
    return notes + [
        f"The published model {each.shape.encoder} is used too; its own training counts as pretraining."
        for each in model.encoder.members
        if each.is_published and each.shape and each is not model.encoder
    ]


def _describe_method(train: Dataset, rows: int, repeats: int, *, tested: bool, pretrained_here: bool) -> str:
    """Return the report's sentence on how so many `rows` were scored."""
    if not rows:
        return (
            "Nothing was scored, because no row can be held out with its class left to learn from; "
            f"label several different {train.kind}s, of different groups, for each class."
        )
    fitted = "predicted by a classifier that was fitted, settings and all,"
    if tested:
        how = f"The {rows:,} test rows were {fitted} on the {len(train):,} training rows"
        seen = "the test rows were kept out of pretraining too"
    else:
        which = f"{'' if rows == len(train) else f'{rows:,} of '}the {len(train):,}"
        subject = f"Each of {which} labelled rows"
        if repeats > 1:
            subject = f"In each of {repeats} rounds of cross-validation, each of {which} rows"
        how = f"{subject} was {fitted} without that row's fold"
        seen = f"the held-out rows' {train.kind}s, but not their labels, were in pretraining"
    unknown = f"the model was pretrained beforehand, and may have seen these {train.kind}s"
    return f"{how}; {seen if pretrained_here else unknown}."
