"""Attention over a set of images or sounds: the one item that best matches what a class's sets hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from gemel.classify.features.detector import UNLEARNED, Detector, reduce_others
from gemel.classify.features.featurizer import FeatureConfig
from gemel.data import Dataset
from gemel.media import Regions
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.similarity import TINY, l2_normalise

SAMPLE_ITEMS, AXES = 1024, 256  # that the principal axes are measured on; and how many are kept
SETS_AN_AXIS = 2  # one axis for so many sets is whitened; more would add noise
ROUNDS = 4  # of learning


@dataclass(frozen=True, eq=False)
class AttentionFeatures(Detector):
    """Each class has a direction among the whitened vectors, along which an item weighs and scores.

    It is the difference between the class's sets and the others, with their items weighed by its last value.
    That is taken without the set's own part in it, or any item that once stood out would confirm itself.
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

    @property
    def sharpness(self) -> float:
        """The spread of the scores before their softmax."""
        return 1.5

    def describe(self, data: Dataset) -> Iterable[Floats]:
        vectors = l2_normalise(self.encoder.encode(data.items))
        return np.split((vectors - self.centre) @ self.axes, data.offsets[1:-1])

    def solve(self, rows: Sequence[Floats], targets: Floats) -> Floats:
        variances = np.mean([np.square(_as_parts(row)).mean(axis=0) for row in rows], axis=0)[:, None]
        damped = variances + variances[: len(rows) // SETS_AN_AXIS + 1].min() + TINY
        attention = [np.full((row[..., 0].size, 1), 1 / row[..., 0].size, np.float32) for row in rows]

        def pull(parts: Floats, at: int) -> Floats:
            return np.asarray(parts.T @ (attention[at] * targets[at]) / damped)

        def sharpen(weights: Floats) -> Floats:
            return np.asarray(self.sharpness / (np.sqrt((variances * weights**2).sum(axis=0)) + TINY))

        weights: Any = sum(pull(_as_parts(row), at) for at, row in enumerate(rows))
        for _ in range(ROUNDS):
            last, weights, gain = weights, 0, sharpen(weights)
            for at, parts in enumerate(map(_as_parts, rows)):
                attention[at] = softmax(parts @ ((last - pull(parts, at)) * gain), axis=0)
                weights += pull(parts, at)
        return np.asarray(weights * sharpen(weights))

    def pool(self, row: Floats, weights: Floats) -> Floats:
        return _soft_maximum(_as_parts(row) @ weights)

    def pool_others(self, row: Floats) -> Floats:
        by_item = np.stack([self.pool(item, self.weights) for item in row])
        return np.asarray(reduce_others(np.logaddexp, by_item) - np.log(len(row) - 1))

    def attend(self, row: Dataset, item: int) -> Floats:
        """Return (..., classes): the share of the row's attention that this item, or each part of it, has."""
        (described,) = self.describe(row)
        scores = described @ self.weights
        return np.asarray(softmax(scores, axis=tuple(range(scores.ndim - 1)))[item])

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        directions = self.axes @ (self.weights * self.attend(row, item) * self.scale) @ weights[self.block]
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


def _as_parts(row: Floats) -> Floats:
    return row.reshape(-1, row.shape[-1]).astype(np.float32, copy=False)


def _soft_maximum(scores: Floats) -> Floats:
    """Return the logarithm of the mean of the exponentials, which does not grow with their number."""
    highest = scores.max(axis=0)
    return np.asarray(highest + np.log(np.exp(scores - highest).mean(axis=0)))
