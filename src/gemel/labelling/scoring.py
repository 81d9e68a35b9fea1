"""How good the classifier is by now, from heads that were each fitted without a fifth of the labels."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gemel.classify import Decision, HeadConfig, fit_head
from gemel.classify.labels import name_predictions
from gemel.data import Dataset
from gemel.data.dataset import RANDOM
from gemel.data.labels import Tags
from gemel.evaluation import estimate_pile
from gemel.evaluation.classifiers.cross_validation import FEWEST_IN_PILE, PILE_ROWS
from gemel.evaluation.classifiers.metrics import Estimate
from gemel.evaluation.classifiers.wrong_labels import find_wrong_labels
from gemel.labelling.answers import list_classes
from gemel.labelling.learner import Fit
from gemel.vectors.splits import stratified_folds

FEWEST_LABELS = 10
DOUBTFUL_TAG = 0.1  # the held-out probability of a tag that was given, or of the lack of one that was not


@dataclass(frozen=True)
class ClassScore:
    name: str
    labels: int
    recognised: int
    """Of those labels, by heads that had not seen them. Chosen rows are harder than the pile's."""
    mistaken_for: str | None
    share: Estimate | None
    """Of the whole pile: the labels, and an estimate for the rest."""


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
    classes: Sequence[ClassScore] = ()
    doubts: Sequence[Doubt] = ()
    """Never a random row: to correct only those on which the model differs would flatter it."""


def score_in_steps(fit: Fit, pile_rows: int, config: HeadConfig) -> Generator[None, None, Score]:
    """Yield after each fold, so that a new label need not wait for them all, and return the score."""
    answers, features = fit.answers, fit.features
    rows, hows = list(answers.labels), [answers.fairly_drawn[row] for row in answers.labels]
    score = Score(
        len(rows), hows.count(RANDOM), sum(answers.fairly_drawn[row] == RANDOM for row in answers.skipped)
    )
    if not fit.head or len(rows) < FEWEST_LABELS:
        return score
    places, others = fit.locate(rows), (row for row in fit.places if row not in answers.labels)
    sample = fit.locate(islice(others, PILE_ROWS))
    folds = stratified_folds(fit.labels[places], np.arange(len(rows)), np.random.default_rng(config.seed))
    held_out, on_pile = list[Decision](), list[Decision]()
    for (train, test), part in zip(folds, np.array_split(sample, len(folds)), strict=True):
        head = fit_head(features, fit.labels, config, np.sort(places[train]))
        held_out += head.predict_cached(features, places[test])
        on_pile += head.predict_cached(features, part) if len(sample) >= FEWEST_IN_PILE else []
        yield
    decision = Decision.concat(held_out).take(np.argsort(np.concatenate([test for _, test in folds])))

    # The rows' numbers stand in for their items. Those of the file are many, and say nothing of the pile.
    data = replace(
        Dataset.from_items(list(map(str, rows))), labels={"": [*answers.labels.values()]}, drawn=hows
    )
    drawn, shares = np.flatnonzero(list(map(bool, hows))), {}
    if score.random:
        rest = Decision.concat(on_pile) if on_pile else None
        estimate = estimate_pile(data.take(drawn), "", fit.classes, decision.take(drawn), rest)
        if estimate and estimate.accuracy:
            doubt = score.skipped / (score.skipped + score.random)
            score = replace(score, accuracy=_widen(estimate.accuracy, doubt))
            shares = {
                name: _add_labels(_widen(share, doubt), answers.counts[str(name)], len(rows), pile_rows)
                for name, share in estimate.shares.items()
            }
    predicted = name_predictions(np.array(fit.classes), decision).tolist()
    pairs = [
        (list_classes(label), list_classes(Tags(guess) if answers.has_tags else guess))
        for label, guess in zip(answers.labels.values(), predicted, strict=True)
    ]
    doubts = [
        at
        for at in _find_doubts(fit, data, fit.labels[places], decision)
        if answers.drawn[rows[at]] != RANDOM
    ]
    return replace(
        score,
        classes=[_score_class(name, pairs, shares.get(name)) for name in fit.classes],
        doubts=[Doubt(rows[at], predicted[at]) for at in doubts if pairs[at][0] != pairs[at][1]],
    )


def _widen(estimate: Estimate, unknown: float) -> Estimate:
    """Allow for a share of the sample of which nothing is known."""
    return replace(estimate, low=estimate.low * (1 - unknown), high=estimate.high * (1 - unknown) + unknown)


def _add_labels(share: Estimate, count: int, labelled: int, rows: int) -> Estimate:
    """Return a class's share of all `rows`, from that of the unlabelled ones and its `count` of labels."""
    return Estimate(*((count + each * (rows - labelled)) / rows for each in vars(share).values()))


def _score_class(
    name: str, pairs: Sequence[tuple[list[str], list[str]]], share: Estimate | None
) -> ClassScore:
    own = [(labels, guesses) for labels, guesses in pairs if name in labels]
    missed = [
        [each for each in guesses if each not in labels] for labels, guesses in own if name not in guesses
    ]
    others = Counter(each for guesses in missed for each in guesses).most_common(1)
    return ClassScore(name, len(own), len(own) - len(missed), others[0][0] if others else None, share)


def _find_doubts(fit: Fit, data: Dataset, labels: np.ndarray, held_out: Decision) -> list[int]:
    """Return the places in `data` of the labels that are probably wrong, the least likely first."""
    if fit.answers.has_tags:
        least = np.where(labels, held_out.probabilities, 1 - held_out.probabilities).min(axis=1)
        return [at for at in np.argsort(least).tolist() if least[at] < DOUBTFUL_TAG]
    numbered = replace(data, items=list(map(str, range(len(data)))))
    return [
        int(each.text)
        for each in find_wrong_labels(numbered, fit.classes, labels[:, 0], held_out.probabilities)
    ]
