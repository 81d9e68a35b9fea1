"""The assessment of a classifier that was fitted on positives alone, which is scored as a ranking."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from gemel.classify.labels import class_numbers
from gemel.classify.positives import Ranking
from gemel.data import Dataset
from gemel.evaluation.classifiers.metrics import Diagnosis, diagnose
from gemel.evaluation.classifiers.results import Assessment
from gemel.evaluation.classifiers.verdict import Verdict

if TYPE_CHECKING:
    from gemel.classify.classifier import BaseClassifier


def assess_ranking(
    classifier: "BaseClassifier", ranking: Ranking, train: Dataset, test: Dataset | None, notes: Sequence[str]
) -> Assessment:
    """Return an assessment without scores, whose method gives the AUROC against the pile and test rows."""
    ((column, classes),) = classifier.labels_.items()
    label, truth = classes.tolist()[ranking.positive], class_numbers(train.labels[column], classes.tolist())
    positives = int(np.sum(truth == ranking.positive))
    found = diagnose(ranking.held_out, truth, ranking.positive, train.group_ids, ranking.folds)
    method = (
        f"Every label is {label!r}, so {len(train) - positives:,} unlabelled rows stood in for the others. "
        f"Held-out {label!r} rows rank above them with an AUROC of {_format(found)}; "
        f"any {label!r} among them lowers that. At most about {ceil(100 * ranking.most)}% of the pile "
        f"is {label!r}, and it may be far less; for an estimate, label a round from gemel suggest. "
    )
    on_test = None
    if test:
        truth, (decision,) = class_numbers(test.labels[column], classes.tolist()), classifier.decide(test)
        on_test = diagnose(decision, truth, ranking.positive, test.group_ids, np.zeros_like(truth))
    if test and on_test:
        method += f"On the {len(test):,} test rows, the classifier's AUROC is {_format(on_test)}."
    else:
        method += f"Accuracy and precision were not scored, since no row is known not to be {label!r}."
    advice = (
        f"This classifier is a ranking: run predict with --probabilities and sort by probability_{label}. "
        "Its predictions and their confidence are unchecked until you label rows of both kinds."
    )
    history = classifier.model_.history
    return Assessment(
        scores={},
        verdict=Verdict("unclear", advice, {}),
        method=method,
        rows=(),
        classes=tuple(classes.tolist()),
        training_rows=positives,
        hyperparameters=classifier.hyperparameters_.get(column),
        history=history,
        notes=(*notes, *history.notes),
        column=column,
        finetuning=classifier.finetuning_,
        kind=train.kind,
        positive=label,
    )


def _format(diagnosis: Diagnosis | None) -> str:
    if diagnosis is None:
        return "unknown size"
    return f"{diagnosis.auroc.value:.2f} ({diagnosis.auroc.low:.2f} to {diagnosis.auroc.high:.2f})"
