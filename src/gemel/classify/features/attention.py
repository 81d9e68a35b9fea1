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

SAMPLE_ITEMS, DIRECTIONS = 1024, 256  # that whitening is measured on, and keeps
QUIET = 0.4  # the variance this far down among those directions is added to all, so that noise stays small
SHARPNESS, ROUNDS = 1.5, 4  # the spread of the items' scores before their softmax; and of learning


@dataclass(frozen=True, eq=False)
class AttentionFeatures(Detector):
    """Each class has a direction among the whitened vectors, along which an item weighs and scores.

    It is the difference between the class's sets and the others, with their items weighed by its last value.
    """

    block = "attention"
    encoder: Any
    centre: Floats
    whitening: Floats  # (the encoder's width, directions)

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return data.kind != "text" and len(data.items) > len(data) and config.merge == "auto"

    @classmethod
    def prepare(cls, data: Dataset, config: FeatureConfig) -> Self:
        encoder, drawn = cls._choose_encoder(config), np.random.default_rng(0).permutation(len(data.items))
        sample = l2_normalise(encoder.encode([data.items[at] for at in np.sort(drawn[:SAMPLE_ITEMS])]))
        centred = sample - (centre := sample.mean(axis=0))
        squares, left = (each[..., ::-1][..., :DIRECTIONS] for each in np.linalg.eigh(centred @ centred.T))
        squares = squares.clip(1e-4)
        whitening = centred.T @ left / np.sqrt(squares * (squares + squares[int(QUIET * len(squares))]))
        return cls(encoder, centre, whitening, **UNLEARNED)

    def describe(self, data: Dataset) -> list[Floats]:
        vectors = l2_normalise(self.encoder.encode(data.items))
        return np.split((vectors - self.centre) @ self.whitening, data.offsets[1:-1])

    def solve(self, rows: Sequence[Floats], targets: Floats) -> Floats:
        items, sizes = np.concatenate(rows), np.array(list(map(len, rows)))
        starts, pulls = sizes.cumsum() - sizes, targets.repeat(sizes, axis=0)
        attention = np.ones_like(pulls)
        for _ in range(ROUNDS):
            weights = items.T @ (pulls * attention / np.add.reduceat(attention, starts).repeat(sizes, axis=0))
            weights *= SHARPNESS / ((items @ weights).std(axis=0) + np.float32(1e-9))
            attention = np.exp((items @ weights).clip(-30, 30))
        return np.asarray(weights)

    def pool(self, row: Floats, weights: Floats) -> Floats:
        scores = row @ weights
        return np.asarray((softmax(scores, axis=0) * scores).sum(axis=0))

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        shares = softmax(self.describe(row)[0] @ self.weights, axis=0)[item]
        directions = self.whitening @ (self.weights * shares * self.scale) @ weights[self.block]
        return list(self.encoder.locate(row.items[item], directions))

    def to_bundles(self) -> dict[str, Bundle]:
        """Only the classes' directions are saved, since the whitening of a few items would tell them."""
        folded = replace(
            self, whitening=self.whitening @ self.weights, weights=np.eye(len(self.scale), dtype=np.float32)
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
