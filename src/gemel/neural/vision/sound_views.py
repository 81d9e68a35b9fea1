"""Changing a batch of spectrograms as another voice, pace, microphone and room would.

Values are shares of a spectrogram's 80 dB, and places run from -1 to 1 along each axis.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from gemel.neural.vision.sampling import about, places, resampled

# How far a crop may reach past either end, into silence, and how unevenly time may pass.
OVERHANG, PACE = 0.15, 0.18
# The bands spread as with the length of a throat, and bend a little.
THROAT, BEND = 0.08, 0.04
# A random filter's slope and waves; the swell of loudness over time; the logarithm of a change in contrast.
TILT, FILTER, FILTER_WAVES, SWELL, CONTRAST = 0.25, 0.07, 10, 0.06, 0.3
# The floor of noise lies at least so far under the peak, and has this grain and colour.
QUIETER, GRAIN, HISS = 0.4, 0.04, 0.06


def crops_in_time(pixels: Tensor, smallest: float, largest: float, frames: int) -> Tensor:
    count, _, bands, _ = pixels.shape
    start, end = torch.empty(2, count, 1).uniform_(1 - largest - OVERHANG, 1 - smallest)
    across = _bent(count, frames, 2, PACE) * (1 - (start + end) / 2) + (start - end) / 2
    down = _bent(count, bands, 3, BEND) + about(count, 1, by=THROAT) * (places(bands) + 1)
    fading: Tensor = 2 * (across.abs() - 1).relu()[:, None, None].to(pixels)
    return (resampled(pixels, across, down) - fading).relu_()


def rerecorded(pixels: Tensor) -> Tensor:
    """The peak stays where it is."""
    count, _, bands, frames = pixels.shape
    device, peaks = pixels.device, pixels.amax(dim=(2, 3), keepdim=True)
    blurred = functional.avg_pool2d(pixels, (3, 1), 1, (1, 0), count_include_pad=False)  # hides the pitch
    gains = _waves(count, bands, FILTER_WAVES, FILTER) + about(count, 1, by=TILT) * places(bands)
    gains = gains[:, None, :, None] + _waves(count, frames, 3, SWELL)[:, None, None]
    levels = pixels.lerp(blurred, torch.rand(count, 1, 1, 1).to(device)) + gains.to(device)
    levels -= levels.amax(dim=(2, 3), keepdim=True)
    levels *= about(count, 1, 1, 1, by=CONTRAST).exp().to(device)
    noise = torch.empty(count, 1).uniform_(-1, -QUIETER) + _waves(count, bands, 4, HISS)
    noise = noise[:, None, :, None].to(device) + GRAIN * torch.randn_like(levels)
    return (torch.maximum(levels, noise) + peaks).clamp_(0, 1)


def _bent(count: int, size: int, waves: int, by: float) -> Tensor:
    """`(count, size)` places that keep their ends, and are moved smoothly in between."""
    numbers = torch.arange(1, waves + 1)[:, None]
    bends = torch.sin(numbers * (places(size) + 1) * math.pi / 2) / numbers
    return places(size) + about(count, waves, by=by) @ bends


def _waves(count: int, size: int, waves: int, by: float) -> Tensor:
    """`(count, size)`: smooth random curves."""
    shapes = torch.cos(torch.arange(1, waves + 1)[:, None] * torch.linspace(0, math.pi, size))
    return about(count, waves, by=by) @ shapes
