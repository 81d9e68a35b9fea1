"""What assessing a classifier gives: frozen records, from which the page and the printed table are made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gemel.classify import Explanation, Hyperparameters
from gemel.classify.heads.head import FinetuneResult
from gemel.data.labels import Label, Tags
from gemel.evaluation.classifiers.metrics import Diagnosis, Estimate, Score
from gemel.evaluation.classifiers.pile import PileEstimate
from gemel.evaluation.classifiers.verdict import Verdict
from gemel.history import History
from gemel.media import Intensities

# The systems that may be scored, in the order shown, with their titles.
SYSTEMS = {
    "gemel": "This classifier",
    "items": "The items alone",
    "metadata": "The metadata alone",
    "counts": "The count of items and visits",
    "untrained": "With the untrained encoder",
    "tfidf": "TF-IDF alone",
    "majority": "The majority class",
}
NO_METADATA = "The labels gave the metadata no weight, so the saved classifier does not read it."
NO_DEVICE = "gemel is research software and no medical device; base no diagnosis or treatment on it."


@dataclass(frozen=True, slots=True)
class Answer:
    prediction: Label | Tags
    confidence: float


@dataclass(frozen=True, slots=True)
class HeldOutRow:
    """A labelled row, and what each system answered without having seen its label."""

    place: str
    text: Any  # a text, a listed image or sound, or a set of those
    label: Label | Tags
    answers: Mapping[str, Answer]

    @property
    def answer(self) -> Answer:
        return self.answers["gemel"]


@dataclass(frozen=True, slots=True)
class WrongLabel:
    """A training row whose label is probably wrong, to a classifier that had not seen it."""

    place: str
    text: Any
    label: Label
    probability: float  # of the label
    prediction: Label


@dataclass(frozen=True)
class Threshold:
    """The held-out rows that `--min-confidence` would leave answered."""

    confidence: float
    rows: int
    accuracy: Estimate


@dataclass(frozen=True)
class Explained:
    row: HeldOutRow
    explanation: Explanation  # by the classifier that had not seen the row's label


@dataclass(frozen=True)
class TagResult:
    """One tag on the held-out rows."""

    tag: Label
    labelled: int  # the rows that have it,
    predicted: int  # that the classifier gave it,
    found: int  # and both
    f1: Mapping[str, Estimate]  # by system


@dataclass(frozen=True)
class Assessment:
    """Of one label column. `scores` and `rows` are empty where the labels are too few to hold any out."""

    scores: Mapping[str, Score]
    verdict: Verdict
    method: str
    rows: tuple[HeldOutRow, ...]
    classes: tuple[Label, ...]
    training_rows: int
    hyperparameters: Hyperparameters | None  # of the fitted classifier's head, if that is linear
    history: History
    notes: tuple[str, ...]  # what the reader should know about the scores and the model
    column: str = "1"
    explained: tuple[Explained, ...] = ()  # each class's surest rows
    others: tuple[Assessment, ...] = ()  # of the further label columns
    finetuning: FinetuneResult | None = None  # if it is not
    kind: str = "text"  # of the items
    intensities: Intensities | None = None  # by which the model reads images
    positive: Label | None = None  # the class that the diagnoses are of
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)  # by system
    repeats: int = 1  # of the cross-validation; `rows` has a row once for each
    thresholds: tuple[Threshold, ...] = ()
    wrong_labels: tuple[WrongLabel, ...] = ()  # the least likely first
    pile: PileEstimate | None = None  # where there is a pile, or the labels record how they were drawn
    # Of tags alone:
    tag_thresholds: Mapping[Label, float] = field(default_factory=dict)  # of the fitted classifier
    tags: tuple[TagResult, ...] = ()  # the worst first

    @property
    def held_out(self) -> int:
        return len(self.rows) // self.repeats

    @property
    def ignores_metadata(self) -> bool:
        """Whether the evidence left the fitted classifier without the metadata that it was given."""
        return bool(self.hyperparameters and self.hyperparameters.weights.get("metadata") == 0)

    @property
    def titles(self) -> dict[str, str]:
        titles = SYSTEMS | ({"majority": "The commonest tags"} if self.tag_thresholds else {})
        if "metadata" not in self.scores:
            return titles
        return titles | {
            "gemel": f"The {self.kind}s with metadata",
            "items": f"The {self.kind}s alone",
        }

    @property
    def are_sets(self) -> bool:
        return bool(self.rows) and isinstance(self.rows[0].text, list | tuple)

    @property
    def self_training(self) -> float:
        """Its weight; 0 where the head learned nothing from unlabelled rows."""
        return self.hyperparameters.self_training if self.hyperparameters else 0


@dataclass(frozen=True)
class ClassifierScore:
    """A fitted classifier on labelled rows, beside always answering their commonest label."""

    rows: int
    classifier: Score
    majority: Score
