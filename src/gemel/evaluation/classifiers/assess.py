"""`assess` fits a classifier and scores it beside its baselines."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gemel.classify import encode_labels, fit_head
from gemel.classify.descriptions import match_descriptions
from gemel.classify.features.cache import FeatureCache
from gemel.classify.positives import fit_ranking, has_positives_alone
from gemel.data import Dataset, infer_groups
from gemel.data.labels import Label, each_label
from gemel.data.table import listed
from gemel.errors import GemelError, warn
from gemel.evaluation.classifiers.arguments import align_test_rows, choose_positives, choose_repeats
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
from gemel.evaluation.classifiers.notes import describe_method, describe_published, note_skipped
from gemel.evaluation.classifiers.pile import estimate_pile
from gemel.evaluation.classifiers.ranking import assess_ranking
from gemel.evaluation.classifiers.results import Assessment
from gemel.evaluation.classifiers.scoring import explain_surest, score_column
from gemel.evaluation.classifiers.tags import assess_tags
from gemel.evaluation.classifiers.verdict import (
    NO_VERDICT,
    UNSCORED,
    Verdict,
    with_published,
    without_encoder,
)
from gemel.evaluation.classifiers.wrong_labels import find_wrong_labels, predict_training_rows
from gemel.model import image_shapes
from gemel.progress import Listener, Progress, as_listener
from gemel.vectors.splits import FOLDS

if TYPE_CHECKING:
    from gemel.classify.classifier import BaseClassifier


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
    test = marked if test is None else align_test_rows(classifier.as_dataset(test, model=model), train)
    train = _keep_apart(train, test, find_groups, notify)
    described = match_descriptions(classifier.descriptions, train)
    if is_ranking := has_positives_alone(train, described):
        train = classifier.add_negatives(train, unlabelled, test)
    classes, labels = encode_labels(train, described)
    config = replace(classifier.check_parameters(train, classes), listener=listener)
    if rowless := [name for name in described if all(name not in each for each in train.labels.values())]:
        notify(f"No training row has the class {listed(rowless)}, which is known by its description alone.")
    repeats = choose_repeats(repeats, train, test, is_slow=config.finetune is not None)
    if train.has_tags and positive is not None:
        raise GemelError("--positive is for classes; drop it, since the report has a row for each tag.")
    positives = [None] if train.has_tags else choose_positives(positive, classes, train.kind)

    features = classifier.featurize(
        model, train, unlabelled, test, on_excluded=excluded.append, **pretraining
    )
    if test and excluded:
        notify(describe_excluded(test, excluded[0]))
    notes += describe_published(features.model)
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
        outcome = "it went by the name alone" if is_named else "they count as mistakes"
        notify(
            f"{held_out.unlearnable:,} of the {len(held_out.data):,} held-out rows have a {label} that the "
            f"classifier had no example of, so {outcome}; label more rows of each {label}."
        )

    on_pile = held_out and predict_pile(features, held_out.heads, unlabelled)
    is_all_labelled = features.pile is not None and not len(features.pile)
    note_skipped(train, unlabelled, notify)

    scored_rows = len(held_out.data) // repeats if held_out else 0
    out_of_fold = [] if train.has_tags else predict_training_rows(features, labels, config, held_out)
    assessments = []
    for column, name in enumerate(classes):
        assessment = Assessment(
            scores={},
            verdict=NO_VERDICT,
            method=describe_method(train, scored_rows, repeats, tested=bool(test), pretrained_here=not model),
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
            assessment = replace(assessment, verdict=_qualify(assessment.verdict, features))
        if held_out and not is_all_labelled:
            answers = held_out.decisions["gemel"][column], on_pile[column] if on_pile else None
            counts = Counter(() if test else each_label(train.labels[name]))
            pile = estimate_pile(
                held_out.data,
                name,
                assessment.classes,
                *answers,
                by_folds=not test,
                lone={label for label, count in counts.items() if count == 1} - described.keys(),
                self_trained=len(features.unlabelled_rows) if assessment.self_training else 0,
            )
            assessment = replace(assessment, pile=pile)
        assessments.append(assessment)
    return replace(assessments[0], others=tuple(assessments[1:]))


def _qualify(verdict: Verdict, features: FeatureCache) -> Verdict:
    """Reword the verdict where the untrained baseline differs by less than pretraining, or by more."""
    if "embeddings" not in features.names:
        return without_encoder(verdict)
    is_mixed = len({each.is_published for each in features.model.encoder.members}) > 1
    return with_published(verdict) if is_mixed else verdict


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
        notes=(*describe_published(classifier.model_), *history.notes),
        column=column,
    )


def _keep_apart(train: Dataset, test: Dataset | None, find_groups: bool, notify: Notify) -> Dataset:
    train, note = infer_groups(train, test) if find_groups else (train, None)
    if note:
        notify(note)
    return drop_test_overlap(train, test, notify) if test else train
