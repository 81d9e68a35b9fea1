"""Changing a whole batch at once: one resampling for crops and flips, one product for colour."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gemel.neural.vision.sampling import about, places, resampled
from gemel.neural.vision.sound_views import crops_in_time, rerecorded
from gemel.recipes.media import Views

WHOLE = 0.85  # the smallest crop, as a share of the side, for a target that wants the whole item
STRETCH = 0.15  # of a crop's width against its height, as a logarithm
BRIGHTNESS, CONTRAST, SATURATION, HUE, GREY_SHARE = 0.3, 0.3, 0.4, 0.3, 0.1


def as_pixels(arrays: NDArray[np.uint8], device: torch.device | None = None) -> Tensor:
    """From bytes `(batch, height, width, channels)`. The channels stay last in memory, which is faster."""
    return torch.tensor(arrays, device=device).float().div_(255).permute(0, 3, 1, 2)


def varied(
    pixels: Tensor, views: Views, kind: str, smallest: float = WHOLE, largest: float = 1, size: float = 1
) -> Tensor:
    """A random view of each item, `size` times as large. A sound is cropped in time, and never flipped."""
    count, _, height, width = pixels.shape
    if kind == "sound":
        pixels = crops_in_time(pixels, smallest, largest, _scaled(width, size))
        return rerecorded(pixels) if views.colour else pixels
    stretch = about(count, 1, by=STRETCH) * torch.tensor([1, -1])[:, None, None]
    sides = (torch.empty(count, 1).uniform_(smallest, largest) * stretch.exp()).clamp(max=1)
    centres = about(2, count, 1, by=1) * (1 - sides)
    if views.flips:
        sides[0] *= about(count, 1, by=1).sign()
    across, down = (
        places(_scaled(each, size)) * sides[i] + centres[i] for i, each in enumerate((width, height))
    )
    pixels = resampled(pixels, across, down)
    return _recoloured(pixels) if views.colour else pixels


def _recoloured(pixels: Tensor) -> Tensor:
    count, channels, height, width = pixels.shape
    gain, contrast = 1 + about(count, 1, 1, by=BRIGHTNESS), 1 + about(count, 1, 1, by=CONTRAST)
    points = pixels.flatten(2).transpose(1, 2)
    offsets = (gain * (1 - contrast)).to(pixels) * points.mean(dim=(1, 2), keepdim=True)
    if channels == 3:
        points = torch.baddbmm(offsets, points, (gain * contrast * _tints(count)).to(pixels))
    else:
        points = points.mul_((gain * contrast).to(pixels)).add_(offsets)
    return points.clamp_(0, 1).to(pixels).transpose(1, 2).view(count, channels, height, width)


def _tints(count: int) -> Tensor:
    """Matrices that turn the colours round the grey axis, and move them towards it or away."""
    grey = torch.full((3, 3), 1 / 3)
    across = torch.tensor([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    angle = about(count, 1, 1, by=HUE)
    saturation = (1 + about(count, 1, 1, by=SATURATION)) * (torch.rand(count, 1, 1) > GREY_SHARE)
    return grey + saturation * (angle.cos() * (torch.eye(3) - grey) + angle.sin() * across)


def _scaled(length: int, share: float) -> int:
    return length if share == 1 else min(max(4 * round(length * share / 4), 8), length)
