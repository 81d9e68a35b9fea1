"""Data augmentation of a whole batch at once: one resampling for crops and flips, one product for colour.

Coordinates run from -1 to 1 along each axis of an item. A spectrogram's values are shares of its 80 dB,
and it is changed as another voice, pace, microphone and room would change it.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from gemel.media import Bytes
from gemel.recipes.stages import Views

WHOLE = 0.85  # the smallest crop, as a share of the side, for a target that wants the whole item
STRETCH = 0.15  # of a crop's width against its height, as a logarithm
BRIGHTNESS, CONTRAST, SATURATION, HUE, GREY_SHARE = 0.3, 0.3, 0.4, 0.3, 0.1

# How far a sound's crop may reach past either end, into silence, and how unevenly time may pass.
OVERHANG, PACE = 0.15, 0.18
# The bands spread as with the length of a throat, and bend a little.
THROAT, BEND = 0.08, 0.04
# A random filter's slope and waves; the swell of loudness over time; the logarithm of a change in dynamics.
TILT, FILTER, FILTER_WAVES, SWELL, DYNAMICS = 0.25, 0.07, 10, 0.06, 0.3
# The floor of noise lies at least so far under the peak, and has this grain and colour.
QUIETER, GRAIN, HISS = 0.4, 0.04, 0.06


def as_pixels(arrays: Bytes, device: torch.device | None = None) -> Tensor:
    """Turn bytes (batch, height, width, channels) into pixels. They stay channels-last, which is faster."""
    return torch.tensor(arrays, device=device).float().div_(255).permute(0, 3, 1, 2)


def augment(
    pixels: Tensor, views: Views, kind: str, smallest: float = WHOLE, largest: float = 1, size: float = 1
) -> Tensor:
    """Return a random view of each item, `size` times as large. A sound is cropped in time, never flipped."""
    count, _, height, width = pixels.shape
    if kind == "sound":
        pixels = _crop_in_time(pixels, smallest, largest, _scale(width, size))
        return _jitter_spectrum(pixels) if views.colour else pixels
    stretch = _uniform(count, 1, by=STRETCH) * torch.tensor([1, -1])[:, None, None]
    sides = (torch.empty(count, 1).uniform_(smallest, largest) * stretch.exp()).clamp(max=1)
    centres = _uniform(2, count, 1, by=1) * (1 - sides)
    if views.flips:
        sides[0] *= _uniform(count, 1, by=1).sign()
    across, down = (
        _grid(_scale(each, size)) * sides[i] + centres[i] for i, each in enumerate((width, height))
    )
    pixels = _resample(pixels, across, down)
    return _jitter_colour(pixels) if views.colour else pixels


def _jitter_colour(pixels: Tensor) -> Tensor:
    count, channels, height, width = pixels.shape
    gain, contrast = 1 + _uniform(count, 1, 1, by=BRIGHTNESS), 1 + _uniform(count, 1, 1, by=CONTRAST)
    points = pixels.flatten(2).transpose(1, 2)
    offsets = (gain * (1 - contrast)).to(pixels) * points.mean(dim=(1, 2), keepdim=True)
    if channels == 3:
        points = torch.baddbmm(offsets, points, (gain * contrast * _random_tints(count)).to(pixels))
    else:
        points = points.mul_((gain * contrast).to(pixels)).add_(offsets)
    return points.clamp_(0, 1).to(pixels).transpose(1, 2).view(count, channels, height, width)


def _random_tints(count: int) -> Tensor:
    """Return matrices that turn the colours round the grey axis, and move them towards it or away."""
    grey = torch.full((3, 3), 1 / 3)
    across = torch.tensor([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    angle = _uniform(count, 1, 1, by=HUE)
    saturation = (1 + _uniform(count, 1, 1, by=SATURATION)) * (torch.rand(count, 1, 1) > GREY_SHARE)
    return grey + saturation * (angle.cos() * (torch.eye(3) - grey) + angle.sin() * across)


def _crop_in_time(pixels: Tensor, smallest: float, largest: float, frames: int) -> Tensor:
    """Crop with time and frequency warping."""
    count, _, bands, _ = pixels.shape
    start, end = torch.empty(2, count, 1).uniform_(1 - largest - OVERHANG, 1 - smallest)
    across = _warped_grid(count, frames, 2, PACE) * (1 - (start + end) / 2) + (start - end) / 2
    down = _warped_grid(count, bands, 3, BEND) + _uniform(count, 1, by=THROAT) * (_grid(bands) + 1)
    fading: Tensor = 2 * (across.abs() - 1).relu()[:, None, None].to(pixels)
    return (_resample(pixels, across, down) - fading).relu_()


def _jitter_spectrum(pixels: Tensor) -> Tensor:
    """Apply a random filter, loudness curve and noise floor. The peak stays where it is."""
    count, _, bands, frames = pixels.shape
    device, peaks = pixels.device, pixels.amax(dim=(2, 3), keepdim=True)
    blurred = functional.avg_pool2d(pixels, (3, 1), 1, (1, 0), count_include_pad=False)  # hides the pitch
    gains = _random_curves(count, bands, FILTER_WAVES, FILTER) + _uniform(count, 1, by=TILT) * _grid(bands)
    gains = gains[:, None, :, None] + _random_curves(count, frames, 3, SWELL)[:, None, None]
    levels = pixels.lerp(blurred, torch.rand(count, 1, 1, 1).to(device)) + gains.to(device)
    levels -= levels.amax(dim=(2, 3), keepdim=True)
    levels *= _uniform(count, 1, 1, 1, by=DYNAMICS).exp().to(device)
    noise = torch.empty(count, 1).uniform_(-1, -QUIETER) + _random_curves(count, bands, 4, HISS)
    noise = noise[:, None, :, None].to(device) + GRAIN * torch.randn_like(levels)
    return (torch.maximum(levels, noise) + peaks).clamp_(0, 1)


def _resample(pixels: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Read each item at its own coordinates, (batch, width) across and (batch, height) down."""
    height, width = pixels.shape[2:]
    # Past an edge the edge goes on. grid_sample has a mode for that, but not on every device.
    across, down = across.clamp(1 / width - 1, 1 - 1 / width), down.clamp(1 / height - 1, 1 - 1 / height)
    grid = pixels.new_empty(len(pixels), down.shape[1], across.shape[1], 2)
    grid[..., 0], grid[..., 1] = across[:, None].to(pixels), down[:, :, None].to(pixels)
    views = functional.grid_sample(pixels, grid, align_corners=False)
    return views.contiguous(memory_format=torch.channels_last)


def _grid(size: int) -> Tensor:
    """Return the coordinates of the middles of so many pixels."""
    return (2 * torch.arange(size) + 1) / size - 1


def _warped_grid(count: int, size: int, waves: int, by: float) -> Tensor:
    """Return (count, size) coordinates that keep their ends, and are moved smoothly in between."""
    numbers = torch.arange(1, waves + 1)[:, None]
    bends = torch.sin(numbers * (_grid(size) + 1) * math.pi / 2) / numbers
    return _grid(size) + _uniform(count, waves, by=by) @ bends


def _random_curves(count: int, size: int, waves: int, by: float) -> Tensor:
    """Return (count, size) random sums of cosines."""
    shapes = torch.cos(torch.arange(1, waves + 1)[:, None] * torch.linspace(0, math.pi, size))
    return _uniform(count, waves, by=by) @ shapes


def _uniform(*shape: int, by: float) -> Tensor:
    return torch.empty(shape).uniform_(-by, by)


def _scale(length: int, share: float) -> int:
    return length if share == 1 else min(max(4 * round(length * share / 4), 8), length)
