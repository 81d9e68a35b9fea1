"""An image as a set of overlapping tiles, of which one may show the object or the flaw that decides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, Self

import numpy as np

from gemel.classify.features.attention import AXES, AttentionFeatures, UntrainedAttentionFeatures
from gemel.classify.features.detector import UNLEARNED
from gemel.classify.features.featurizer import FeatureConfig
from gemel.data import Dataset
from gemel.media import Regions, decode_items
from gemel.vectors.encoder import Floats, Ints

CELLS, SMALLEST_CELL = 256, 8  # of an image; in pixels a side
# A tile's side in cells, and the sharpness that lets it stand out. A published model's cells see far around.
OWN_TILE, PUBLISHED_TILE = (4, 1.5), (1, 2.5)
FEWEST_CELLS, MOST_CELLS = 64, 1 << 20  # of an image; of all rows, whose tiles are held in memory
SAMPLE_IMAGES = 40  # that the principal axes are measured on
QUIET = 0.1  # a channel is not blown up from less than this share of the mean variance


@dataclass(frozen=True, eq=False)
class TileFeatures(AttentionFeatures):
    """The encoder's maps are pooled into a grid of cells, and a tile is the mean of a square of these."""

    block = "tiles"
    most_classes = 20  # the work grows with their number, and so many are seldom told by one place each
    size: Ints  # the grid's rows and columns, and the pixels at which every image is read

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        if data.kind != "image" or (data.is_sets and config.merge != "auto"):
            return False
        pixels = np.median([item.header.height * item.header.width for item in data.items])
        return _count_cells(data, float(pixels)) >= FEWEST_CELLS

    @classmethod
    def prepare(cls, data: Dataset, config: FeatureConfig) -> Self:
        encoder: Any = cls._choose_encoder(config)
        drawn = np.random.default_rng(0).permutation(len(data.items))[:SAMPLE_IMAGES]
        items = [data.items[at] for at in np.sort(drawn)]
        sides = np.array([each.shape[:2] for _, each in decode_items(items, encoder.inputs.picture)])
        pixels, ratio = round(np.median(sides.prod(axis=1))), np.median(sides[:, 0] / sides[:, 1])
        cells = max(_count_cells(data, pixels), 1)
        rows = int(np.clip(round((cells * ratio) ** 0.5), 1, cells))
        grid = rows, round(cells / rows)
        cover = _cover(*grid, _choose_tile(encoder)[0])
        sample = np.vstack([cover @ each for each in encoder.map_cells(items, grid, pixels)])
        variances = sample.var(axis=0)
        spread = np.sqrt(variances + QUIET * variances.mean() + np.float32(1e-6))
        standard = (sample - (centre := sample.mean(axis=0))) / spread
        axes = np.linalg.eigh(standard.T @ standard)[1][:, ::-1][:, :AXES]
        return cls(encoder, centre, axes / spread[:, None], np.array([*grid, pixels]), **UNLEARNED)

    @property
    def sharpness(self) -> float:
        return _choose_tile(self.encoder)[1]

    @property
    def cover(self) -> Floats:
        return _cover(*self.size[:2], _choose_tile(self.encoder)[0])

    def describe(self, data: Dataset) -> Iterator[Floats]:
        tiles = (self.cover @ cells for cells in self._project(data.items))
        return (np.stack([*islice(tiles, size)]) for size in data.sizes)

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        """A cell adds its score times its tiles' attention. One below the usual is an absence."""
        (cells,), (rows, columns, _) = self._project([row.items[item]]), self.size
        added = (self.cover.T @ self.attend(row, item) * (cells @ self.weights)).clip(0)
        return [Regions.of_cells((added * self.scale @ weights[self.block]).T.reshape(-1, rows, columns))]

    def _project(self, items: Any) -> Iterator[Floats]:
        rows, columns, pixels = self.size.tolist()
        return (
            (each - self.centre) @ self.axes
            for each in self.encoder.map_cells(items, (rows, columns), pixels)
        )


class UntrainedTileFeatures(UntrainedAttentionFeatures, TileFeatures):
    block = "untrained tiles"


def _count_cells(data: Dataset, pixels: float) -> int:
    return int(min(CELLS, pixels / SMALLEST_CELL**2, MOST_CELLS / len(data.items)))


def _choose_tile(encoder: Any) -> tuple[int, float]:
    return PUBLISHED_TILE if encoder.is_published else OWN_TILE


@cache
def _cover(rows: int, columns: int, tile: int) -> Floats:
    """Return (tiles, cells): each cell's share in a tile."""

    def spans(cells: int) -> Any:
        side = min(tile, cells)
        return sum(np.eye(cells - side + 1, cells, at, np.float32) for at in range(side)) / side

    return np.kron(spans(rows), spans(columns))
