"""Attention over a set of images or sounds: the one item that best matches what a class's sets hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from gemel.classify.features.detector import UNLEARNED, Detector
from gemel.classify.features.featurizer import FeatureConfig
from gemel.data import Dataset
from gemel.media import Regions
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.similarity import l2_normalise

SAMPLE_ITEMS, AXES = 1024, 256  # that the principal axes are measured on; and how many are kept
SETS_AN_AXIS = 2  # one axis for so many sets is whitened; more would add noise
SHARPNESS, ROUNDS = 1.5, 4  # the spread of the items' scores before their softmax; and of learning


@dataclass(frozen=True, eq=False)
class AttentionFeatures(Detector):
    """Each class has a direction among the whitened vectors, along which an item weighs and scores.

    It is the difference between the class's sets and the others, with their items weighed by its last value.
    """

    block = "attention"
    encoder: Any
    centre: Floats
    axes: Floats  # (the encoder's width, principal axes)

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return data.kind != "text" and len(data.items) > len(data) and config.merge == "auto"

    @classmethod
    def prepare(cls, data: Dataset, config: FeatureConfig) -> Self:
        encoder, drawn = cls._choose_encoder(config), np.random.default_rng(0).permutation(len(data.items))
        sample = l2_normalise(encoder.encode([data.items[at] for at in np.sort(drawn[:SAMPLE_ITEMS])]))
        centred = sample - (centre := sample.mean(axis=0))
        squares, left = (each[..., ::-1][..., :AXES] for each in np.linalg.eigh(centred @ centred.T))
        return cls(encoder, centre, centred.T @ left / np.sqrt(squares.clip(1e-4)), **UNLEARNED)

    def describe(self, data: Dataset) -> list[Floats]:
        vectors = l2_normalise(self.encoder.encode(data.items))
        return np.split((vectors - self.centre) @ self.axes, data.offsets[1:-1])

    def solve(self, rows: Sequence[Floats], targets: Floats) -> Floats:
        items, sizes = np.concatenate(rows), np.array(list(map(len, rows)))
        starts, pulls = sizes.cumsum() - sizes, targets.repeat(sizes, axis=0)
        attention, variances = np.ones_like(pulls), items.var(axis=0) + np.float32(1e-9)
        variances += variances[: len(rows) // SETS_AN_AXIS + 1].min()
        for _ in range(ROUNDS):
            weights = items.T @ (pulls * attention / np.add.reduceat(attention, starts).repeat(sizes, axis=0))
            weights /= variances[:, None]
            weights *= SHARPNESS / ((items @ weights).std(axis=0) + np.float32(1e-9))
            attention = np.exp((items @ weights).clip(-30, 30))
        return np.asarray(weights)

    def pool(self, row: Floats, weights: Floats) -> Floats:
        scores = row @ weights
        return np.asarray((softmax(scores, axis=0) * scores).sum(axis=0))

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        shares = softmax(self.describe(row)[0] @ self.weights, axis=0)[item]
        directions = self.axes @ (self.weights * shares * self.scale) @ weights[self.block]
        return list(self.encoder.locate(row.items[item], directions))

    def to_bundles(self) -> dict[str, Bundle]:
        """Only the classes' directions are saved, since the axes of a few items would tell them."""
        folded = replace(
            self, axes=self.axes @ self.weights, weights=np.eye(len(self.scale), dtype=np.float32)
        )
        arrays = {name: each for name, each in vars(folded).items() if isinstance(each, np.ndarray)}
        return {self.block: Bundle(self.block, arrays=arrays)}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        return cls(_strongest(encoder), **parts[cls.block].arrays) if cls.block in parts else None

    @classmethod
    def _choose_encoder(cls, config: FeatureConfig) -> Encoder:
        return _strongest(config.model.encoder)


class UntrainedAttentionFeatures(AttentionFeatures):
    """For the baseline that shows what pretraining added."""

    block = "untrained attention"

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return False

    @classmethod
    def _choose_encoder(cls, config: FeatureConfig) -> Encoder:
        own = min(config.model.encoder.members, key=lambda member: member.is_published)
        return own.untrained(config.model.history.seed)


def _strongest(encoder: Encoder) -> Encoder:
    return max(encoder.members, key=lambda member: member.is_published)
