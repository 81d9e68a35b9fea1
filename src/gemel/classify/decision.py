"""From logits to probabilities and a decision. Every head's predictions pass through here, and only here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gemel.vectors.encoder import Ints
from gemel.vectors.logistic import softmax

Doubles = NDArray[np.float64]
Bools = NDArray[np.bool_]

TIE_BREAK = 1e-9  # too small to show in a confidence


class Decision(NamedTuple):
    """The answers in one label column."""

    probabilities: Doubles  # (rows, classes)
    predicted: NDArray[Any]  # each row's class, by its number; of tags, booleans like the probabilities
    confidence: Doubles  # the probability that it is right

    @staticmethod
    def from_probabilities(probabilities: Doubles) -> Decision:
        return Decision(probabilities, probabilities.argmax(axis=1), probabilities.max(axis=1))

    @staticmethod
    def from_tags(probabilities: Doubles, predicted: Bools) -> Decision:
        """The confidence is that in the whole set of tags, as if they were independent."""
        return Decision(
            probabilities, predicted, np.where(predicted, probabilities, 1 - probabilities).prod(axis=1)
        )

    @staticmethod
    def concat(parts: Sequence[Decision]) -> Decision:
        return Decision(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> Decision:
        return Decision(self.probabilities[rows], self.predicted[rows], self.confidence[rows])


@dataclass(frozen=True)
class LabelHierarchy:
    """How a fine label column determines a coarse one, as bot, female or male determines bot or human."""

    fine: int  # the number of that column
    parents: Sequence[int]  # the coarse class of each fine one
    classes: int  # of the coarse column

    def marginalise(self, fine: Doubles) -> Doubles:
        """Return the sums of the `fine` probabilities, whose best class always holds the best fine one.

        With 0.4 for bot, 0.3 for female and 0.3 for male, plain sums would answer both bot and human.
        So classes that would lead the best fine one's are levelled with it.
        """
        members = np.eye(self.classes)[list(self.parents)]
        sums, own = fine @ members, members[fine.argmax(axis=1)]
        leading = sums >= (sums * own).sum(axis=1, keepdims=True)
        level = np.mean(sums, axis=1, where=leading, keepdims=True)
        return np.where(leading, level - TIE_BREAK * (1 - own), sums)


Hierarchies = Mapping[int, LabelHierarchy]  # by the number of the coarse column


def decide(
    logits: Mapping[int, Doubles], hierarchies: Hierarchies, thresholds: Doubles | None = None
) -> list[Decision]:
    """Return each label column's decision from its `logits`, or a coarse column's from the fine one's.

    With `thresholds`, the one column is of tags, and its logits are their log-odds.
    """
    if thresholds is not None:
        return [Decision.from_tags(expit(logits[0]), expit(logits[0]) >= thresholds)]
    proba = {column: softmax(each) for column, each in logits.items()}
    proba |= {column: each.marginalise(proba[each.fine]) for column, each in hierarchies.items()}
    return [Decision.from_probabilities(proba[column]) for column in sorted(proba)]


def decide_row(logits: Doubles, hierarchy: LabelHierarchy | None) -> tuple[Decision, NDArray[np.bool_]]:
    """Return the decision for one row, and which of its `logits` count for the predicted class.

    For a coarse column, they are the logits of the fine one.
    """
    proba = softmax(logits)
    decision = Decision.from_probabilities(hierarchy.marginalise(proba) if hierarchy else proba)
    return decision, np.equal(hierarchy.parents if hierarchy else range(logits.shape[1]), decision.predicted)


def decide_tag(log_odds: float) -> Decision:
    """Return, for an explanation, the decision that one row has a tag: the class 1 of no and yes."""
    probability = expit(np.array([log_odds], np.float64))
    return Decision(np.column_stack([1 - probability, probability]), np.ones(1, np.int64), probability)


def find_hierarchies(labels: Ints, rows: Ints) -> Hierarchies:
    """Return the columns of `labels`, (rows, columns), that another one determines in these `rows`."""
    classes, labels = (labels.max(axis=0) + 1).tolist(), labels[rows]
    finest_first = sorted(range(len(classes)), key=lambda column: -len(np.unique(labels[:, column])))
    found: dict[int, LabelHierarchy] = {}
    for at, column in enumerate(finest_first):
        for fine in (each for each in finest_first[:at] if each not in found):
            parents = np.zeros(classes[fine], np.intp)
            parents[labels[:, fine]] = labels[:, column]
            if np.array_equal(parents[labels[:, fine]], labels[:, column]):
                found.setdefault(column, LabelHierarchy(fine, parents.tolist(), classes[column]))
    return found
