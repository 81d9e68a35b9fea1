"""Slow features (Wiskott and Sejnowski, 2002): the directions in which two views of one window agree most.

They are a generalised eigenvector problem, so pairs of views are only counted, and need no backward pass.
"""

import torch
from torch import Tensor, nn

from gemel.distributed import ALONE
from gemel.recipes.stages import Resnet

# A step counts as this power of its number, since the trained layers were others in the early steps.
RECENCY = 3
# This share of a feature's variance is added to that between views, and more if the items are few.
NOISE, FEW_ITEMS = 0.03, 16
FEWEST_TO_REFIT = 256  # on fewer items, a model that is trained further does better with its own directions
QUIET = 1e-6  # the variance below which a feature is not blown up to the others' size


class PairCovariances(nn.Module):
    """Running covariances of the means of pairs, and of their halves' distances from those."""

    between: Tensor
    within: Tensor
    steps: Tensor
    is_further: Tensor  # whether the run began with a trained model

    def __init__(self, width: int, *, is_further: bool = False) -> None:
        super().__init__()
        self.ranks = ALONE  # all count the first one's pairs, so that they end with the same model
        self.register_buffer("between", torch.zeros(width, width))
        self.register_buffer("within", torch.zeros(width, width))
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("is_further", torch.tensor(is_further))

    def add(self, a: Tensor, b: Tensor) -> None:
        """Count the pairs of `a` and `b`, which are (items, windows, width)."""
        share = (RECENCY + 1) / (RECENCY + int(self.steps.add_(1)))
        for covariance, values in ((self.between, a + b - (a + b).mean(dim=0)), (self.within, a - b)):
            rows = values.flatten(0, 1) / 2
            self.ranks.broadcast(rows)
            covariance.addmm_(rows.T, rows, beta=1 - share, alpha=share / len(rows))


class SlowFeatures(nn.Module):
    """Maps each window's features to fewer, in which views vary alike. Until `fit`, the map is random."""

    directions: Tensor

    def __init__(self, channels: int, settings: Resnet) -> None:
        super().__init__()
        count = min(settings.components, channels // 2)
        self.width = settings.grid**2 * count
        self.register_buffer("directions", torch.randn(channels, count) / channels**0.5)

    def fit(self, pairs: PairCovariances, items: int) -> None:
        """Find the directions. The pairs are of so many distinct `items`."""
        if pairs.is_further and items < FEWEST_TO_REFIT:
            return
        between, within = pairs.between.cpu(), pairs.within.cpu()
        noise = (NOISE + FEW_ITEMS / items) * (between.diag() + within.diag() + QUIET)
        root = torch.linalg.cholesky(within + noise.diag())
        half = torch.linalg.solve_triangular(root, between, upper=False)
        _, axes = torch.linalg.eigh(torch.linalg.solve_triangular(root, half.T, upper=False))
        slowest = axes[:, -self.directions.shape[1] :]
        self.directions.copy_(torch.linalg.solve_triangular(root.T, slowest, upper=True))

    def forward(self, windows: Tensor) -> Tensor:
        """Return (items, width) for (items, windows, channels)."""
        return (windows @ self.directions).flatten(1)
