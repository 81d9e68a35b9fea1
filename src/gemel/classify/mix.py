"""The head's settings, their defaults, and the others that cross-validation tries."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from gemel.classify.features import CHARACTERS, RECURRING, UNSTRIPPED, VECTORS, WORDS

# Measured on ten tasks in three languages, of topic, sentiment and style, with 8 and 50 labels a class.
DEFAULT_WEIGHTS = {VECTORS: 0.3, WORDS: 0.5, CHARACTERS: 0.5, UNSTRIPPED: 0.0, RECURRING: 0.0}
DEFAULT_REGULARISATION = 0.05
DEFAULT_SELF_TRAINING = 1.5
# Beyond so many labels a class, what was learned without them should count for less, down to a share.
PLENTY, LEAST_SHARE = 100, 0.15


@dataclass(frozen=True)
class Mix:
    weights: Mapping[str, float]  # each block's share of the inner product of two texts
    regularisation: float  # 1 / C in scikit-learn's terms
    self_training: float  # the spread of the scores that the unlabelled texts contribute
    chosen_by: Literal["defaults", "cross-validation"] = "defaults"

    @staticmethod
    def default(blocks: Collection[str], *, self_training: bool, labels_a_class: float = 1) -> Mix:
        share = min(max(PLENTY / labels_a_class, LEAST_SHARE), 1)
        weights = {name: weight for name, weight in DEFAULT_WEIGHTS.items() if name in blocks}
        mix = Mix(weights, share * DEFAULT_REGULARISATION, share * DEFAULT_SELF_TRAINING * self_training)
        return mix.with_weights(vectors=share * DEFAULT_WEIGHTS[VECTORS])

    def with_weights(self, **changes: float) -> Mix:
        return replace(
            self, weights={name: changes.get(name, weight) for name, weight in self.weights.items()}
        )


def _self_training(mix: Mix) -> Iterator[Mix]:
    if mix.self_training:
        yield from (replace(mix, self_training=spread) for spread in (mix.self_training / 3, 0.0))


def _vectors(mix: Mix) -> Iterator[Mix]:
    if VECTORS in mix.weights and len(mix.weights) > 1:
        yield from (mix.with_weights(vectors=mix.weights[VECTORS] * factor) for factor in (1 / 5, 5))
        yield mix.with_weights(vectors=0)
        yield replace(mix.with_weights(vectors=0), self_training=0.0)


def _ngrams(mix: Mix) -> Iterator[Mix]:
    yield mix.with_weights(words=1, characters=0)
    yield mix.with_weights(words=0, characters=1)
    yield mix.with_weights(words=0, characters=0)
    yield mix.with_weights(unstripped=0.5)


def _regularisation(mix: Mix) -> Iterator[Mix]:
    yield from (replace(mix, regularisation=mix.regularisation * factor) for factor in (6, 1 / 6))


def with_boilerplate(mix: Mix) -> Iterator[Mix]:
    """For labels that show in what was stripped: that beside the rest, and that alone."""
    if RECURRING in mix.weights:
        yield mix.with_weights(recurring=1.5)
        yield replace(
            mix, weights={name: float(name == RECURRING) for name in mix.weights}, self_training=0.0
        )


# Cross-validation turns these dials one after another, each from the best mix so far.
DIALS = (_self_training, _vectors, _ngrams, _regularisation)
