"""Data-parallel training: each rank takes its own batch, and all apply the mean of their gradients.

PyTorch's DistributedDataParallel wrapper does not fit: NCCL has no sum for the table's sparse gradients,
and in a step in which one rank finds no example the wrapper would leave the others waiting.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.distributed import Ranks
from gemel.recipes.stages import Stage
from gemel.recipes.targets import MediaTarget, SpanTarget

SMALLEST_SHARE = 16  # of a batch; with fewer examples a rank would do little but wait


def split_batches(stage: Stage, ranks: Ranks) -> tuple[Stage, int]:
    """Return the stage as one rank trains it, and into how many parts its batches are divided.

    A short run needs many updates more than large ones, so the whole batch grows only with many ranks.
    """
    batches = {name: target for name, target in stage.targets if isinstance(target, SpanTarget | MediaTarget)}
    most = min((target.batch for target in batches.values()), default=0) // SMALLEST_SHARE
    parts = max((count for count in range(1, most + 1) if ranks.size % count == 0), default=1)
    shares = {name: each.model_copy(update={"batch": each.batch // parts}) for name, each in batches.items()}
    return stage.model_copy(update={"targets": stage.targets.model_copy(update=shares)}), parts


def all_gather_rows(rows: Tensor, ranks: Ranks) -> Tensor:
    """Return every rank's (batch, width) `rows` in turn. Gradients flow back to the rank that made each."""
    before, after = ranks.rank * len(rows), (ranks.size - 1 - ranks.rank) * len(rows)
    whole: Tensor = _AllReduce.apply(functional.pad(rows, (0, 0, before, after)), ranks)  # type: ignore[no-untyped-call]
    return whole


class _AllReduce(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, ranks: Ranks) -> Any:
        context.ranks = ranks
        return ranks.all_reduce(values.clone())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return context.ranks.all_reduce(gradient.clone()), None


def average_gradients(parameters: Sequence[nn.Parameter], ranks: Ranks) -> None:
    """Average in one all-reduce. A parameter that no rank used keeps no gradient, and so does not decay."""
    if ranks.size == 1 or not parameters:
        return
    used = parameters[0].new_tensor([each.grad is not None for each in parameters])
    own = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
    message = ranks.all_reduce(torch.cat([*(each.flatten() for each in own), used])) / ranks.size
    *means, used = message.split([*(each.numel() for each in own), len(used)])
    for parameter, gradient, mean, is_used in zip(parameters, own, means, used.tolist(), strict=True):
        parameter.grad = gradient.copy_(mean.view(gradient.shape)) if is_used else None


def average_rows(read: Tensor, gradients: Tensor, count: int, ranks: Ranks) -> tuple[Tensor, Tensor]:
    """Return those of a table's `count` rows that any rank has `read`, and their mean gradients."""
    if ranks.size == 1:
        return read, gradients
    anywhere = ranks.all_reduce(gradients.new_zeros(count).index_fill_(0, read, 1)).nonzero()[:, 0]
    sums = gradients.new_zeros(len(anywhere), gradients.shape[1])
    sums[torch.searchsorted(anywhere, read)] = gradients
    return anywhere, ranks.all_reduce(sums) / ranks.size
