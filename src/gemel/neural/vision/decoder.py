"""From a vector back to pixels: the head of `reconstruct` and `denoise`, and of `gemel inspect`."""

import math

import torch
from torch import Tensor, nn

SMALLEST_MAP = 4
WIDEST, NARROWEST = 64, 16


class Decoder(nn.Module):
    """Each layer doubles the map by drawing four cells from one, so no convolution runs at full size."""

    def __init__(self, inputs: int, size: tuple[int, int, int]) -> None:
        super().__init__()
        self.height, self.width, channels = size
        count = max(round(math.log2(min(self.height, self.width) / SMALLEST_MAP)), 1)
        widths = [max(WIDEST >> max(number - 1, 0), NARROWEST) for number in range(count)]
        first = (widths[0], math.ceil(self.height / 2**count), math.ceil(self.width / 2**count))
        layers: list[nn.Module] = [nn.Linear(inputs, math.prod(first)), nn.Unflatten(1, first)]
        for before, after in zip(widths, [*widths[1:], channels], strict=True):
            layers += [nn.BatchNorm2d(before), nn.ReLU(), nn.Conv2d(before, 4 * after, 3, padding=1)]
            layers.append(nn.PixelShuffle(2))
        self.layers = nn.Sequential(*layers)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, vectors: Tensor) -> Tensor:
        pixels: Tensor = self.layers(vectors)[:, :, : self.height, : self.width].float()
        return 0.5 + pixels / 4


def lost_share(drawn: Tensor, originals: Tensor) -> Tensor:
    """The squared error over that of the mean image: 0 is exact, and 1 tells nothing of the item."""
    return (drawn - originals).square().mean() / (originals.var(dim=0, correction=0).mean() + 1e-4)
