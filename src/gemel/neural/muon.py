"""Muon (Jordan et al., 2024): momentum whose update of each matrix is made orthogonal.

Every direction then moves equally far, so a short run learns more than with AdamW. PyTorch's own Muon takes
no convolutions, and works in bfloat16, which most CPUs emulate.
"""

from typing import Any

import torch
from torch import Tensor

RATE = 5.0  # times AdamW's
MOMENTUM = 0.9
ROUNDS, POLYNOMIAL = 4, (3.4445, -4.775, 2.0315)  # of the Newton-Schulz iteration


class Muon(torch.optim.AdamW):
    """Muon for matrices and convolutions, and AdamW for the rest."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.ndim > 1 and weights.grad is not None:
                    self._update(weights, RATE * group["lr"], group["weight_decay"])
        super().step()

    def _update(self, weights: Tensor, rate: float, decay: float) -> None:
        state, gradient, weights.grad = self.state[weights], weights.grad, None  # so that AdamW skips it
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
        ahead = state["momentum"].lerp_(gradient, 1 - MOMENTUM).lerp(gradient, 1 - MOMENTUM).flatten(1)
        rows, columns = ahead.shape
        update = _orthogonalise(ahead) if rows <= columns else _orthogonalise(ahead.T).T
        weights.mul_(1 - rate * decay).sub_(
            update.reshape_as(weights), alpha=rate * max(rows / columns, 1) ** 0.5
        )


def _orthogonalise(wide: Tensor) -> Tensor:
    """Return a matrix of no more rows than columns, with its singular values brought near 1."""
    linear, cubic, quintic = POLYNOMIAL
    wide = wide / (wide.norm() + 1e-7)
    for _ in range(ROUNDS):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    return wide
