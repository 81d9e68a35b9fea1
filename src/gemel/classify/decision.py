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

UNFAMILIAR = 0.5  # a row of less familiarity is counted as unlike the labelled ones
TIE_BREAK = 1e-9  # too small to show in a confidence


class Decision(NamedTuple):
    """The answers in one label column."""

    probabilities: Doubles  # (rows, classes)
    predicted: NDArray[Any]  # each row's class, by its number; of tags, booleans like the probabilities
    confidence: Doubles  # the probability that it is right
    familiarity: Doubles  # the probability that the row is like the labelled ones

    @staticmethod
    def from_probabilities(probabilities: Doubles) -> Decision:
        familiarity = np.ones(len(probabilities))
        return Decision(probabilities, probabilities.argmax(axis=1), probabilities.max(axis=1), familiarity)

    @staticmethod
    def from_tags(probabilities: Doubles, predicted: Bools) -> Decision:
        """The confidence is that in the whole set of tags, as if they were independent."""
        confidence = np.where(predicted, probabilities, 1 - probabilities).prod(axis=1)
        return Decision(probabilities, predicted, confidence, np.ones(len(confidence)))

    @staticmethod
    def concat(parts: Sequence[Decision]) -> Decision:
        return Decision(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> Decision:
        return Decision(*(each[rows] for each in self))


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
    logits: Mapping[int, Doubles],
    hierarchies: Hierarchies,
    priors: Mapping[int, Doubles],
    familiarity: Doubles,
) -> list[Decision]:
    """Return each label column's decision from its `logits`, or a coarse column's from the fine one's.

    As far as a row is unfamiliar, its logits are not to be trusted, and the `priors` stand in. A row that
    fits no class is predicted wrongly whatever the answer, so that part counts for no confidence.
    """
    trust = familiarity[:, None]
    own = {column: softmax(each) for column, each in logits.items()}
    shrunk = {column: trust * each + (1 - trust) * priors[column] for column, each in own.items()}
    for proba in (own, shrunk):
        proba |= {column: each.marginalise(proba[each.fine]) for column, each in hierarchies.items()}

    def decide_column(column: int) -> Decision:
        predicted = shrunk[column].argmax(axis=1)
        confidence = familiarity * own[column][np.arange(len(predicted)), predicted]
        return Decision(shrunk[column], predicted, confidence, familiarity)

    return [decide_column(column) for column in sorted(own)]


def decide_tags(log_odds: Doubles, thresholds: Doubles, priors: Doubles, familiarity: Doubles) -> Decision:
    """As `decide`, for tags. An unfamiliar row gets none, whatever the priors."""
    own, trust = expit(log_odds), familiarity[:, None]
    shrunk = trust * own + (1 - trust) * priors
    predicted = (own >= thresholds) & (shrunk >= thresholds) & (trust >= UNFAMILIAR)
    return Decision(
        shrunk, predicted, familiarity * Decision.from_tags(own, predicted).confidence, familiarity
    )


def select_logits(decision: Decision, hierarchy: LabelHierarchy | None) -> NDArray[np.bool_]:
    """Return which logits count for each row's predicted class. A coarse column's are the fine one's."""
    classes = hierarchy.parents if hierarchy else range(decision.probabilities.shape[1])
    return np.asarray(np.equal(classes, decision.predicted[:, None]))


def select_tag(decision: Decision, tag: int) -> Decision:
    """Return, for an explanation, the decision that the rows have a tag: the class 1 of no and yes."""
    yes = decision.probabilities[:, tag]
    return Decision(np.column_stack([1 - yes, yes]), np.ones(len(yes), np.int64), yes, decision.familiarity)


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
