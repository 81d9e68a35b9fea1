"""A network's maps of a picture in its own proportions, pooled into a grid: (channels, rows, columns)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gemel.media import Bytes, ImageShape, resample
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.filters import root
from gemel.neural.vision.resnet import Backbone

MOST_STRIPS = 4


def map_whole(
    backbone: Backbone, picture: Bytes, shape: ImageShape, grid: tuple[int, int], pixels: int
) -> Tensor:
    """gemel's own network is convolutional, so it reads the picture at any number of `pixels`."""
    sides = np.multiply(picture.shape[:2], (pixels / picture[..., 0].size) ** 0.5)
    height, width = np.rint(sides).astype(int).clip(1).tolist()
    layers = backbone.filters or backbone  # the blocks over the filters add nothing here
    maps = layers(as_pixels(resample(picture, (height, width, shape.channels))[None]))
    return root(torch.cat([functional.adaptive_avg_pool2d(each[0], grid) for each in maps]))


def map_folded(
    map_square: Callable[[Bytes], list[Tensor]], picture: Bytes, shape: ImageShape, grid: tuple[int, int]
) -> Tensor:
    """A published network may need a square. So a long picture is cut into strips, laid side by side."""
    sides = picture.shape[:2]
    long, short = (0, 1) if sides[0] > sides[1] else (1, 0)
    count = min(round((sides[long] / sides[short]) ** 0.5), MOST_STRIPS)
    strips = np.split(picture.take(range(sides[long] // count * count), long), count, long)
    (patches,) = map_square(resample(np.concatenate(strips, short), shape.size))[0]
    divisible = patches.repeat_interleave(count, 1 + short)
    return functional.adaptive_avg_pool2d(torch.cat(divisible.chunk(count, 1 + short), 1 + long), grid)
