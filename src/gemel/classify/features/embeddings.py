"""The encoders' vectors as features. A set's are merged, and each of its visits apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gemel.classify.explanation import Words
from gemel.classify.features.featurizer import (
    Attribution,
    Blocks,
    FeatureConfig,
    Featurizer,
    Gradients,
    split_batches,
)
from gemel.classify.features.visits import VisitSlots
from gemel.classify.hyperparameters import SETTLED, Prior
from gemel.data import Dataset
from gemel.media import Regions
from gemel.storage.bundle import Bundle
from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.merges import MERGES, differentiate_merges, locate_visits, merge_sets
from gemel.vectors.similarity import l2_normalise

# A block's name tells its encoder's kind; then its number, from 2; then its part of the merge.
OWN, PUBLISHED, TAUGHT = "vectors", "published", "taught"
PRIORS = {OWN: Prior(0.3, SETTLED), PUBLISHED: Prior(0.8, 1.5), TAUGHT: Prior(0.6, 1.5)}
# A table that has read fewer tokens fits its own texts far better than new ones, which the evidence cannot
# see. So its prior weight falls in proportion.
ENOUGH_TOKENS = 50_000
# The statistics differ in scale, so each part of a merge is a block, with a share of the encoder's weight.
MEAN, VARIANCE, EXTREMES = "", " variance", " extremes"
STATISTICS = {MEAN: ("mean",), VARIANCE: ("variance",), EXTREMES: ("minimum", "maximum")}
SHARES: dict[str, dict[str, float]] = {
    "mean": {MEAN: 1},
    "mean-var": {MEAN: 2 / 3, VARIANCE: 1 / 3},
    "minmax": {EXTREMES: 1},
    "all": {MEAN: 0.5, VARIANCE: 0.25, EXTREMES: 0.25},
}
# Only a batch's item vectors are held at once.
BATCH_CHARACTERS, BATCH_ITEMS = 8_000_000, 32_768
# Merging again for every item takes the square of their number, so a larger set is explained in parts.
MERGED_ITEMS = 128


@dataclass(frozen=True, eq=False)
class EmbeddingFeatures(Featurizer):
    """Each encoder's vectors, centred and at unit length."""

    encoders: Mapping[str, Encoder]
    centres: Mapping[str, Mapping[str, Floats]]  # by encoder, and by part of the merge
    slots: VisitSlots | None
    merge: str | None = None  # the one that a fit on sets starts from

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        """The merge "auto" gets the blocks of every merge, and starts from the mean."""
        merge = ("mean" if config.merge == "auto" else config.merge) if raw.is_sets else None
        parts = SHARES["all" if config.merge == "auto" else config.merge] if raw.is_sets else [MEAN]
        unfitted = cls(cls._choose_encoders(config), {}, VisitSlots.fit(raw), merge)
        statistics = {name: unfitted._encode(name, parts, clean) for name in unfitted.encoders}
        centres = {
            name: {
                part: each.sum(axis=0) / np.float32(_is_known(found).sum() or 1)
                for part, each in found.items()
            }
            for name, found in statistics.items()
        }
        fitted = replace(unfitted, centres=centres)
        return fitted, fitted._centre(statistics)

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        return self._centre({name: self._encode(name, parts, clean) for name, parts in self.centres.items()})

    def transform_vectors(self, name: str, vectors: Floats, offsets: Ints | None, slots: Ints) -> Blocks:
        """Return one encoder's blocks from its items' `vectors`. Single items have no `offsets`."""
        parts = self.centres[name]
        return self._centre(
            {name: {MEAN: vectors} if offsets is None else self._merge(parts, vectors, offsets, slots)}
        )

    def assign_slots(self, data: Dataset) -> Ints:
        return self.slots.assign(data) if self.slots else np.zeros(len(data.items), np.int64)

    @property
    def default_weights(self) -> dict[str, float]:
        shares = SHARES[self.merge or "mean"]
        return {
            name + part: PRIORS[_kind(name)].weight * shares.get(part, 0)
            for name, parts in self.centres.items()
            for part in parts
        }

    def priors(self, config: FeatureConfig) -> dict[str, Prior]:
        weights, history = self.default_weights, config.model.history
        if config.model.kind == "text" and not history.earlier and 0 < history.tokens < ENOUGH_TOKENS:
            for part in self.centres.get(OWN, ()):
                weights[OWN + part] *= history.tokens / ENOUGH_TOKENS
        return {
            name: PRIORS[_kind(name)]._replace(weight=weight) if weight else Prior(0)
            for name, weight in weights.items()
        }

    @property
    def self_training_blocks(self) -> list[str]:
        return [name for name, weight in self.default_weights.items() if weight]

    def select(self, blocks: Collection[str]) -> Self | None:
        centres = {
            name: {part: centre for part, centre in parts.items() if name + part in blocks}
            for name, parts in self.centres.items()
        }
        centres = {name: parts for name, parts in centres.items() if parts}
        return replace(self, centres=centres) if centres else None

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        return _LeaveOneOut(self, clean)

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        slots, found = self.assign_slots(row), []
        visits, (by_slot,) = locate_visits(slots, row.offsets, self.slots.count if self.slots else 1)
        is_its_slot, is_beside = visits.searchsorted(item, "right") - 1 == by_slot, slots == slots[item]
        for name, centres in self.centres.items():
            encoder: Any = self.encoders[name]
            vectors, statistics = encoder.encode(row.items), self._encode(name, centres, row)
            length = 1 if row.is_sets else np.linalg.norm(vectors)  # which only a merge takes out
            slopes = differentiate_merges(l2_normalise(vectors[is_beside]), int(is_beside[:item].sum()))
            directions: Any = 0
            for part, centre in centres.items():
                own = weights[name + part].reshape(len(by_slot), len(STATISTICS[part]), encoder.width, -1)
                chain = np.array([slopes[each] for each in STATISTICS[part]], np.float32)[..., None]
                gain = length / (np.linalg.norm(statistics[part] - centre) or 1)
                directions += gain * (own[is_its_slot].sum(axis=0) * chain).sum(axis=0)
            found += encoder.locate(row.items[item], directions)
        return found

    def to_bundles(self) -> dict[str, Bundle]:
        slots = self.slots.to_bundles() if self.slots else {}
        return {
            name: Bundle("member", arrays={name + part: each for part, each in parts.items()}, parts=slots)
            for name, parts in self.centres.items()
        }

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        encoders = _name_members(encoder)
        saved = {name: parts[name] for name in encoders if name in parts}
        centres = {
            name: {block.removeprefix(name): centre for block, centre in each.arrays.items()}
            for name, each in saved.items()
        }
        return (
            cls(encoders, centres, VisitSlots.from_bundles(next(iter(saved.values())).parts))
            if saved
            else None
        )

    @classmethod
    def _choose_encoders(cls, config: FeatureConfig) -> dict[str, Encoder]:
        return _name_members(config.model.encoder)

    def _encode(self, name: str, parts: Collection[str], data: Dataset) -> dict[str, Floats]:
        """Return one encoder's statistics of each row, by part of the merge."""
        encode = self.encoders[name].encode
        if not data.is_sets:
            return {MEAN: encode(data.items, sublinear_tf=True)}
        batches = [
            self._merge(
                parts, encode(batch.items, sublinear_tf=True), batch.offsets, self.assign_slots(batch)
            )
            for batch in split_batches(data, BATCH_CHARACTERS, BATCH_ITEMS)
        ]
        return {part: np.vstack([batch[part] for batch in batches]) for part in parts}

    def _merge(
        self, parts: Collection[str], vectors: Floats, offsets: Ints, slots: Ints
    ) -> dict[str, Floats]:
        """An item of which the encoder knows nothing is no part of its set."""
        known = np.asarray(vectors.any(axis=1))
        known[offsets[:-1][~np.logical_or.reduceat(known, offsets[:-1])]] = True  # no set may be empty
        sets = np.append(0, np.cumsum(known))[offsets]
        visits, by_slot = locate_visits(slots[known], sets, self.slots.count if self.slots else 1)
        merge = "mean" if set(parts) == {MEAN} else "all"
        whole = merge_sets(merge, l2_normalise(vectors[known]), visits)
        statistics = dict(zip(MERGES[merge], np.split(whole, len(MERGES[merge]), axis=1), strict=True))
        return {
            part: np.hstack([statistics[each] for each in STATISTICS[part]])[by_slot].reshape(
                len(by_slot), -1
            )
            for part in parts
        }

    def _centre(self, statistics: Mapping[str, Mapping[str, Floats]]) -> Blocks:
        return {
            name + part: l2_normalise(each - self.centres[name][part]) * _is_known(found)
            for name, found in statistics.items()
            for part, each in found.items()
        }


