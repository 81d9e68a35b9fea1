"""The residual CNN. Its blocks halve the map, so their number follows the image's size."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gemel.neural.vision.filters import ON_PIXELS, KMeansFilters, root
from gemel.recipes.stages import Resnet

# The last map is about this large: the dissertation's 2 x 2, and more over filters, whose cells are few.
LAST_PLAIN, LAST_FILTERED = 2, 4
BLUR = 0.4  # the spread of a pooling window, in cells of the grid: overlapping ones forgive small shifts


class Backbone(nn.Module):
    """`forward` gives maps `(batch, channels, rows, columns)`, finest first; `pooled` makes them features."""

    width: int  # of the features
    top: int  # the channels of the last map
    pace = 1.0  # the share of the rate at which a published one learns
    mirrored: Sequence[int] = ()  # for a decoder that is its mirror image: the channels, last map first

    def __init__(self) -> None:
        super().__init__()
        self.filters: KMeansFilters | None = None

    def pooled(self, maps: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def last(self, pixels: Tensor) -> Tensor:
        """Return the last map, without the work that only the others need."""
        maps: list[Tensor] = self(pixels)
        return maps[-1]


class ResidualBlock(nn.Module):
    """Two convolutions beside a skip connection. The first is 3 x 3, and the second `second` a side."""

    def __init__(self, inputs: int, outputs: int, stride: int, second: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *conv_norm(inputs, outputs, 3, stride),
            nn.ReLU(inplace=True),
            *conv_norm(outputs, outputs, second),
        )
        shrink = nn.AvgPool2d(stride, ceil_mode=True) if stride > 1 else nn.Identity()
        self.skip = nn.Sequential(shrink, *(conv_norm(inputs, outputs, 1) if inputs != outputs else ()))

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.path(inputs) + self.skip(inputs)).relu_()  # type: ignore[no-any-return]


class Residual(Backbone):
    """A ResNet on the pixels, or on two layers of k-means filters."""

    def __init__(self, settings: Resnet, widest: int, channels: int, side: int) -> None:
        super().__init__()
        self.settings = settings
        if settings.filters:
            self.filters = KMeansFilters(
                channels, settings.filters, settings.growth, settings.patch, settings.stride
            )
            under, first = self.filters.first.width, max(widest // 2, 1)
            self.entry = nn.Sequential(nn.BatchNorm2d(under, affine=False), *conv_norm(under, first, 1))
            narrow = [2, 1] if settings.stride > 1 else [1]  # large images have more cells than they need
            cells = side / settings.stride / ON_PIXELS.pool / narrow[0]
            wide = [2] * max(round(math.log2(cells / LAST_FILTERED)), 1)
            strides, widths = narrow + wide, [first] * (1 + len(narrow)) + [widest] * len(wide)
        else:
            widths = [channels, *plain_widths(widest, side)]
            strides, self.mirrored = [2] * (len(widths) - 1), widths[:0:-1]
        second = 1 if self.filters else 3  # a cell of the filters has already seen much of the image
        self.blocks = nn.ModuleList(
            ResidualBlock(*each, second) for each in zip(widths, widths[1:], strides, strict=False)
        )
        self.top, kept = widths[-1], widths[1:][-settings.levels :]
        self.channels = [self.filters.first.width, self.filters.second.width, *kept] if self.filters else kept
        self.grids = [settings.grid] * len(self.channels)
        if self.filters and not settings.components:  # which need the same windows on every map
            self.grids[0] += 1
        self.width = sum(each * grid**2 for each, grid in zip(self.channels, self.grids, strict=True))

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = self.filters(pixels) if self.filters else []
        return [*maps, *self.through_blocks(maps[0] if maps else pixels)[-self.settings.levels :]]

    def last(self, pixels: Tensor) -> Tensor:
        return self.through_blocks(self.filters.first(pixels) if self.filters else pixels)[-1]

    def through_blocks(self, values: Tensor) -> list[Tensor]:
        maps = [self.entry(root(values)) if self.filters else 2 * values - 1]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return maps[1:]

    def pooled(self, maps: list[Tensor]) -> Tensor:
        features, fixed = list(map(grid_pool, maps, self.grids)), 2 * bool(self.filters)
        return torch.cat([*map(root, features[:fixed]), *features[fixed:]], dim=1)

    def by_window(self, features: Tensor) -> Tensor:
        """Return pooled features as (batch, windows, the channels of all maps)."""
        windows = self.settings.grid**2
        maps = torch.split(features, [windows * each for each in self.channels], dim=1)
        return torch.cat([torch.unflatten(each, 1, (windows, -1)) for each in maps], dim=2)


def plain_widths(widest: int, side: float) -> list[int]:
    """Return the channels after each block, down to a map of about 2 x 2. They double three times at most."""
    count = max(round(math.log2(side / LAST_PLAIN)), 1)
    return [max(widest >> max(3 - number, 0), 1) for number in range(count)]


def grid_pool(values: Tensor, grid: int) -> Tensor:
    """Return the means in `grid` by `grid` soft windows, as `(batch, features)`."""

    def windows(size: int) -> Tensor:
        if size == grid:
            return torch.eye(grid)
        places, centres = (torch.arange(size) + 0.5) * grid / size, torch.arange(grid) + 0.5
        return torch.softmax(-(((places - centres[:, None]) / BLUR) ** 2) / 2, dim=1)

    rows, columns = (windows(int(size)) for size in values.shape[2:])
    shares = (rows[:, None, :, None] * columns[None, :, None, :]).reshape(grid**2, -1).to(values)
    return (shares @ values.flatten(2).transpose(1, 2)).flatten(1)


def conv_norm(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]
