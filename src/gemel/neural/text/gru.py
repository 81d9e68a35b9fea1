"""A GRU that trains quickly on a CPU, where PyTorch's records a dozen small operations for every token."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


def run_grus(cells: Iterable[nn.Module], rows: Sequence[Tensor]) -> list[Tensor]:
    """Return `cell(each)[0]` for one-layer GRUs of one size, each with its rows (batch, tokens, inputs)."""
    parameters = zip(*(cell.parameters() for cell in cells), strict=True)
    input_weight, weight, input_bias, bias = map(torch.stack, parameters)
    stacked = torch.stack([each.transpose(0, 1) for each in rows])
    inputs = torch.baddbmm(input_bias[:, None], stacked.flatten(1, 2), input_weight.mT).to(weight.dtype)
    states = _Recurrence.apply(inputs.unflatten(1, stacked.shape[1:3]), weight, bias)  # type: ignore[no-untyped-call]
    return list(states.transpose(1, 2))


class _Recurrence(torch.autograd.Function):
    """Backpropagation through time, with all that needs no earlier token taken out of the loops.

    `inputs` is (cells, tokens, batch, 3 * width): the input's part of the reset gate, update gate and
    candidate. Inside, tokens come first.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        cells, count, batch, width = *inputs.shape[:3], weight.shape[2]
        inputs, bias, transposed = inputs.transpose(0, 1), bias[:, None], weight.mT.contiguous()
        gates = torch.add(inputs, bias, out=inputs.new_empty(inputs.shape))
        gates[..., 2 * width :] = bias[..., 2 * width :]  # the reset gate scales the state's part alone
        candidates = inputs.new_empty(count, cells, batch, width)
        states = inputs.new_empty(cells, count, batch, width).transpose(0, 1)
        state = torch.zeros_like(candidates[0])
        parts = gates, gates[..., : 2 * width], *gates.chunk(3, dim=3), inputs[..., 2 * width :]
        steps = zip(*parts, candidates, states, strict=True)
        for gate, squashed, reset, update, recalled, given, candidate, following in steps:
            gate.baddbmm_(state, transposed)
            squashed.sigmoid_()
            torch.addcmul(given, reset, recalled, out=candidate).tanh_()
            state = torch.lerp(candidate, state, update, out=following)
        ctx.save_for_backward(gates, candidates, states, weight)
        return states.transpose(0, 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gates, candidates, states, weight = ctx.saved_tensors
        reset, update, recalled = gates.chunk(3, dim=3)
        # A state's slope in each part of `gates`. The loop turns the slopes into gradients, in place.
        at_gates = gates.new_empty(gates.transpose(0, 1).shape)
        slopes = at_gates.transpose(0, 1).unflatten(3, (3, -1)).movedim(3, 1)
        to_reset, to_update, to_recalled = slopes.unbind(1)
        to_candidate = torch.ops.aten.tanh_backward(1 - update, candidates)
        torch.mul(to_candidate, reset, out=to_recalled)
        torch.mul(to_recalled, recalled, out=to_reset).addcmul_(to_reset, reset, value=-1)
        torch.sub(states, candidates, out=to_update).addcmul_(to_update, update, value=-1)

        totals = gradients[0].transpose(0, 1).clone(memory_format=torch.contiguous_format)
        steps = zip(slopes[1:], at_gates.transpose(0, 1)[1:], update[1:], totals[:-1], strict=True)
        total = totals[-1]
        for slope, at_gate, kept, earlier in reversed(list(steps)):
            slope.mul_(total)
            total = earlier.addcmul_(total, kept).baddbmm_(at_gate, weight)
        slopes[0].mul_(total)

        at_weight = at_gates[:, 1:].flatten(1, 2).mT @ states[:-1].transpose(0, 1).flatten(1, 2)
        at_bias = at_gates.sum((1, 2))
        torch.mul(to_candidate, totals, out=to_recalled)  # the input's part, which no reset gate scales
        return at_gates, at_weight, at_bias
