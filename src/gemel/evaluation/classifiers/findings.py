"""What assessing a classifier gives: frozen records, from which the page and the printed table are made."""

from collections.abc import Mapping
from dataclasses import dataclass

from gemel.evaluation.classifiers.examples import Label
from gemel.evaluation.classifiers.intervals import Score
from gemel.evaluation.classifiers.verdict import Verdict
from gemel.history import History

# The systems that are scored, in the order shown, with their titles.
SYSTEMS = {
    "gemel": "This classifier",
    "untrained": "With the untrained encoder",
    "tfidf": "TF-IDF alone",
    "majority": "The majority class",
}


@dataclass(frozen=True, slots=True)
class Answer:
    prediction: Label
    confidence: float


@dataclass(frozen=True, slots=True)
class HeldOutRow:
    """A labelled row, and what each system answered without having seen its label."""

    place: str
    text: str
    label: Label
    answers: Mapping[str, Answer]

    @property
    def answer(self) -> Answer:
        return self.answers["gemel"]


@dataclass(frozen=True)
class Assessment:
    """`scores` and `rows` are empty where the labels are too few to hold any out."""

    scores: Mapping[str, Score]
    verdict: Verdict
    method: str
    rows: tuple[HeldOutRow, ...]
    classes: tuple[Label, ...]
    training_rows: int
    weights: Mapping[str, float]  # of the fitted classifier's feature blocks
    regularisation: float
    self_training: float  # its weight; 0 where the head learned nothing from unlabelled texts
    chosen_by: str
    history: History
    notes: tuple[str, ...]  # what the reader should know about the scores and the model


@dataclass(frozen=True)
class ClassifierScore:
    """A fitted classifier on labelled rows, beside always answering their commonest label."""

    rows: int
    classifier: Score
    majority: Score