class UntrainedEmbeddingFeatures(EmbeddingFeatures):
    """For the baseline that shows what pretraining added: the same encoders with random weights."""

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return False

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> None:
        return None

    @classmethod
    def _choose_encoders(cls, config: FeatureConfig) -> dict[str, Encoder]:
        """A published encoder is slow, so it is left out, unless nothing else would be left."""
        model, members = config.model, _name_members(config.model.encoder)
        own = {name: each for name, each in members.items() if not each.is_published}
        chosen = own if own or (model.kind == "text" and config.ngrams) else members
        return {name: each.untrained(model.history.seed) for name, each in chosen.items()}


class _LeaveOneOut(Attribution):
    """Merges each row again without each item, and with each word taken out of an item's vector."""

    def __init__(self, features: EmbeddingFeatures, data: Dataset) -> None:
        self._features, self._data, self._slots = features, data, features.assign_slots(data)
        self._rows, offsets = np.arange(len(data)).repeat(data.sizes), data.offsets if data.is_sets else None
        self._vectors = {
            name: features.encoders[name].encode(data.items, sublinear_tf=True) for name in features.centres
        }
        self.blocks = {}
        for name, vectors in self._vectors.items():
            self.blocks |= features.transform_vectors(name, vectors, offsets, self._slots)

    def items(self, gradients: Gradients) -> Any:
        items = np.arange(len(self._rows))
        return sum(self._falls(name, items, 0 * each, gradients) for name, each in self._vectors.items())

    def words(self, gradients: Gradients, items: Ints) -> Sequence[Mapping[str, float]]:
        words = Words(texts := [self._data.items[item] for item in items.tolist()])
        sizes, effects = np.diff(words.offsets), np.zeros(len(words.names))
        owners = np.arange(len(items)).repeat(sizes)
        for name, vectors in self._vectors.items():
            tokens = list(map(self._features.encoders[name].parts, texts))
            wholes, own = np.stack([each.vectors.sum(axis=0) for each in tokens]), vectors[items]
            sums = words.sum_parts([each.vectors for each in tokens], [each.ends for each in tokens])
            lengths = np.linalg.norm(own, axis=1, keepdims=True)
            without = lengths[owners] * l2_normalise(wholes[owners] - sums)
            without += (own - lengths * l2_normalise(wholes))[owners]
            without[sizes[owners] == 1] = 0
            effects += self._falls(name, items[owners], without, gradients)
        return words.name(effects)

    def _falls(self, name: str, items: Ints, vectors: Floats, gradients: Gradients) -> Any:
        """Return the fall if each of these `items` had that vector instead. A zero vector is no item."""
        if not self._data.is_sets:
            (changed,) = self._features.transform_vectors(name, vectors, None, self._slots).values()
            return np.vecdot(self.blocks[name][items] - changed, gradients[name][items])
        rows, falls = self._rows[items], np.zeros(len(items))
        parts = (-(-np.diff(self._data.offsets) // MERGED_ITEMS))[rows]
        firsts = self._data.offsets[rows] + (items - self._data.offsets[rows]) % parts  # of each one's part
        for first in np.unique(firsts).tolist():
            places, row = np.flatnonzero(firsts == first), self._rows[first]
            part = np.arange(first, self._data.offsets[row + 1], parts[places[0]])
            for some in np.array_split(places, -(-len(places) // MERGED_ITEMS)):
                variants = np.repeat(self._vectors[name][None, part], 1 + len(some), axis=0)
                variants[1 + np.arange(len(some)), part.searchsorted(items[some])] = vectors[some]
                offsets, slots = (
                    np.arange(len(variants) + 1) * len(part),
                    np.tile(self._slots[part], len(variants)),
                )
                blocks = self._features.transform_vectors(name, np.concatenate(variants), offsets, slots)
                log_odds = np.sum([block @ gradients[each][row] for each, block in blocks.items()], axis=0)
                falls[some] = log_odds[0] - log_odds[1:]
        return falls / parts


def name_merge(weights: Mapping[str, float]) -> str:
    """Return the smallest merge that has all the parts in use."""
    used = {
        next(part for part in (VARIANCE, EXTREMES, MEAN) if name.endswith(part))
        for name, weight in weights.items()
        if weight and _kind(name) in PRIORS
    }
    return next(merge for merge, parts in SHARES.items() if used <= parts.keys())


def _name_members(encoder: Encoder) -> dict[str, Encoder]:
    named, counts = {}, Counter[str]()
    for member in encoder.members:
        is_taught = isinstance(member, TableEncoder) and member.is_taught
        counts[kind := PUBLISHED if member.is_published else TAUGHT if is_taught else OWN] += 1
        named[kind if counts[kind] == 1 else f"{kind} {counts[kind]}"] = member
    return named


def _kind(name: str) -> str:
    return name.partition(" ")[0]


def _is_known(statistics: Mapping[str, Floats]) -> Any:
    """Return (rows, 1): whether the encoder knows anything of a row."""
    return np.logical_or.reduce([each.any(axis=1, keepdims=True) for each in statistics.values()])
