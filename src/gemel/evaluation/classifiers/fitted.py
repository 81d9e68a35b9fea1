"""Scoring a classifier that is fitted already, as `gemel evaluate` does."""

from __future__ import annotations

from statistics import mode
from typing import TYPE_CHECKING

import numpy as np

from gemel.classify.labels import class_numbers, match_columns
from gemel.classify.positives import name_negatives
from gemel.data import Dataset, Reading, load_dataset
from gemel.data.files import Locations
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.evaluation.classifiers.metrics import score_predictions
from gemel.evaluation.classifiers.ordinal import add_ordinal_scores
from gemel.evaluation.classifiers.results import ClassifierScore
from gemel.evaluation.classifiers.tags import score_tagger

if TYPE_CHECKING:
    from gemel.classify.classifier import BaseClassifier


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
    if len(truth) > 1:
        reading.notify(f"A row counts as right only if {listed(data.labels)} all are; --label scores one.")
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
