"""Changing a whole batch at once: one resampling for crops and flips, one product for colour."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gemel.recipes.media import Views

WHOLE = 0.85  # the smallest crop, as a share of the side, for a target that wants the whole item
STRETCH = 0.15  # of a crop's width against its height, as a logarithm
BRIGHTNESS, CONTRAST, SATURATION, HUE, GREY_SHARE = 0.3, 0.3, 0.4, 0.3, 0.1
# A sound's bands move and spread as between voices, by these shares of their range.
PITCH = 0.06
# In shares of a spectrogram's 80 dB: the waves of a random filter, and the loudest noise.
FILTER, FILTER_WAVES, NOISE = 0.08, 4, 0.6


def as_pixels(arrays: NDArray[np.uint8], device: torch.device | None = None) -> Tensor:
    """From bytes `(batch, height, width, channels)`. The channels stay last in memory, which is faster."""
    return torch.tensor(arrays, device=device).permute(0, 3, 1, 2) / 255


def varied(pixels: Tensor, views: Views, kind: str, smallest: float = WHOLE, size: float = 1) -> Tensor:
    """A random view of each item, `size` times as large. A sound is cropped in time, and never flipped."""
    if kind == "sound":
        pixels = _crops_in_time(pixels, smallest, size)
        return _rerecorded(pixels) if views.colour else pixels
    pixels = _crops(pixels, smallest, size, views.flips)
    return _recoloured(pixels) if views.colour else pixels


def _crops(pixels: Tensor, smallest: float, size: float, flips: bool) -> Tensor:
    count, _, height, width = pixels.shape
    stretch = _about(count, 1, by=STRETCH) * torch.tensor([1, -1])
    sides = (torch.empty(count, 1).uniform_(smallest, 1) * stretch.exp()).clamp(max=1)
    centres = _about(count, 2, by=1) * (1 - sides)
    if flips:
        sides[:, 0] *= _about(count, by=1).sign()
    return _resampled(pixels, sides, centres, _scaled(height, size), _scaled(width, size))


def _crops_in_time(pixels: Tensor, smallest: float, size: float) -> Tensor:
    count, _, height, width = pixels.shape
    length = torch.empty(count).uniform_(smallest, 1)
    sides = torch.stack([length, 1 + _about(count, by=PITCH)], dim=1)
    centres = torch.stack([_about(count, by=1) * (1 - length), _about(count, by=PITCH)], dim=1)
    return _resampled(pixels, sides, centres, height, _scaled(width, size))


def _resampled(pixels: Tensor, sides: Tensor, centres: Tensor, height: int, width: int) -> Tensor:
    """`sides` and `centres` are `(batch, 2)`, across and down, where the item runs from -1 to 1."""
    across, down = (
        ((2 * torch.arange(size) + 1) / size - 1) * sides[:, axis, None] + centres[:, axis, None]
        for axis, size in enumerate((width, height))
    )
    places = torch.stack(torch.broadcast_tensors(across[:, None], down[:, :, None]), dim=3)  # type: ignore[no-untyped-call]
    crops = functional.grid_sample(pixels, places.to(pixels), padding_mode="border", align_corners=False)
    return crops.contiguous(memory_format=torch.channels_last)


def _recoloured(pixels: Tensor) -> Tensor:
    count, channels, height, width = pixels.shape
    gain, contrast = 1 + _about(count, 1, 1, by=BRIGHTNESS), 1 + _about(count, 1, 1, by=CONTRAST)
    mixing = gain * contrast * (_tints(count) if channels == 3 else 1)
    points = pixels.flatten(2).transpose(1, 2)
    offsets = (gain * (1 - contrast)).to(pixels) * points.mean(dim=(1, 2), keepdim=True)
    points = torch.baddbmm(offsets, points, mixing.to(pixels)).clamp_(0, 1)
    return points.transpose(1, 2).view(count, channels, height, width)


def _tints(count: int) -> Tensor:
    """Matrices that turn the colours round the grey axis, and move them towards it or away."""
    grey = torch.full((3, 3), 1 / 3)
    across = torch.tensor([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    angle = _about(count, 1, 1, by=HUE)
    saturation = (1 + _about(count, 1, 1, by=SATURATION)) * (torch.rand(count, 1, 1) > GREY_SHARE)
    return grey + saturation * (angle.cos() * (torch.eye(3) - grey) + angle.sin() * across)


def _rerecorded(pixels: Tensor) -> Tensor:
    """As through another microphone: a smooth filter over the bands, and a floor of noise."""
    count, _, bands, _ = pixels.shape
    waves = torch.cos(torch.arange(1, FILTER_WAVES + 1)[:, None] * torch.linspace(0, math.pi, bands))
    gains, hiss = (_about(2, count, FILTER_WAVES, by=FILTER) @ waves)[:, :, None, :, None].to(pixels)
    floor = (NOISE * torch.rand(count, 1, 1, 1) + 0.05 * torch.randn(pixels.shape)).to(pixels) + hiss
    mixed = torch.maximum(pixels + gains, floor)
    return (mixed + 1 - mixed.amax(dim=(2, 3), keepdim=True)).clamp_(0, 1)


def _about(*shape: int, by: float) -> Tensor:
    return torch.empty(shape).uniform_(-by, by)


def _scaled(length: int, share: float) -> int:
    return min(max(4 * round(length * share / 4), 8), length)
