"""The cells of an encoder's maps, each with the place in the item that it looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gemel import media
from gemel.data import as_dataset
from gemel.data.media import MediaItem
from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.resnet import Backbone
from gemel.vectors.encoder import Parts

Edges = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Patches(Parts):
    """The cells of a `grid` of rows and columns, row by row. A token is its cell's "row,column".

    `starts` and `ends` are `(cells, 2)`: down and across in the pixels of the upright original, or a
    sound's mel band and millisecond. A vector joins the channels of every map that the encoder pools.
    """

    grid: tuple[int, int]


def locate_patches(value: Any, inputs: media.Shape, backbone: Backbone) -> Patches:
    """Return the cells of the maps of one image or sound."""
    item, *others = as_dataset([value], kind=inputs.kind).items
    if others:
        raise GemelError(f"{item.place} holds {1 + len(others)} frames; give one of them, as an array.")
    ((_, array),) = media.decode_items([item], inputs)
    cells = stack_maps(backbone(as_pixels(inputs.pieces(array))))
    count, channels, rows, columns = cells.shape
    if isinstance(inputs, media.ImageShape):
        left, top, right, bottom = inputs.crop or _visible(item, inputs)
        down, across = np.linspace(top, bottom, rows + 1), np.linspace(left, right, columns + 1)
    else:
        frames = np.interp(np.arange(count * columns + 1) / columns, range(count + 1), inputs.edges(array))
        down, across = (
            np.linspace(0, inputs.mels, rows + 1),
            frames * 1000 * media.hop(inputs.rate) / inputs.rate,
        )
    return Patches(
        tuple(f"{row},{column}" for row, column in product(range(rows), range(count * columns))),
        cells.permute(2, 0, 3, 1).reshape(-1, channels).numpy(),
        _corners(down[:-1], across[:-1]),
        _corners(down[1:], across[1:]),
        (rows, count * columns),
    )


def stack_maps(maps: Sequence[Tensor], finest: int | None = None) -> Tensor:
    """Return (pieces, channels, rows, columns) on the finest map's grid, with at most `finest` cells a side.

    A map of one cell, such as a transformer's class token, has no place and is left out.
    """
    first, *others = maps
    grid = tuple(min(size, finest or size) for size in first.shape[2:])
    maps = [first, *(each for each in others if each.shape[2:].numel() > 1)]
    return torch.cat([functional.interpolate(each.float(), grid, mode="area") for each in maps], dim=1)


def _visible(item: MediaItem, inputs: media.ImageShape) -> tuple[float, float, float, float]:
    """From the decoded frame, since a header gives the size before the image is turned upright."""
    height, width, _ = next(read_frames(item.source, [item.frame])).shape
    return (inputs.resize or media.Resize()).visible(width, height, inputs.side)


def _corners(down: Edges, across: Edges) -> NDArray[np.int64]:
    return np.rint(list(product(down, across))).astype(np.int64)
