"""Where a classifier goes wrong: by class, by row and by confidence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gemel.evaluation.classifiers.examples import Label
from gemel.evaluation.classifiers.findings import HeldOutRow

MOST_CLASSES = 100  # a matrix of more is too wide to read
MOST_PAIRS, MOST_MISTAKES = 10, 12
THRESHOLDS = (0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Confusion:
    classes: Sequence[Label]  # all that were labels or predictions
    shown: Sequence[Label]  # those in the matrix: the ones with the most mistakes, if there are too many
    counts: Counter[tuple[Label, Label]]  # of (label, prediction)
    labelled: Mapping[Label, int]
    predicted: Mapping[Label, int]
    commonest: Sequence[tuple[Label, Label]]  # pairs that were mixed up


@dataclass(frozen=True)
class Threshold:
    confidence: float
    rows: int
    share: float
    accuracy: float


def confusion_of(rows: Sequence[HeldOutRow]) -> Confusion:
    counts = Counter((row.label, row.answer.prediction) for row in rows)
    labelled, predicted = Counter(row.label for row in rows), Counter(row.answer.prediction for row in rows)
    classes = sorted({*labelled, *predicted}, key=_in_order)
    troubled = sorted(classes, key=lambda name: 2 * counts[name, name] - labelled[name] - predicted[name])
    mixed = [(label, prediction) for (label, prediction), _ in counts.most_common() if label != prediction]
    shown = sorted(troubled[:MOST_CLASSES], key=_in_order)
    return Confusion(classes, shown, counts, labelled, predicted, mixed[:MOST_PAIRS])


def worst_of(rows: Sequence[HeldOutRow]) -> list[HeldOutRow]:
    """The mistakes made with most confidence. A row that several splits held out comes once."""
    wrong = {
        (row.place, id(row.text), row.label): row for row in rows if row.answer.prediction != row.label
    }.values()
    return sorted(wrong, key=lambda row: -row.answer.confidence)[:MOST_MISTAKES]


def thresholds_of(rows: Sequence[HeldOutRow]) -> list[Threshold]:
    """What `--min-confidence` would leave, at each setting that changes it."""
    thresholds: list[Threshold] = []
    for least in THRESHOLDS:
        right = [row.answer.prediction == row.label for row in rows if row.answer.confidence >= least]
        if right and not (thresholds and thresholds[-1].rows == len(right)):
            thresholds.append(Threshold(least, len(right), len(right) / len(rows), sum(right) / len(right)))
    return thresholds


def _in_order(label: Label) -> tuple[int, str]:
    """Numbers by size, also as strings; then names by the alphabet."""
    name = str(label)
    return (0, name.zfill(20)) if name.isdigit() else (1, f"{name.casefold()} {name}")
