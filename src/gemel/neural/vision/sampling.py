"""What views of images and of sounds share. Places run from -1 to 1 along each axis of an item."""

import torch
from torch import Tensor
from torch.nn import functional


def about(*shape: int, by: float) -> Tensor:
    """Random numbers about zero."""
    return torch.empty(shape).uniform_(-by, by)


def places(size: int) -> Tensor:
    """The middles of so many pixels."""
    return (2 * torch.arange(size) + 1) / size - 1


def resampled(pixels: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Each item at its own places, `(batch, width)` across and `(batch, height)` down."""
    height, width = pixels.shape[2:]
    # Past an edge the edge goes on. grid_sample has a mode for that, but not on every device.
    across, down = (
        each.clamp(1 / size - 1, 1 - 1 / size) for each, size in ((across, width), (down, height))
    )
    grid = pixels.new_empty(len(pixels), down.shape[1], across.shape[1], 2)
    grid[..., 0], grid[..., 1] = across[:, None].to(pixels), down[:, :, None].to(pixels)
    views = functional.grid_sample(pixels, grid, align_corners=False)
    return views.contiguous(memory_format=torch.channels_last)
