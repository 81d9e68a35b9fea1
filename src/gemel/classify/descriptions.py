"""Class names and descriptions as evidence: each is one more labelled row, whose weight the labels set."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from gemel.classify.labels import Classes
from gemel.data import Dataset, as_labels
from gemel.data.labels import Label, match_classes
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.vectors.encoder import Floats, Ints


class Description(NamedTuple):
    text: str  # the class's name in words, and then what was given
    is_given: bool


Descriptions = Mapping[int, Sequence[Description]]  # by label column, one for each class

# Underscores, dots and dashes between words, and where a word of CamelCase begins.
WORD_BREAKS = re.compile(r"_|(?<=\w)[./-](?=\w)|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# The prior log-odds that a bare name is like a row of its class, beside those of a description.
BARE_NAME = -3
LEAST_WEIGHT = 0.05  # a description of less is left out


def spell_name(name: Any) -> str:
    """Return a class's name as words: `card_arrival` and `CardArrival` as one would write them."""
    return " ".join(WORD_BREAKS.sub(" ", str(name)).split())


def describe_classes(classes: Sequence[Any], given: Mapping[Any, str]) -> list[Description]:
    parts = ((spell_name(name), given.get(name, "")) for name in classes)
    return [Description(f"{name}: {text}" if text else name, bool(text)) for name, text in parts]


def weigh_descriptions(descriptions: Sequence[Description], similarities: Floats, labels: Ints) -> Floats:
    """Return for each class the probability that its description is like one of its rows.

    `similarities` are those of the labelled rows to the descriptions, (rows, classes). The evidence is how
    much nearer the classes lie to their own descriptions than to shuffled ones, in standard deviations.
    A class with more rows has less to gain, so it needs more evidence, and one with none needs none.
    """
    counts = np.bincount(labels, minlength=similarities.shape[1])
    priors = np.where([each.is_given for each in descriptions], 0, BARE_NAME) - 2 * np.log(counts.clip(1))
    log_odds, present = np.where(counts > 0, priors, np.inf), np.flatnonzero(counts)
    if len(present) > 1:
        means = (labels == present[:, None]) @ similarities[:, present] / counts[present, None]
        means += means.mean() - means.mean(axis=0) - means.mean(axis=1, keepdims=True)
        score = np.trace(means) / np.sqrt(np.square(means).sum() / (len(present) - 1) + 1e-12)
        log_odds += score * abs(score) / 2
    weights = expit(log_odds).astype(np.float32)
    return np.where(weights < LEAST_WEIGHT, 0, weights)


def match_descriptions(descriptions: Any, data: Dataset) -> dict[Label, str]:
    """Return a `Classifier`'s `descriptions` by the classes of `data` that they name, or by new classes."""
    if descriptions is None:
        return {}
    if isinstance(descriptions, str) or not isinstance(descriptions, Iterable):
        raise GemelError(f"descriptions cannot be {descriptions!r}; give a dict of class -> text, or a list.")
    given = descriptions if isinstance(descriptions, Mapping) else dict.fromkeys(descriptions, "")
    if wrong := [name for name, text in given.items() if not isinstance(text, str | None)]:
        raise GemelError(f"The description of {listed(wrong)} is no text; give each class a string.")
    if not can_be_described(data):
        raise GemelError("Descriptions are for the classes of single texts; drop them for these rows.")
    known = list(dict.fromkeys(label for column in data.labels.values() for label in column))
    by_words = {spell_name(name).casefold(): name for name in known}
    matched: dict[Label, str] = {}
    for name, text in zip(match_classes(given, known), given.values(), strict=True):
        found = name if name in known else by_words.get(spell_name(name).casefold())
        found = _as_new_class(name, data, known) if found is None else found
        if found in matched:
            raise GemelError(f"The class {found!r} is described twice; keep one description.")
        matched[found] = (text or "").strip()
    if len(known) > 1 and len(matched) > 1 and matched.keys().isdisjoint(known):  # as of names and codes
        raise GemelError(
            f"None of the classes {listed(matched)} is among the labels {listed(known)}; "
            "spell them as the labels do, or if all are new, list the labelled ones too."
        )
    return matched


def as_examples(descriptions: Any, pile: Dataset) -> Dataset:
    """Return the `descriptions` as labelled rows, with the columns of the `pile`."""
    given = match_descriptions(descriptions, replace(pile, labels={}))
    if len(given) < 2:
        raise GemelError("There are no labels, and fewer than two classes; describe two or more.")
    rows = Dataset.from_items([each.text for each in describe_classes(list(given), given)])
    classes = as_labels(list(given)).tolist()
    return replace(rows, labels={next(iter(pile.labels), "1"): classes}, schema=pile.schema)


def can_be_described(data: Dataset) -> bool:
    return data.kind == "text" and not (data.is_sets or data.has_tags)


def choose_descriptions(classes: Classes, given: Mapping[Any, str]) -> Descriptions:
    """Return the texts of each label column, but for those of bare numbers."""
    return {
        number: describe_classes(each.tolist(), given)
        for number, each in enumerate(classes.values())
        if each.dtype.kind == "U" or any(name in given for name in each.tolist())
    }


def _as_new_class(name: Any, data: Dataset, known: Sequence[Any]) -> Any:
    """Return a class that no row has, in the type of the others."""
    name = name.item() if isinstance(name, np.generic) else name
    if len(data.labels) < 2:
        if not known or type(name) is type(known[0]):
            return name
        if isinstance(known[0], str):
            return str(name)
        if type(known[0]) is int and str(name).isdecimal():
            return int(name)
    raise GemelError(f"There is no class {name!r}; give descriptions of {listed(known)}.")
