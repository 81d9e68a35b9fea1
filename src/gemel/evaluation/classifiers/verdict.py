"""Saying in plain words whether pretraining helped, from paired comparisons on the same rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation.classifiers.metrics import Z
from gemel.vectors.encoder import Ints

Outcome = Literal["better", "worse", "level", "unclear"]

SIGNIFICANCE = 0.05
FLIPS = 100_000
NEGLIGIBLE = 0.02  # two systems are level if their accuracies are surely closer than this
LEAST_SHOWN = 0.001  # gaps are given to a tenth of a point
BASELINES = {
    "tfidf": "TF-IDF alone",
    "metadata": "the metadata alone",
    "counts": "the mere count of items and visits",
}


@dataclass(frozen=True)
class Comparison:
    """The classifier's accuracy less another system's, and the chance of so large a gap by luck."""

    outcome: Outcome
    gain: float
    p_value: float


@dataclass(frozen=True)
class Verdict:
    """`outcome` compares the classifier with the same one on the untrained encoder."""

    outcome: Outcome
    sentence: str
    comparisons: Mapping[str, Comparison]


NO_VERDICT = Verdict("unclear", "The labels are too few to tell whether pretraining helped.", {})
UNSCORED = Verdict(
    "unclear",
    "This classifier is unscored: it rests on the classes' names and descriptions alone, so its answers and "
    "their confidence are guesses. Label some rows, and fit again.",
    {},
)


def compare(ours: NDArray[Any], theirs: NDArray[Any], groups: Ints) -> Comparison:
    """Compare two systems by the rows that each got right: a two-sided sign-flip test over groups."""
    differences = np.bincount(groups, ours.astype(float) - theirs)
    random, by_luck = np.random.default_rng(0), np.zeros(FLIPS)
    for size, count in zip(*np.unique(np.abs(differences), return_counts=True), strict=True):
        by_luck += size * (2 * random.binomial(count, 0.5, FLIPS) - count)
    p_value = float(np.mean(np.abs(by_luck) >= abs(differences.sum())))
    gain = float(differences.sum() / len(groups))
    if p_value < SIGNIFICANCE:
        return Comparison("better" if gain > 0 else "worse", gain, p_value)
    # Systems that agreed on n groups may yet differ on 3 in every n.
    margin = max(Z * sqrt(np.square(differences).sum()) / len(groups), 3 / len(differences))
    return Comparison("level" if abs(gain) + margin < NEGLIGIBLE else "unclear", gain, p_value)


def give_verdict(right: Mapping[str, NDArray[np.bool_]], groups: Ints) -> Verdict:
    """Return the verdict. `right` tells for each system which rows it got right."""
    return state_verdict(
        {name: compare(right["gemel"], right[name], groups) for name in right if name != "gemel"}
    )


def state_verdict(comparisons: Mapping[str, Comparison], *, of_tags: bool = False) -> Verdict:
    """Put the `comparisons` into words. Those `of_tags` are of micro-F1."""
    measure, trivial = ("micro-F1", "commonest tags") if of_tags else ("accuracy", "majority class")
    untrained = comparisons["untrained"]
    sentences = [
        {
            "better": "Pretraining helped: {} is {} higher than with the untrained encoder.",
            "worse": "Pretraining hurt: {} is {} lower than with the untrained encoder.",
            "level": "Pretraining made no difference that matters: the untrained encoder does as well.",
            "unclear": NO_VERDICT.sentence,
        }[untrained.outcome].format(measure, _points(untrained.gain)),
    ]
    for name, baseline in BASELINES.items():
        if against := comparisons.get(name):
            sentence = {
                "better": f"the classifier beats {baseline} by {_points(against.gain)}.",
                "worse": f"{baseline} beats the classifier by {_points(against.gain)}.",
                "level": f"{baseline} does as well as the classifier.",
                "unclear": f"these rows show no clear difference from {baseline}.",
            }[against.outcome]
            sentences.append(sentence[0].upper() + sentence[1:])
    tfidf = comparisons.get("tfidf")
    if tfidf and tfidf.outcome == "better" and (lead := tfidf.gain - untrained.gain) >= LEAST_SHOWN:
        sentences.append(f"Even without pretraining it is {_points(lead)} ahead.")
    if comparisons["majority"].outcome != "better":
        sentences.append(f"The classifier is not shown to be more accurate than always giving the {trivial}.")
    return Verdict(untrained.outcome, " ".join(sentences), comparisons)


def with_published(verdict: Verdict) -> Verdict:
    """Return the verdict on an encoder beside a published one, which the untrained baseline lacks too."""
    both = re.sub("[Pp]retraining", r"\g<0> and the published model together", verdict.sentence, count=1)
    return replace(verdict, sentence=both)


def without_encoder(verdict: Verdict) -> Verdict:
    """Return the verdict on a classifier that has left its encoder out, and so equals two baselines."""
    sentence = (
        "Pretraining is not used without a pile, so the classifier rests on the texts' own words. "
        "A published model may do better."
    )
    if verdict.comparisons["majority"].outcome != "better":
        sentence += " It is not shown to be more accurate than always giving the commonest answer."
    return Verdict("level", sentence, verdict.comparisons)


def _points(gain: float) -> str:
    return f"{abs(gain) * 100:.1f} points"
