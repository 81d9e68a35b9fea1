"""From held-out predictions to an assessment of tags: micro- and macro-F1, and a row for each tag."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gemel.classify.decision import Bools
from gemel.classify.heat import add_heat
from gemel.classify.labels import binarize_tags, name_tags
from gemel.data import Dataset
from gemel.data.labels import each_label, match_classes
from gemel.data.table import listed
from gemel.evaluation.classifiers.cross_validation import HeldOut, predict_commonest_tags
from gemel.evaluation.classifiers.leakage import Notify
from gemel.evaluation.classifiers.metrics import score_tags
from gemel.evaluation.classifiers.results import (
    Answer,
    Assessment,
    ClassifierScore,
    Explained,
    HeldOutRow,
    TagResult,
)
from gemel.evaluation.classifiers.scoring import EXPLAINED_CLASSES, ITEMS_A_ROW, sweep_thresholds
from gemel.evaluation.classifiers.verdict import Comparison, compare, state_verdict
from gemel.model import Model
from gemel.vectors.encoder import Ints

if TYPE_CHECKING:
    from gemel.classify.classifier import BaseClassifier


def assess_tags(assessment: Assessment, held_out: HeldOut, model: Model) -> Assessment:
    """Return `assessment` with every system's scores and answers, and with explanations."""
    data, labels = held_out.data, held_out.data.labels[assessment.column]
    tags, truth = _with_unknown(labels, assessment.classes)
    decisions = {system: each for system, (each,) in held_out.decisions.items()}
    predicted = {system: _widen(each.predicted, truth) for system, each in decisions.items()}
    scored = {system: score_tags(data, truth, each) for system, each in predicted.items()}
    named = {system: name_tags(each, tags) for system, each in predicted.items()}

    def answers(row: int) -> dict[str, Answer]:
        return {
            name: Answer(named[name][row], float(each.confidence[row])) for name, each in decisions.items()
        }

    def describe(tag: int) -> TagResult:
        own, given = truth[:, tag], predicted["gemel"][:, tag]
        f1 = {system: by_tag[tag] for system, (_, by_tag) in scored.items()}
        return TagResult(tags[tag], int(own.sum()), int(given.sum()), int((own & given).sum()), f1)

    repeated = dict(zip(held_out.rows.tolist(), data.rows(), strict=True))  # one object for each set
    rows = tuple(
        HeldOutRow(data.location(at), repeated[row], labels[at], answers(at))
        for at, row in enumerate(held_out.rows)
    )
    comparisons = {
        system: _compare_micro_f1(truth, predicted["gemel"], each, data.group_ids)
        for system, each in predicted.items()
        if system != "gemel"
    }
    is_right = (predicted["gemel"] == truth).all(axis=1)
    assessment = replace(
        assessment,
        scores={system: score for system, (score, _) in scored.items()},
        verdict=state_verdict(comparisons, of_tags=True),
        rows=rows,
        thresholds=tuple(sweep_thresholds(held_out, is_right, decisions["gemel"])),
        tags=tuple(
            sorted(
                map(describe, range(len(tags))),
                key=lambda each: (not each.labelled, each.f1["gemel"].value, -each.labelled),
            )
        ),
    )
    return replace(assessment, explained=_explain_surest(assessment, held_out, model))


def score_tagger(classifier: BaseClassifier, data: Dataset, notify: Notify) -> ClassifierScore:
    """Score a fitted classifier of tags on labelled rows."""
    (labels,), known = data.labels.values(), classifier.classes_.tolist()
    tags, truth = _with_unknown(match_classes(labels, known), known)
    if unknown := tags[len(known) :]:
        notify(f"The classifier never saw the tags {listed(unknown)}, which count as missed.")
    decisions = classifier.decide(data)[0], predict_commonest_tags(truth, len(data))
    return ClassifierScore(
        len(data), *(score_tags(data, truth, _widen(each.predicted, truth))[0] for each in decisions)
    )


def _with_unknown(labels: Sequence[Any], known: Sequence[Any]) -> tuple[list[Any], Bools]:
    """Return the `known` tags and then any others among the `labels`, and which of them each row has."""
    tags = list(dict.fromkeys([*known, *each_label(labels)]))
    return tags, binarize_tags(labels, tags)


def _widen(predicted: Bools, truth: Bools) -> Bools:
    return np.pad(predicted, ((0, 0), (0, truth.shape[1] - predicted.shape[1])))


def _compare_micro_f1(truth: Bools, ours: Bools, theirs: Bools, groups: Ints) -> Comparison:
    """Micro-F1 is a ratio, so it is made linear: each row gets a term, and their mean is the gap."""
    their_f1 = 2 * (theirs & truth).sum() / max(theirs.sum() + truth.sum(), 1)
    found, given = ((ours & each).sum(axis=1) - (theirs & each).sum(axis=1) for each in (truth, True))
    terms = (2 * found - their_f1 * given) * len(truth) / max(ours.sum() + truth.sum(), 1)
    return compare(terms, np.zeros(len(terms)), groups)


def _explain_surest(assessment: Assessment, held_out: HeldOut, model: Model) -> tuple[Explained, ...]:
    """Explain each of the tags most often given in its surest row, by a head that had not seen that row."""
    (decision,) = held_out.decisions["gemel"]
    given = decision.predicted.sum(axis=0)
    tags = [tag for tag in np.argsort(-given, kind="stable")[:EXPLAINED_CLASSES].tolist() if given[tag]]
    shown = (decision.probabilities * decision.predicted).argmax(axis=0)[tags]
    found = [
        held_out.heads[held_out.folds[at]].explain(held_out.data.take([at]), tag, ITEMS_A_ROW)[0]
        for at, tag in zip(shown, tags, strict=True)
    ]
    if model.kind != "text":
        found = [
            add_heat(each, held_out.data.take([at]), tag, held_out.heads[held_out.folds[at]], model)
            for at, tag, each in zip(shown, tags, found, strict=True)
        ]
    return tuple(
        Explained(assessment.rows[at], replace(each, prediction=assessment.classes[tag]))
        for at, tag, each in zip(shown, tags, found, strict=True)
    )
