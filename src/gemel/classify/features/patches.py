"""Local evidence: the one patch of an image, at any scale, that best matches what a class's images have."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gemel.classify.features.detector import UNLEARNED, Detector, reduce_others
from gemel.classify.features.featurizer import FeatureConfig
from gemel.data import Dataset
from gemel.data.media import MediaItem
from gemel.media import Picture, Regions, decode_items
from gemel.media.memo import MEMO
from gemel.media.patches import MatchedFilters, Pyramid
from gemel.model import image_shapes
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats

SMALLEST_SIDE = 24  # the vector of a smaller image misses no detail
SAMPLE_IMAGES = 64  # that the filters are learned from
MOST_CHANNELS = 16  # more are mixed into colours, since whitening takes time by their cube
SATURATION = 2  # in standard deviations: a response far beyond is no surer a sign
# A response weighs as this power of its correlation with a class, so that the few best of thousands decide.
POWER = 8


@dataclass(frozen=True, eq=False)
class PatchFeatures(Detector):
    """A class's score is a weighted sum of the extreme responses of `Pyramid`'s filters, over a whole set."""

    block = "patches"
    picture: Picture
    pyramid: Pyramid
    centre: Floats  # of each extreme
    spread: Floats

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        if data.kind != "image" or (data.is_sets and config.merge != "auto"):
            return False
        sizes = [item.header.height * item.header.width for item in data.items]
        return bool(np.median(sizes) >= SMALLEST_SIDE**2)

    @classmethod
    def prepare(cls, data: Dataset, config: FeatureConfig) -> Self:
        shape, rng = image_shapes(config.model.encoder)[0], np.random.default_rng(0)
        items = [data.items[at] for at in np.sort(rng.permutation(len(data.items))[:SAMPLE_IMAGES])]
        channels = shape.channels if shape.channels <= MOST_CHANNELS else 3
        pyramid = Pyramid.fit([each for _, each in decode_items(items, shape.picture)], channels, rng)
        sample = _find_extremes(items, shape.picture, pyramid)
        spread = SATURATION * sample.std(axis=0) + np.float32(1e-3)
        return cls(shape.picture, pyramid, sample.mean(axis=0), spread, **UNLEARNED)

    def describe(self, data: Dataset) -> list[Floats]:
        extremes = _find_extremes(data.items, self.picture, self.pyramid)
        return np.split(np.tanh((extremes - self.centre) / self.spread), data.offsets[1:-1])

    def solve(self, rows: Sequence[Floats], targets: Floats) -> Floats:
        highest = np.stack([each.max(axis=0) for each in rows], dtype=np.float32)
        deviations = highest.std(axis=0)[:, None] + np.float32(0.01)
        correlations = highest.T @ targets / deviations
        correlations /= np.abs(correlations).max(axis=0) + np.float32(1e-9)
        return np.asarray(np.copysign(correlations**POWER, correlations) / deviations)

    def pool(self, row: Floats, weights: Floats) -> Floats:
        return np.asarray(row.max(axis=0) @ weights)

    def pool_others(self, row: Floats) -> Floats:
        return np.asarray(reduce_others(np.maximum, row) @ self.weights)

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        """A response belongs to its patch. One below the usual is an absence, which has no place."""
        (extremes,), ((_, picture),) = self.describe(row), decode_items([row.items[item]], self.picture)
        found = extremes[item].clip(0) * (extremes.argmax(axis=0) == item)
        values = found[:, None] * ((self.weights * self.scale) @ weights[self.block])
        return [Regions(self.pyramid.locate(picture), values)]

    def to_bundles(self) -> dict[str, Bundle]:
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        size = json.dumps({"pixels": self.pyramid.pixels, "channels": self.pyramid.channels})
        scales = {
            str(at): Bundle("filters", arrays=vars(each)) for at, each in enumerate(self.pyramid.scales)
        }
        return {self.block: Bundle(self.block, {"size": size}, arrays, scales)}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        if not (saved := parts.get(cls.block)):
            return None
        scales = tuple(MatchedFilters(**saved.parts[str(at)].arrays) for at in range(len(saved.parts)))
        pyramid = Pyramid(scales=scales, **json.loads(saved.documents["size"]))
        return cls(image_shapes(encoder)[0].picture, pyramid, **saved.arrays)


def _find_extremes(items: Sequence[MediaItem], picture: Picture, pyramid: Pyramid) -> Floats:
    return np.stack(
        MEMO.compute(items, pyramid, lambda new: (pyramid.extremes(a) for _, a in decode_items(new, picture)))
    )
