"""How bright each channel of a calibrated image is. In a vector, a faint or sparse channel is drowned."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from gemel.classify.features.featurizer import Attribution, Blocks, FeatureConfig, Featurizer, Gradients
from gemel.data import Dataset
from gemel.media import Bytes, ImageShape, Intensities, Regions, decode_items
from gemel.media.images import LARGEST_SIDE, measure_intensities
from gemel.model import Model, image_shapes
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats, Joined
from gemel.vectors.merges import merge_sets

PART = "intensities"
WEIGHT = 0.025  # of a channel: little is lost where brightness is an accident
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
        return (fitted := cls(shape, statistics.mean(axis=0), scale)), _means(
            fitted.standardise(statistics), raw
        )

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        return self.attribution(raw, clean).blocks

    @property
    def default_weights(self) -> dict[str, float]:
        return {f"channel {number + 1}": WEIGHT for number in range(len(self.centre))}

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        return _LeaveOneOut(self, raw)

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        """What a statistic adds above its usual level goes to the pixels, by their shares in it."""
        ((_, pixels),) = decode_items([row.items[item]], self.shape)
        above, found = self.standardise(_measure(pixels)[None]), []
        for name, values in zip(self.default_weights, np.moveaxis(pixels, 2, 0).astype(float), strict=True):
            if name in weights:
                peaks = np.pad(_average_pairs(values), (0, 1))
                shares = np.stack([values, (values - values.mean()) ** 2, peaks == peaks.max()])
                shares /= shares.sum(axis=(1, 2), keepdims=True) + 1e-9
                added = above[name].T.clip(0) * weights[name] / len(row.items)
                found.append(Regions.of_cells(np.tensordot(added.T, shares, 1)))
        return found

    def to_bundles(self) -> dict[str, Bundle]:
        return {PART: Bundle(PART, arrays={"centre": self.centre, "scale": self.scale})}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        shape = _calibrated_shape(encoder)
        return cls(shape, **parts[PART].arrays) if shape and PART in parts else None

    def standardise(self, statistics: Floats) -> Blocks:
        by_channel = np.moveaxis((statistics - self.centre) / self.scale, 1, 0)
        return dict(zip(self.default_weights, np.ascontiguousarray(by_channel), strict=True))


def calibrate(model: Model, data: Dataset) -> Model:
    """Return the model with the ranges of these images in its published members, which bring none."""
    if model.kind != "image" or data.kind != "image":
        return model

    def calibrated(member: Any) -> Any:
        if member.inputs.intensities != Intensities():
            return member
        found, _ = measure_intensities(data.items, member.inputs.crop, by_image=False)
        return (
            replace(member, inputs=replace(member.inputs, intensities=found))
            if found.is_calibrated
            else member
        )

    members = tuple(map(calibrated, old := model.encoder.members))
    if members == old:
        return model
    return replace(model, encoder=Joined(members) if len(members) > 1 else members[0])


def _calibrated_shape(encoder: Encoder) -> ImageShape | None:
    """Return the first calibrated member's view of an image, but whole, and with no stains mixed."""
    for shape in image_shapes(encoder):
        if shape.is_calibrated:
            side, channels = min(shape.side, LARGEST_SIDE), shape.intensities.stains or shape.channels
            return ImageShape(side, channels, shape.crop, intensities=shape.intensities)
    return None


class _LeaveOneOut(Attribution):
    def __init__(self, features: IntensityFeatures, data: Dataset) -> None:
        self._items, self._sizes = (
            features.standardise(_describe(data, features.shape)),
            np.diff(data.offsets),
        )
        self.blocks = _means(self._items, data)

    def items(self, gradients: Gradients) -> Any:
        rows = np.repeat(np.arange(len(self._sizes)), self._sizes)
        others = self._sizes[rows, None] - 1
        return sum(
            (gradients[name][rows] * (each - self.blocks[name][rows] * (others > 0)) / others.clip(1)).sum(
                axis=1
            )
            for name, each in self._items.items()
            if name in gradients
        )


def _means(blocks: Blocks, data: Dataset) -> Blocks:
    return {name: merge_sets("mean", each, data.offsets) for name, each in blocks.items()}


def _describe(data: Dataset, shape: ImageShape) -> Floats:
    """Return (items, channels, statistics)."""
    return np.array([_measure(pixels) for _, pixels in decode_items(data.items, shape)])


def _measure(pixels: Bytes) -> Floats:
    """Return (channels, statistics). Roots even out photon noise."""
    values = np.ascontiguousarray(np.moveaxis(pixels, 2, 0), np.float32)
    peaks = _average_pairs(values).max(axis=(1, 2))
    return np.asarray(np.sqrt([values.mean(axis=(1, 2)), values.std(axis=(1, 2)), peaks]).T)


def _average_pairs(values: Any) -> Any:
    """Return the mean of every 2 by 2 pixels, in which a hot one counts little."""
    rows = values[..., 1:, :] + values[..., :-1, :]
    return (rows[..., 1:] + rows[..., :-1]) / 4
