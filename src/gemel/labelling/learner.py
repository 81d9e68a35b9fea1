"""Refitting after each label. The features of a sample of the pile are computed once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from gemel.classify import Decision, FeatureCache, Head, HeadConfig, encode_labels, fit_head
from gemel.classify.descriptions import can_be_described, choose_descriptions
from gemel.classify.features.cache import MOST_GRAM_ROWS
from gemel.classify.heads.head import limit_blas
from gemel.classify.labels import name_predictions
from gemel.classify.suggest import margin_uncertainty
from gemel.data import Dataset
from gemel.labelling.answers import Answers
from gemel.labelling.choosing import choose_next, project_rows
from gemel.labelling.pile import Pile
from gemel.model import Model
from gemel.text.sampling import MOST_CHARACTERS, MOST_CHARACTERS_OF_SETS
from gemel.vectors.encoder import Ints

MOST_ROWS = 6000  # of the sample; more would slow the start and each refit
MOST_MEDIA = 500  # images or sounds in it, since the first refits search a large image for 0.2 seconds
FEWEST_OPEN = 200  # unlabelled rows; the sample grows to keep so many
MOST_COPIED = 100  # so many of the rows that the files have most often join the sample
CHOSEN_AHEAD = 32  # rows; enough for the quickest person until the next fit


@dataclass(frozen=True, eq=False)
class Fit:
    """What was learned from some `answers`. There is no `head` until they have two different labels."""

    answers: Answers
    features: FeatureCache
    places: Mapping[int, int]
    """By row of the pile, its number among the `features`."""
    config: HeadConfig
    head: Head | None = None
    classes: Sequence[str] = ()
    labels: Any = None
    """As `fit_head` takes them. Only those at the places of labelled rows mean anything."""
    decision: Decision | None = None
    """For all `places`, and without regard to how familiar a row is."""
    chosen: Sequence[int] = ()
    """The rows most worth labelling, the best first."""

    def locate(self, rows: Any) -> Ints:
        return np.fromiter(map(self.places.__getitem__, rows), np.int64)

    def fit_on(self, places: Ints) -> Head:
        """Return a head that has seen only some of the labels."""
        return fit_head(self.features, self.labels, self.config, np.sort(places))

    def predict(self, row: int) -> tuple[Any, float | None]:
        """Return the class or tags of one of the `chosen` rows, and the confidence."""
        if not self.head:
            return None, None
        (decision,) = self.head.predict_cached(self.features, self.locate([row]))
        return name_predictions(np.array(self.classes), decision).tolist()[0], decision.confidence.item()


class Learner:
    def __init__(self, model: Model, pile: Pile, config: HeadConfig) -> None:
        # A refit's matrices are too small for more threads, which would only slow the browser.
        self._pile, self.config = pile, replace(config, threads=1)
        sample = _take_sample(pile)
        with limit_blas(config.threads):
            self._features = FeatureCache.of_pile(model, pile.data.take(sample))
            self._points = project_rows(self._features, np.arange(len(sample)))
            self._places = {row: place for place, row in enumerate(sample)}
            commonest = np.argsort(-pile.copies, kind="stable")[:MOST_COPIED]
            self._add(commonest[pile.copies[commonest] > 1].tolist())

    def fit(self, answers: Answers, last: Fit | None) -> Fit:
        """Return the fit for `answers`. It keeps the head of the `last`, if that has seen the same labels."""
        still_open = (row for row in map(int, self._pile.order) if row not in answers.drawn)
        with limit_blas(self.config.threads):
            self._add([*answers.labels, *islice(still_open, FEWEST_OPEN)])
            if last and last.answers.labels == answers.labels and last.places is self._places:
                fit = replace(last, answers=answers)
            else:
                fit = self._fit_head(answers)
            return replace(fit, chosen=self.choose(fit, CHOSEN_AHEAD))

    def _add(self, rows: Sequence[int]) -> None:
        if new := [row for row in rows if row not in self._places]:
            places = np.arange(len(new)) + len(self._places)
            features = self._features.extend(self._pile.data.take(new))
            self._features, self._points = features, np.vstack([self._points, project_rows(features, places)])
            self._places = self._places | dict(zip(new, places.tolist(), strict=True))

    def _fit_head(self, answers: Answers) -> Fit:
        given, features = list(answers.labels.values()), self._features
        features = features.select(features.names, self_training=len(given) <= MOST_GRAM_ROWS)
        fit = Fit(answers, features, self._places, self.config)
        if len(set(given)) < 2:
            return fit
        classes, encoded = encode_labels(replace(Dataset.from_items(given), labels={"": given}))
        labels = np.zeros((len(self._places), encoded.shape[1]), encoded.dtype)
        labels[places := fit.locate(answers.labels)] = encoded
        fit = replace(fit, classes=classes[""].tolist(), labels=labels)
        if can_be_described(features.data) and not answers.has_tags:
            fit = replace(fit, config=replace(self.config, descriptions=choose_descriptions(classes, {})))
        head: Any = fit.fit_on(places)
        (decision,) = replace(head, novelty=None).predict_cached(features, np.arange(len(labels)))
        return replace(fit, head=head, decision=decision)

    def choose(self, fit: Fit, count: int) -> list[int]:
        """Return the open rows most worth labelling, the best first, by the latest `fit`."""
        rows, answers = np.fromiter(fit.places, np.int64), fit.answers
        uncertainty = margin_uncertainty([fit.decision]) if fit.decision else np.ones(len(rows))
        done = fit.locate(row for row in answers.drawn if row in fit.places)
        rng, copies = np.random.default_rng([self.config.seed, len(done)]), self._pile.copies[rows]
        return list(map(int, rows[choose_next(self._points, uncertainty, copies, done, count, rng)]))


def _take_sample(pile: Pile) -> list[int]:
    """Return the first rows of the random order, with no more text than a classifier takes of a pile."""
    rows, data = pile.order[:MOST_ROWS].tolist(), pile.data
    if data.kind == "text":
        ends = np.cumsum([sum(map(len, data.members(row))) for row in rows])
        most = MOST_CHARACTERS_OF_SETS if data.is_sets else MOST_CHARACTERS
    else:
        ends, most = np.cumsum(np.diff(data.offsets)[rows]), MOST_MEDIA
    return list(rows[: 1 + np.searchsorted(ends, most)])
