"""The residual CNN. Each block halves the map, so the number of blocks follows the image's size."""

import math

import torch
from torch import Tensor, nn

from gemel.neural.vision.patches import ON_PIXELS, Clustered, root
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

    def last(self, pixels: Tensor) -> Tensor:
        """The last map, without the work that only the others need."""
        maps: list[Tensor] = self(pixels)
        return maps[-1]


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
            self.filters = Clustered(channels, settings.filters, settings.patch, settings.stride)
            under, first = self.filters.first.width, max(widest // 2, 1)
            self.entry = nn.Sequential(nn.BatchNorm2d(under, affine=False), *_normed(under, first, 1, 1))
            cells = side / settings.stride / ON_PIXELS.pool
            strides = [1] + [2] * max(round(math.log2(cells / LAST_FILTERED)), 1)
            widths = [first, first, *[widest] * (len(strides) - 1)]
        else:
            strides = [2] * max(round(math.log2(side / LAST_PLAIN)), 1)
            widths = [channels, *(max(widest >> max(3 - number, 0), 1) for number in range(len(strides)))]
        self.blocks = nn.ModuleList(map(Block, widths, widths[1:], strides))
        self.top, kept = widths[-1], widths[1:][-settings.levels :]
        self.width = sum(kept) * settings.grid**2
        if self.filters:
            self.width += (
                self.filters.first.width * (settings.grid + 1) ** 2
                + self.filters.second.width * settings.grid**2
            )

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = self.filters(pixels) if self.filters else []
        return [*maps, *self._through_blocks(maps[0] if maps else pixels)[-self.settings.levels :]]

    def last(self, pixels: Tensor) -> Tensor:
        return self._through_blocks(self.filters.first(pixels) if self.filters else pixels)[-1]

    def _through_blocks(self, values: Tensor) -> list[Tensor]:
        maps = [self.entry(root(values)) if self.filters else 2 * values - 1]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return maps[1:]

    def pooled(self, maps: list[Tensor]) -> Tensor:
        grid, first = self.settings.grid, 2 * bool(self.filters)
        features = [root(on_grid(each, grid + 1 - number)) for number, each in enumerate(maps[:first])]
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


def _normed(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]
