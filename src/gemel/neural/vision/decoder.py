"""From a vector back to pixels: the head of `reconstruct` and `denoise`, and of `gemel inspect`."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gemel.neural.vision.resnet import conv_norm

# The channels of a small decoder's maps, from the first, which is about this many cells a side.
WIDEST, NARROWEST, SMALLEST_MAP = 64, 16, 4


class UpBlock(nn.Module):
    """A block with a skip connection that doubles the map.

    It draws four cells from each one, so that no convolution runs at the larger size.
    """

    def __init__(self, inputs: int, outputs: int, *, last: bool) -> None:
        super().__init__()
        hidden = inputs if last else outputs
        self.path = nn.Sequential(
            *conv_norm(inputs, hidden, 3), nn.ReLU(inplace=True), nn.Conv2d(hidden, 4 * outputs, 3, padding=1)
        )
        self.skip, self.spread = nn.Conv2d(inputs, 4 * outputs, 1), nn.PixelShuffle(2)
        self.end = nn.Identity() if last else nn.Sequential(nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, inputs: Tensor) -> Tensor:
        grown: Tensor = self.end(self.spread(self.path(inputs) + self.skip(inputs)))
        return grown


class Decoder(nn.Module):
    """One block for each of the `widths`, which are its inputs' channels. With none it is a small one.

    A vector that is as large as the first map is taken for it, as in the dissertation's autoencoder.
    """

    def __init__(self, inputs: int, size: tuple[int, int, int], widths: Sequence[int] = ()) -> None:
        super().__init__()
        self.height, self.width, channels = size
        count = len(widths) or max(round(math.log2(min(self.height, self.width) / SMALLEST_MAP)), 1)
        widths = [max(each, NARROWEST) for each in widths or [WIDEST >> n for n in range(count)]]
        self.first = (math.ceil(self.height / 2**count), math.ceil(self.width / 2**count), widths[0])
        values = math.prod(self.first)
        self.entry = nn.Identity() if inputs == values else nn.Linear(inputs, values)
        self.blocks = nn.Sequential(
            *(UpBlock(before, after, last=False) for before, after in pairwise(widths)),
            UpBlock(widths[-1], channels, last=True),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, vectors: Tensor) -> Tensor:
        first = self.entry(vectors).unflatten(1, self.first).permute(0, 3, 1, 2)
        pixels: Tensor = self.blocks(first)[:, :, : self.height, : self.width].float()
        return 0.5 + pixels / 4


def relative_error(drawn: Tensor, originals: Tensor) -> Tensor:
    """Return the squared error over that of the mean image: 0 is exact, and 1 tells nothing."""
    return (drawn - originals).square().mean() / (originals.var(dim=0, correction=0).mean() + 1e-4)
