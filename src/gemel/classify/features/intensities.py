"""How bright each channel of a calibrated image is. In a vector, a faint or sparse channel is drowned."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from gemel.classify.features.featurizer import Blocks, FeatureConfig, Featurizer
from gemel.classify.hyperparameters import Hyperparameters, SearchStep
from gemel.data import Dataset
from gemel.media import Bytes, ImageShape, decode_items
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats

PART = "intensities"
WEIGHT = 0.025  # of a channel: little is lost where brightness is an accident
# Where one channel or all of them lead, they weigh so much, and the other blocks keep this share.
LEADING, BESIDE = 1.0, 0.1
FEWEST_ROWS = 10  # a channel that decides shows in few rows
QUIET = 0.1  # the deviation, in roots of levels, below which a statistic is not blown up


@dataclass(frozen=True, eq=False)
class IntensityFeatures(Featurizer):
    """A block for each channel: its mean, spread and peak, standardised. A set's are its items' mean."""

    shape: ImageShape
    centre: Floats  # (channels, statistics)
    scale: Floats

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return _calibrated_shape(config.model.encoder) is not None

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        shape = cast(ImageShape, _calibrated_shape(config.model.encoder))
        statistics = _describe(raw, shape)
        scale = np.sqrt((statistics.var(axis=0) + QUIET**2) * statistics.shape[2])
        return (fitted := cls(shape, statistics.mean(axis=0), scale)), fitted._standardise(statistics)

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        return self._standardise(_describe(raw, self.shape))

    @property
    def default_weights(self) -> dict[str, float]:
        return {f"channel {number + 1}": WEIGHT for number in range(len(self.centre))}

    def search_steps(self, config: FeatureConfig) -> list[SearchStep]:
        names = list(self.default_weights)

        def try_leads(best: Hyperparameters) -> Iterator[Hyperparameters]:
            for leaders in (names, *([name] for name in names)):
                yield best.scaled(BESIDE, best.weights).with_weights(
                    dict.fromkeys(leaders, LEADING / len(leaders))
                )

        return [
            SearchStep(lambda best: [best.scaled(factor, names) for factor in (0, 6)]),
            SearchStep(try_leads, FEWEST_ROWS),
        ]

    def to_bundles(self) -> dict[str, Bundle]:
        return {PART: Bundle(PART, arrays={"centre": self.centre, "scale": self.scale})}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        shape = _calibrated_shape(encoder)
        return cls(shape, **parts[PART].arrays) if shape and PART in parts else None

    def _standardise(self, statistics: Floats) -> Blocks:
        by_channel = np.moveaxis((statistics - self.centre) / self.scale, 1, 0)
        return dict(zip(self.default_weights, np.ascontiguousarray(by_channel), strict=True))


def _calibrated_shape(encoder: Encoder) -> ImageShape | None:
    """Return how the first calibrated member reads an image, but with no stains mixed into colours."""
    for shape in (cast(Any, each).inputs for each in encoder.members if each.kind == "image"):
        if shape.is_calibrated:
            return cast(ImageShape, replace(shape, channels=shape.intensities.stains or shape.channels))
    return None


def _describe(data: Dataset, shape: ImageShape) -> Floats:
    """Return (rows, channels, statistics)."""
    statistics = [_measure(pixels) for _, pixels in decode_items(data.items, shape)]
    means = np.add.reduceat(statistics, data.offsets[:-1]) / np.diff(data.offsets)[:, None, None]
    return np.asarray(means, np.float32)


def _measure(pixels: Bytes) -> Floats:
    """The peak is that of 2 by 2 pixels, so that a hot one counts little. Roots even out photon noise."""
    values = np.ascontiguousarray(np.moveaxis(pixels, 2, 0), np.float32)
    rows = values[:, 1:] + values[:, :-1]
    peaks = (rows[..., 1:] + rows[..., :-1]).max(axis=(1, 2)) / 4
    return np.asarray(np.sqrt([values.mean(axis=(1, 2)), values.std(axis=(1, 2)), peaks]).T)
