"""Fixed layers learned by spherical k-means on whitened patches, after Coates, Lee and Ng (2011).

They take a second to learn, where gradients would take many minutes, and need no backward pass.
"""

import math
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCHES, ROUNDS = 16_000, 6
FEWEST_IMAGES = 3  # whose patches a filter must mix, or a saved model would hold a piece of one image
DIRECTIONS = 96  # the most that whitening keeps of a patch
# A patch is divided by its length, or about this share of the usual one, so that flat patches stay quiet.
FLAT = 0.5
CACHED_VALUES = 1 << 19  # responses worked on at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class LayerSettings:
    pool: int  # a cell is the mean of so many patches a side
    noise: float  # whitening does not blow up directions below this share of the mean variance
    threshold: float  # a filter responds from this cosine, in spreads of a random one
    middle: float  # the value that untrained filters take for the middle


ON_PIXELS, ON_CELLS = LayerSettings(4, 0.015, 1, 0.5), LayerSettings(1, 0.2, 0.5, 0)


class PatchFilters(nn.Module):
    """Each filter responds to a patch and, in a second channel, to its negative. They start at random."""

    whitening: Tensor
    centre: Tensor
    floor: Tensor
    filters: Tensor

    def __init__(self, channels: int, count: int, patch: int, stride: int, settings: LayerSettings) -> None:
        super().__init__()
        self.patch, self.stride, self.settings, self.width = patch, stride, settings, 2 * count
        size = channels * patch**2
        directions = min(size, DIRECTIONS)
        self.threshold = settings.threshold / math.sqrt(directions)
        self.register_buffer("whitening", torch.randn(size, directions) / math.sqrt(directions))
        self.register_buffer("centre", torch.full((size,), float(settings.middle)))
        self.register_buffer("floor", torch.ones(()))
        self.register_buffer("filters", functional.normalize(torch.randn(count, directions)))

    def fit(self, values: Tensor) -> None:
        windows = (
            self._pad(values).unfold(2, self.patch, 1).unfold(3, self.patch, 1).permute(0, 2, 3, 4, 5, 1)
        )
        places = [torch.randint(size, (PATCHES,)) for size in windows.shape[:3]]
        patches = windows[places[0], places[1], places[2]].flatten(1)
        self.centre = patches.mean(dim=0)
        variances, axes = (
            each[..., -self.filters.shape[1] :] for each in torch.linalg.eigh(torch.cov(patches.T))
        )
        self.whitening = (
            axes * (variances.clamp(min=0) + self.settings.noise * variances.mean() + 1e-6).rsqrt()
        )
        self.whitening = self.whitening.contiguous()  # as it is after loading, so that no digit changes
        white = (patches - self.centre) @ self.whitening
        self.floor = (FLAT * white.norm(dim=1).median()).clamp(min=1e-3) ** 2
        self.filters = _spherical_k_means(_normalise_contrast(white, self.floor), places[0], self.filters)

    def forward(self, values: Tensor) -> Tensor:
        """Return the mean response in each cell of `pool` by `pool` patches."""
        tracing = torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
        if self.settings.pool == 1 or tracing or values.requires_grad or values.device.type != "cpu":
            return self.by_layers(values)
        with torch.autocast("cpu", enabled=False):
            return self._by_cells(values)

    def by_layers(self, values: Tensor) -> Tensor:
        """Compute `forward` by its definition, in PyTorch's own layers."""
        weights = self.whitening.view(self.patch, self.patch, -1, self.filters.shape[1]).permute(3, 2, 0, 1)
        white = functional.conv2d(self._pad(values), weights, -self.centre @ self.whitening, self.stride)
        unit = _normalise_contrast(white, self.floor).permute(0, 2, 3, 1)
        responses = (unit @ torch.cat([self.filters, -self.filters]).T).sub_(self.threshold).relu_()
        maps, pool = responses.permute(0, 3, 1, 2), self.settings.pool
        return functional.avg_pool2d(maps, pool) if pool > 1 else maps

    def _by_cells(self, values: Tensor) -> Tensor:
        """Compute the same a few cells at a time, so that no response leaves the cache before it is pooled.

        The batch is innermost in memory, where it makes long runs of the short rows of a patch.
        """
        pool, count, bias = self.settings.pool, len(self.filters), -self.centre @ self.whitening
        windows = self._pad(values).permute(2, 3, 1, 0).contiguous()
        for axis in (0, 1):
            windows = windows.unfold(axis, self.patch, self.stride)
        windows = torch.unflatten(torch.unflatten(windows, 1, (-1, pool)), 0, (-1, pool))
        windows = windows.permute(0, 6, 7, 4, 1, 3, 2, 5)  # row, patch, place in the cell, column, item
        rows, columns, batch = len(windows), *windows.shape[-2:]
        cells = values.new_empty(batch, rows, columns, 2, count)
        some = max(CACHED_VALUES // (count * pool**2 * batch), 1)
        for row, start in product(range(rows), range(0, columns, some)):
            patches = windows[row, ..., start : start + some, :].reshape(len(self.centre), -1)
            white = (self.whitening.T @ patches).add_(bias[:, None])
            white *= (white * white).sum(dim=0).add_(self.floor).rsqrt_()
            responses = (white.T @ self.filters.T).view(pool**2, -1, batch, count)
            place = cells[:, row, start : start + some].permute(2, 1, 0, 3)
            place[0] = responses.clamp(min=self.threshold).sum(dim=0)
            place[1] = responses.clamp_(max=-self.threshold).sum(dim=0).neg_()
        return cells.flatten(3).mul_(pool**-2).sub_(self.threshold).relu_().permute(0, 3, 1, 2)

    def _pad(self, values: Tensor) -> Tensor:
        """Pad so that the patches fill whole cells, and at least one."""
        before, pool, edges = (self.patch - 1) // 2, self.settings.pool, []
        for size in map(int, reversed(values.shape[2:])):
            patches = pool * math.ceil(max((size + 2 * before - self.patch) // self.stride + 1, 1) / pool)
            edges += [before, max((patches - 1) * self.stride + self.patch - before - size, 0)]
        return functional.pad(values, edges, mode="replicate") if any(edges) else values


def _normalise_contrast(white: Tensor, floor: Tensor) -> Tensor:
    return white * ((white * white).sum(dim=1, keepdim=True) + floor).rsqrt()


def _spherical_k_means(points: Tensor, images: Tensor, random: Tensor) -> Tensor:
    """Return the centres, or `random` ones where too few `images` have a point. It may join a negative."""
    centres = functional.normalize(points[: len(random)] + 0.01 * random)
    for _ in range(ROUNDS):
        cosines = points @ centres.T
        nearest = cosines.abs().argmax(dim=1)
        pulls = points * cosines.gather(1, nearest[:, None])
        centres = functional.normalize(centres.index_add(0, nearest, pulls))
    holds = torch.zeros(len(centres), int(images.max()) + 1).index_put_((nearest, images), torch.ones(()))
    return torch.where(holds.sum(dim=1, keepdim=True) >= FEWEST_IMAGES, centres, random)


class KMeansFilters(nn.Module):
    """Two layers: `count` filters on pixels, and `growth` times as many on each 2 x 2 of their cells."""

    learned: Tensor

    def __init__(self, channels: int, count: int, growth: int, patch: int, stride: int) -> None:
        super().__init__()
        self.first = PatchFilters(channels, count, patch, stride, ON_PIXELS)
        self.second = PatchFilters(self.first.width, growth * count, 2, 1, ON_CELLS)
        self.register_buffer("learned", torch.tensor(False))

    def fit(self, pixels: Tensor) -> None:
        """Fit both layers on the CPU and in full precision, which the eigenvectors need."""
        device = self.learned.device
        self.cpu().first.fit(pixels)
        cells = pixels[0, 0].numel() / (ON_PIXELS.pool * self.first.stride) ** 2
        self.second.fit(root(self.first(pixels[: math.ceil(2 * PATCHES / cells)])))
        self.to(device).learned.fill_(True)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        cells = self.first(pixels)
        return [cells, self.second(root(cells))]


def root(values: Tensor) -> Tensor:
    """Return the square root, which keeps a pattern that fills a window from drowning the rare ones."""
    return (values + 1e-5).sqrt()
