"""gemel's table as the input of a network, with updates that touch only the rows that a step has read."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.distributed import ALONE, Ranks
from gemel.neural.device import embedding_bag
from gemel.neural.parallel import average_rows
from gemel.table.encoder import TableEncoder
from gemel.table.parameters import TableParameters, root_mean_square

# The rate is measured in the size of the table's values, but a random table has to grow first.
LEAST_UNIT = 0.1


class SparseTable(nn.Module):
    """Ids -> static vectors. On the CPU it trains `rows` in place, so the kernel can train them too."""

    unit: Tensor
    squares: Tensor
    freedom: Tensor
    pieces: Tensor
    bounds: Tensor

    def __init__(self, rows: TableParameters, counts: np.typing.NDArray[np.int64], frozen: bool) -> None:
        super().__init__()
        self.rows, self.activation = rows, rows.start.settings.activation
        size = root_mean_square(rows.start.rows, rows.start.counts)
        self.register_buffer(
            "unit", torch.tensor(max(size, LEAST_UNIT) if self.activation == "none" else 1.0)
        )
        self.values = nn.Parameter(torch.from_numpy(rows.values), requires_grad=not frozen)
        self.register_buffer("squares", torch.zeros(len(rows.values)))
        self.register_buffer("freedom", torch.from_numpy(rows.scale_rates(counts)), persistent=False)
        means = rows.ngram_means
        self.register_buffer("pieces", torch.tensor(means.indices + means.shape[0]).long(), persistent=False)
        self.register_buffer("bounds", torch.tensor(means.indptr).long(), persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        if len(self.pieces):
            distinct, places = torch.unique(ids, return_inverse=True)
            rows = functional.embedding(places, self._looked_up(distinct) + self._ngram_means(distinct))
        else:
            rows = self._looked_up(ids)
        return rows if self.activation == "none" else getattr(torch, self.activation)(rows)

    def trained(self) -> TableEncoder:
        self.rows.values[:] = self.values.detach().cpu().numpy()
        return self.rows.to_encoder()

    @torch.no_grad()
    def update(self, rate: float, ranks: Ranks = ALONE) -> None:
        """One step of row-wise Adagrad, over the rows that were read."""
        if not self.values.requires_grad:
            return
        read, slopes = average_rows(*self._gradient(), len(self.values), ranks)
        squares = slopes.square().mean(dim=1)
        # A row's first gradient counts beside the step's usual one, or the faintest would move it fully.
        self.squares[read] += squares
        steps = self.freedom[read] * torch.rsqrt(self.squares[read] + squares.mean() + 1e-20)
        self.values.index_add_(0, read, slopes * (-rate * self.unit * steps)[:, None])
        self.values.grad = None

    def _gradient(self) -> tuple[Tensor, Tensor]:
        """Return the numbers of the rows that have a gradient, and those gradients."""
        gradient = self.values[:0] if self.values.grad is None else self.values.grad
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            return gradient.indices()[0], gradient.values()
        read = gradient.any(dim=1).nonzero()[:, 0]
        return read, gradient[read]

    def _ngram_means(self, ids: Tensor) -> Tensor:
        counts = self.bounds[ids + 1] - self.bounds[ids]
        offsets = counts.cumsum(0) - counts
        places = (self.bounds[ids] - offsets).repeat_interleave(counts)
        pieces = self.pieces[places + torch.arange(len(places), device=ids.device)]
        distinct, numbers = torch.unique(pieces, return_inverse=True)
        return embedding_bag(numbers, self._looked_up(distinct), offsets)

    def _looked_up(self, ids: Tensor) -> Tensor:
        is_sparse = ids.device.type != "mps"  # MPS has no such gradient
        return functional.embedding(ids, self.values, sparse=is_sparse)
