"""A first layer that is clustered from the data's whitened patches, after Coates, Lee and Ng (2011).

It takes a fraction of a second to learn, where gradients would take minutes, and needs no backward pass.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCHES, ROUNDS = 20_000, 6
POOL = 4
# Whitening leaves out directions below this share of a pixel's variance: they are noise.
NOISE = 0.015
# A patch is divided by its length, or about this share of the usual one, so that flat patches stay quiet.
FLAT = 0.5
THRESHOLD = 0.2  # the cosine from which a filter answers
CACHED_VALUES = 1 << 19  # answers worked on at once, so that they stay in the processor's cache


class PatchFilters(nn.Module):
    """Each filter answers to a patch and, in a second channel, to its negative. They start at random."""

    whitening: Tensor
    centre: Tensor
    floor: Tensor
    filters: Tensor
    learned: Tensor

    def __init__(self, channels: int, count: int, patch: int, stride: int) -> None:
        super().__init__()
        self.patch, self.stride, self.width = patch, stride, 2 * count
        size = channels * patch**2
        self.register_buffer("whitening", torch.eye(size))
        self.register_buffer("centre", torch.full((size,), 0.5))
        self.register_buffer("floor", torch.ones(()))
        self.register_buffer("filters", functional.normalize(torch.randn(count, size)))
        self.register_buffer("learned", torch.tensor(False))

    def learn(self, pixels: Tensor) -> None:
        """On the CPU and in full precision, which the eigenvectors need."""
        with torch.autocast("cpu", enabled=False):
            chosen = torch.randperm(len(pixels))[: 1 + 10 * PATCHES * self.stride**2 // pixels[0, 0].numel()]
            patches = self._patches(pixels[chosen].cpu()).flatten(0, 2)
            patches = patches[torch.randint(len(patches), (PATCHES,))]
            values, axes = torch.linalg.eigh(torch.cov(patches.T))
            whitening = (axes * (values.clamp(min=0) + NOISE * values.mean() + 1e-6).rsqrt()) @ axes.T
            white = (patches - patches.mean(dim=0)) @ whitening
            floor = (FLAT * white.norm(dim=1).median()).clamp(min=1e-3) ** 2
            filters = _clustered(_levelled(white, floor), self.filters.cpu())
        self.whitening.copy_(whitening)
        self.centre.copy_(patches.mean(dim=0))
        self.floor.copy_(floor)
        self.filters.copy_(filters)
        self.learned.fill_(True)

    def forward(self, pixels: Tensor) -> Tensor:
        """The mean answer in each cell of `POOL` by `POOL` patches."""
        if torch.jit.is_tracing() or pixels.device.type != "cpu":  # type: ignore[attr-defined,no-untyped-call]
            return self._answers(pixels)
        each = self.width * pixels[0, 0].numel() // self.stride**2
        return torch.cat([self._answers(part) for part in pixels.split(1 + CACHED_VALUES // each)])  # type: ignore[no-untyped-call]

    def _answers(self, pixels: Tensor) -> Tensor:
        white = functional.linear(self._patches(pixels), self.whitening, -self.centre @ self.whitening)
        both = torch.cat([self.filters, -self.filters])
        answers = functional.linear(
            _levelled(white, self.floor), both, both.new_full((self.width,), -THRESHOLD)
        )
        return functional.avg_pool2d(answers.relu_().permute(0, 3, 1, 2), POOL, ceil_mode=True)

    def _patches(self, pixels: Tensor) -> Tensor:
        """(batch, rows, columns, values of a patch)."""
        patch, stride, channels = self.patch, self.stride, int(pixels.shape[1])
        padded = functional.pad(pixels, ((patch - 1) // 2, patch // 2) * 2, mode="replicate")
        if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
            picking = torch.eye(channels * patch**2).view(-1, patch, patch, channels).permute(0, 3, 1, 2)
            return functional.conv2d(padded, picking, stride=stride).permute(0, 2, 3, 1)
        lines = padded.permute(0, 2, 3, 1).flatten(2)
        return lines.unfold(1, patch, stride).unfold(2, patch * channels, stride * channels).flatten(3)


def _levelled(white: Tensor, floor: Tensor) -> Tensor:
    return white * ((white * white).sum(dim=-1, keepdim=True) + floor).rsqrt()


def _clustered(points: Tensor, random: Tensor) -> Tensor:
    """k-means on directions, where a point may join a centre or its negative."""
    centres = functional.normalize(points[: len(random)] + 0.01 * random)
    for _ in range(ROUNDS):
        cosines = points @ centres.T
        nearest = cosines.abs().argmax(dim=1)
        pulls = points * cosines.gather(1, nearest[:, None])
        centres = functional.normalize(centres.index_add(0, nearest, pulls))
    return centres
