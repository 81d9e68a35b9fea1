"""The residual CNN. Each block halves the map, so the number of blocks follows the image's size."""

import math
import os

import torch
from torch import Tensor, nn

from gemel.neural.vision.patches import POOL, PatchFilters
from gemel.recipes.media import Resnet

# The last map is about this large: the dissertation's 2 x 2, and more over filters, whose cells are few.
LAST_PLAIN, LAST_FILTERED = 2, 4
BLUR = 0.4  # the spread of a pooling window, in cells of the grid: overlapping ones forgive small shifts


class Backbone(nn.Module):
    """`forward` gives maps `(batch, channels, rows, columns)`, finest first; `pooled` makes them features."""

    width: int  # of the features
    top: int  # the channels of the last map

    def pooled(self, maps: list[Tensor]) -> Tensor:
        raise NotImplementedError


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *_normed(inputs, outputs, 3, stride), nn.ReLU(inplace=True), *_normed(outputs, outputs, 3, 1)
        )
        self.skip = nn.Sequential(nn.AvgPool2d(stride, ceil_mode=True), *_normed(inputs, outputs, 1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.relu(self.path(inputs) + self.skip(inputs))


class Residual(Backbone):
    def __init__(self, settings: Resnet, widest: int, channels: int, side: int) -> None:
        super().__init__()
        self.settings, self.filters = settings, None
        if settings.filters:
            self.filters = PatchFilters(channels, settings.filters, settings.patch, settings.stride)
            first, cells = max(widest // int(os.environ.get("DIV", 2)), 1), side / settings.stride / POOL
            self.entry = nn.Sequential(
                nn.BatchNorm2d(self.filters.width, affine=False), *_normed(self.filters.width, first, 1, 1)
            )
            strides = [1] * int(os.environ.get("S1", 1)) + [2] * max(
                round(math.log2(cells / LAST_FILTERED)), 1
            )
            widths = [first, *(min(first << number, widest) for number in range(len(strides)))]
        else:
            strides = [2] * max(round(math.log2(side / LAST_PLAIN)), 1)
            widths = [channels, *(max(widest >> max(3 - number, 0), 1) for number in range(len(strides)))]
        self.blocks = nn.ModuleList(map(Block, widths, widths[1:], strides))
        self.top, kept = widths[-1], widths[1:][-settings.levels :]
        self.width = sum(kept) * settings.grid**2
        if self.filters:
            self.width += self.filters.width * (settings.grid + 1) ** 2

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = [self.filters(pixels)] if self.filters else []
        values = self.entry(_root(maps[0])) if maps else 2 * pixels - 1
        for number, block in enumerate(self.blocks):
            values = block(values)
            if number >= len(self.blocks) - self.settings.levels:
                maps.append(values)
        return maps

    def pooled(self, maps: list[Tensor]) -> Tensor:
        grid, first = self.settings.grid, int(bool(self.filters))
        features = [_root(on_grid(each, grid + 1)) for each in maps[:first]]
        features += [on_grid(each, grid) for each in maps[first:]]
        return torch.cat(features, dim=1)


def on_grid(values: Tensor, grid: int) -> Tensor:
    """The means in `grid` by `grid` soft windows, as `(batch, features)`."""

    def windows(size: int) -> Tensor:
        if size == grid:
            return torch.eye(grid)
        places, centres = (torch.arange(size) + 0.5) * grid / size, torch.arange(grid) + 0.5
        return torch.softmax(-(((places - centres[:, None]) / BLUR) ** 2) / 2, dim=1)

    rows, columns = (windows(int(size)) for size in values.shape[2:])
    shares = (rows[:, None, :, None] * columns[None, :, None, :]).reshape(grid**2, -1).to(values)
    return (shares @ values.flatten(2).transpose(1, 2)).flatten(1)


def _root(values: Tensor) -> Tensor:
    """It keeps a pattern that fills a window from drowning the rare ones."""
    return (values + 1e-5).sqrt()


def _normed(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]
