"""How good the classifier is by now, from heads that were each fitted without a fifth of the labels."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from gemel.classify import Decision
from gemel.classify.labels import name_predictions
from gemel.data import Dataset
from gemel.data.dataset import RANDOM
from gemel.data.labels import Tags
from gemel.evaluation import estimate_pile
from gemel.evaluation.classifiers.cross_validation import FEWEST_IN_PILE, PILE_ROWS
from gemel.evaluation.classifiers.metrics import Estimate
from gemel.evaluation.classifiers.wrong_labels import find_wrong_labels
from gemel.labelling.answers import Answers, list_classes
from gemel.labelling.learner import Fit
from gemel.vectors.encoder import Ints
from gemel.vectors.splits import stratified_folds

FEWEST_LABELS, FEWEST_TO_COMPARE = 10, 60
EARLIER = 0.75  # of the labels; a head of those shows what the latest have changed
DOUBTFUL_TAG = 0.1  # the held-out probability of a tag that was given, or of the lack of one that was not


@dataclass(frozen=True)
class ClassScore:
    name: str
    labels: int
    recognised: int
    """Of those labels, by heads that had not seen them. Chosen rows are harder than the pile's."""
    mistaken_for: str | None
    share: Estimate | None
    """Of all that the files hold, copies too: the labels, and an estimate for the rest."""


@dataclass(frozen=True)
class Doubt:
    """A label that is probably wrong."""

    row: int
    prediction: str | set[str]


@dataclass(frozen=True)
class Score:
    labels: int
    random: int
    """The labels that were drawn at random."""
    skipped: int
    """The rows that were drawn at random, and skipped."""
    accuracy: Estimate | None = None
    """On the unlabelled rows. Its interval allows for all of the `skipped` being right, or wrong."""
    changed: float | None = None
    """The share of the unlabelled rows whose prediction the last quarter of the labels has changed."""
    classes: Sequence[ClassScore] = ()
    doubts: Sequence[Doubt] = ()
    """Never a random row: to correct only those on which the model differs would flatter it."""


def score_in_steps(fit: Fit) -> Iterator[Score | None]:
    """Yield None after each fit, so that a new label need not wait for them all, and then the score."""
    answers, rows = fit.answers, list(fit.answers.labels)
    score = Score(len(rows), answers.count_random(rows), answers.count_random(answers.skipped))
    if not (fit.decision and len(rows) >= FEWEST_LABELS):
        yield score
        return
    places, others = fit.locate(rows), (row for row in fit.places if row not in answers.labels)
    sample = fit.locate(islice(others, PILE_ROWS))
    sample = sample if len(sample) >= FEWEST_IN_PILE else sample[:0]
    held_out, on_pile = yield from _cross_validate(fit, places, sample)
    if len(sample) and len(rows) >= FEWEST_TO_COMPARE:
        earlier: Any = fit.fit_on(places[: round(EARLIER * len(rows))])
        (then,) = replace(earlier, novelty=None).predict_cached(fit.features, sample)
        differs = (then.predicted != fit.decision.predicted[sample]).reshape(len(sample), -1).any(axis=1)
        score = replace(score, changed=float(differs.mean()))
        yield None

    # The rows' numbers stand in for their items, which nothing below reads.
    data = replace(Dataset.from_items(list(map(str, rows))), labels={"": list(answers.labels.values())})
    data, shares = replace(data, drawn=[answers.fairly_drawn[row] for row in rows]), {}
    known = np.flatnonzero(list(map(bool, data.drawn)))  # those of a file may be many, and say nothing here
    estimate, lone = None, {name for name, count in answers.counts.items() if count == 1}
    if score.random:
        estimate = estimate_pile(
            data.take(known), "", fit.classes, held_out.take(known), on_pile, by_folds=True, lone=lone
        )
    if estimate and estimate.accuracy:
        unknown = score.skipped / (score.skipped + score.random)
        score = replace(score, accuracy=_widen(estimate.accuracy, unknown))
        shares = _share_all(
            fit, fit.decision, [_widen(estimate.shares[name], unknown) for name in fit.classes]
        )

    predicted = dict(zip(rows, name_predictions(np.array(fit.classes), held_out).tolist(), strict=True))
    guesses = {row: list_classes(Tags(each) if answers.has_tags else each) for row, each in predicted.items()}
    doubts = (row for row in _find_doubts(fit, data, held_out) if answers.drawn[row] != RANDOM)
    yield replace(
        score,
        classes=[_score_class(name, answers, guesses, shares.get(name)) for name in fit.classes],
        doubts=[Doubt(row, predicted[row]) for row in doubts if predicted[row] != answers.labels[row]],
    )


