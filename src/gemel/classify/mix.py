"""The head's settings, their defaults, and the others that cross-validation tries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from gemel.classify.blocks import (
    CHARACTERS,
    COUNTS,
    HABITS,
    META,
    PUBLISHED,
    RECURRING,
    UNSTRIPPED,
    VECTORS,
    WORDS,
    role,
)
from gemel.classify.members import SHARES, member_and_part
from gemel.recipes.finetuning import META_REGULARISATION

# Measured on ten tasks in three languages, of topic, sentiment and style, with 8 and 50 labels a class.
DEFAULT_WEIGHTS = {VECTORS: 0.3, WORDS: 0.5, CHARACTERS: 0.5, UNSTRIPPED: 0.0, RECURRING: 0.0}
DEFAULT_WEIGHTS |= {PUBLISHED: 1.5, HABITS: 0.05, META: 1.0, COUNTS: 1.0}
DEFAULT_REGULARISATION = 0.05
DEFAULT_SELF_TRAINING = 1.5
# Beyond so many labels a class, what was learned without them should count for less, down to a share.
PLENTY, LEAST_SHARE = 100, 0.15
ENCODED = (VECTORS, PUBLISHED)
# Beside a few telling columns, thousands of features mostly add noise, so they start with this much weight
# and must earn more.
BESIDE_META = 0.03
# Texts tell more than most scans do, so beside them it is the metadata that starts with little weight.
BESIDE_TEXT = 0.05
CONTENT = (*ENCODED, WORDS, CHARACTERS, HABITS)


@dataclass(frozen=True)
class Mix:
    weights: Mapping[str, float]  # each block's share of the inner product of two rows
    regularisation: float  # 1 / C in scikit-learn's terms
    self_training: float  # the spread of the scores that the unlabelled rows contribute
    chosen_by: Literal["defaults", "cross-validation"] = "defaults"
    merge: str | None = None  # None where the rows are no sets

    @staticmethod
    def default(
        blocks: Collection[str],
        *,
        self_training: bool,
        labels_a_class: float = 1,
        merge: str | None = None,
        of_texts: bool = True,
    ) -> Mix:
        share = min(max(PLENTY / labels_a_class, LEAST_SHARE), 1)
        parts = SHARES[merge or "mean"]
        weights = {name: DEFAULT_WEIGHTS[role(name)] * _share(name, parts) for name in blocks}
        if {META, COUNTS} & {*weights} and not (of_texts and len(weights) > 1):
            return Mix(weights, 0, 0, merge=merge).led_by_meta()
        weights |= {META: BESIDE_TEXT} if META in weights else {}
        spread = share * DEFAULT_SELF_TRAINING * self_training
        return Mix(weights, share * DEFAULT_REGULARISATION, spread, merge=merge).scaled(share, *ENCODED)

    def led_by_meta(self) -> Mix:
        content = sum(weight for name, weight in self.weights.items() if role(name) in CONTENT)
        quiet = self.scaled(BESIDE_META / (content or 1), *CONTENT).with_weights(
            metadata=DEFAULT_WEIGHTS[META]
        )
        return replace(quiet, regularisation=META_REGULARISATION, self_training=0.0)

    def with_weights(self, **changes: float) -> Mix:
        return replace(
            self, weights={name: changes.get(name, weight) for name, weight in self.weights.items()}
        )

    def scaled(self, factor: float, *roles: str) -> Mix:
        changes = {name: weight * factor for name, weight in self.weights.items() if role(name) in roles}
        return self.with_weights(**changes)

    def with_merge(self, merge: str) -> Mix:
        """Each encoder keeps its weight, and deals it anew to its blocks."""
        totals: dict[str, float] = defaultdict(float)
        encoded = {name: member_and_part(name)[0] for name in self.weights if role(name) in ENCODED}
        for name, member in encoded.items():
            totals[member] += self.weights[name]
        changes = {name: totals[member] * _share(name, SHARES[merge]) for name, member in encoded.items()}
        return replace(self.with_weights(**changes), merge=merge)

    def has(self, wanted: str) -> bool:
        return any(weight and role(name) == wanted for name, weight in self.weights.items())


def _share(block: str, parts: Mapping[str, float]) -> float:
    return parts.get(member_and_part(block)[1], 0) if role(block) in ENCODED else 1


def _self_training(mix: Mix) -> Iterator[Mix]:
    if mix.self_training:
        yield from (replace(mix, self_training=spread) for spread in (mix.self_training / 3, 0.0))


def _meta(mix: Mix) -> Iterator[Mix]:
    if mix.weights.get(META) == BESIDE_TEXT:
        yield from (mix.scaled(0, META), mix.scaled(6, META), mix.led_by_meta())
    elif mix.has(META):
        louder = mix.scaled(1 / BESIDE_META, *CONTENT)
        yield from (louder, louder.scaled(0, META))


def _habits(mix: Mix) -> Iterator[Mix]:
    yield from (mix.scaled(factor, HABITS) for factor in (0, 5))


def _merge(mix: Mix) -> Iterator[Mix]:
    if mix.merge:
        yield from map(mix.with_merge, SHARES)


def _published(mix: Mix) -> Iterator[Mix]:
    yield from (mix.scaled(factor, PUBLISHED) for factor in (1 / 5, 3, 0))


def _vectors(mix: Mix) -> Iterator[Mix]:
    if mix.has(VECTORS) and len(set(map(role, mix.weights))) > 1:
        yield from (mix.scaled(factor, VECTORS) for factor in (1 / 5, 5, 0))
        yield replace(mix.scaled(0, VECTORS), self_training=0.0)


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
DIALS = (_self_training, _meta, _habits, _merge, _published, _vectors, _ngrams, _regularisation)
