"""What a Classifier asks of the thing that it has fitted, and the records of its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gemel.data import Sets
from gemel.storage.bundle import Bundle

Chances = NDArray[np.float64]  # (rows, classes)


@dataclass(frozen=True)
class Word:
    word: str
    effect: float


@dataclass(frozen=True, eq=False)
class Heat:
    """Where a learned attention layer looks. A map has a share for each patch, and sums to one."""

    picture: NDArray[np.uint8]  # (height, width, channels): the item as the encoder sees it
    overall: NDArray[np.float32]  # (rows, columns): the one map for all classes
    classes: NDArray[np.float32]  # (classes, rows, columns): one map a class, in the order of `classes_`
    predicted: int  # the place of the prediction among those


@dataclass(frozen=True)
class Fact:
    """A value of the metadata that speaks for the prediction. `value` is None for a gap."""

    name: str
    value: str | None
    effect: float

    def __str__(self) -> str:
        return f"{self.name}: {'not given' if self.value is None else self.value}"


@dataclass(frozen=True)
class Reason:
    """An item, and the words in it that speak most for the prediction.

    An `effect` is about how far the log-odds of the prediction would fall without that item or word.
    """

    index: int  # within its set
    item: Any
    effect: float
    words: tuple[Word, ...] = ()
    heat: Heat | None = None  # of the deciding image or sound, if it was asked for


@dataclass(frozen=True)
class Habit:
    """A trait of a whole set, such as its share of repeated texts, that speaks for the prediction."""

    name: str
    rank: float  # among the sets that the classifier learned from: 0 has the least of it, and 1 the most
    effect: float

    def __str__(self) -> str:
        return f"{self.name}: {'low' if self.rank < 1 / 3 else 'high' if self.rank > 2 / 3 else 'middling'}"


@dataclass(frozen=True)
class Explanation:
    prediction: Any
    confidence: float
    items: tuple[Reason, ...]  # the strongest first; for a single item, itself
    habits: tuple[Habit, ...] = ()
    facts: tuple[Fact, ...] = ()


class Predictor(Protocol):
    """It knows a class by its number, and a label column by its place."""

    def probabilities(self, rows: Sets) -> Sequence[Chances]:
        """One matrix for each label column."""

    def explain(self, rows: Sets, column: int, most: int) -> list[Explanation]:
        """For each row, with its `most` deciding items."""

    def to_bundle(self) -> Bundle:
        """Its kind names the reader in `classify.saved.PREDICTORS`."""