def _cross_validate(
    fit: Fit, places: Ints, sample: Ints
) -> Generator[None, None, tuple[Decision, Decision | None]]:
    """Return held-out answers for the labelled `places`, and the same heads' for a `sample` of the others."""
    rng = np.random.default_rng(fit.config.seed)
    folds = stratified_folds(fit.labels[places], np.arange(len(places)), rng)
    held_out, on_pile = list[Decision](), list[Decision]()
    for (train, test), part in zip(folds, np.array_split(sample, len(folds)), strict=True):
        head = fit.fit_on(places[train])
        held_out += head.predict_cached(fit.features, places[test])
        on_pile += head.predict_cached(fit.features, part) if len(part) else []
        yield
    order = np.argsort(np.concatenate([test for _, test in folds]))
    return Decision.concat(held_out).take(order), Decision.concat(on_pile) if on_pile else None


def _widen(estimate: Estimate, unknown: float) -> Estimate:
    """Allow for a share of the sample of which nothing is known."""
    return replace(estimate, low=estimate.low * (1 - unknown), high=estimate.high * (1 - unknown) + unknown)


def _share_all(fit: Fit, decision: Decision, shares: Sequence[Estimate]) -> dict[str, Estimate]:
    """Return each class's share of all that the files hold, from its share of the different unlabelled rows.

    A labelled row counts with its copies. The further copies of another count as the model predicts it.
    """
    labels, copies = fit.answers.labels, fit.answers.pile.copies
    rows = np.fromiter(fit.places, np.int64)
    further = np.where(np.isin(rows, list(labels)), 0, copies[rows] - 1)
    counts = copies[list(labels)] @ _one_hot(fit) + further @ decision.probabilities
    rest = copies.sum() - copies[list(labels)].sum() - further.sum()
    return {
        name: Estimate(*(float((count + each * rest) / copies.sum()) for each in vars(share).values()))
        for name, count, share in zip(fit.classes, counts, shares, strict=True)
    }


def _one_hot(fit: Fit) -> Any:
    """Return which classes or tags each labelled row has, (rows, classes)."""
    labels = fit.labels[fit.locate(fit.answers.labels)]
    return labels if fit.answers.has_tags else labels == np.arange(len(fit.classes))


def _score_class(
    name: str, answers: Answers, guesses: Mapping[int, list[str]], share: Estimate | None
) -> ClassScore:
    rows = answers.find_rows(name)
    missed = [row for row in rows if name not in guesses[row]]
    others = Counter(
        each for row in missed for each in guesses[row] if each not in list_classes(answers.labels[row])
    )
    return ClassScore(
        name, len(rows), len(rows) - len(missed), max(others, key=others.__getitem__, default=None), share
    )


def _find_doubts(fit: Fit, data: Dataset, held_out: Decision) -> list[int]:
    """Return the rows whose labels are probably wrong, the least likely first."""
    labels, proba = _one_hot(fit), held_out.probabilities
    if fit.answers.has_tags:
        least = np.where(labels, proba, 1 - proba).min(axis=1)
        return [int(data.items[at]) for at in np.argsort(least) if least[at] < DOUBTFUL_TAG]
    return [int(each.text) for each in find_wrong_labels(data, fit.classes, labels.argmax(axis=1), proba)]
