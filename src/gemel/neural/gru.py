"""Training a GRU on a CPU, where PyTorch has no fused kernel and would record a dozen operations a token."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def outputs_of(cell: nn.GRU, rows: Tensor) -> Tensor:
    """What `cell(rows)[0]` gives for one layer and direction: (batch, tokens, width)."""
    input_weights, weights, input_bias, bias = cell.parameters()
    inputs = functional.linear(rows.transpose(0, 1), input_weights, input_bias)
    with torch.autocast("cpu", enabled=False):
        states: Tensor = _Recurrence.apply(inputs.float(), weights, bias)  # type: ignore[no-untyped-call]
    return states.transpose(0, 1)


class _Recurrence(torch.autograd.Function):
    """(tokens, batch, 3 × width) -> states. Whatever does not depend on the step before is done at once."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        count, batch, width = *inputs.shape[:2], weights.shape[1]
        states, fresh = inputs.new_zeros(count + 1, batch, width), inputs.new_empty(count, batch, width)
        gates = torch.empty_like(inputs)  # reset, keep, and what the state adds to the fresh candidate
        for given, gate, new, before, after in zip(inputs, gates, fresh, states, states[1:], strict=False):
            reset, keep, recalled = torch.addmm(bias, before, weights.T, out=gate).chunk(3, dim=1)
            gate[:, :-width].add_(given[:, :-width]).sigmoid_()
            torch.addcmul(given[:, -width:], reset, recalled, out=new).tanh_()
            torch.lerp(new, before, keep, out=after)
        context.save_for_backward(weights, states, fresh, gates)
        return states[1:].clone()

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weights, states, fresh, gates = context.saved_tensors
        before, (reset, keep, recalled) = states[:-1], gates.chunk(3, dim=2)
        to_fresh = (1 - keep) * (1 - fresh.square())
        to_recalled = to_fresh * reset
        to_reset, to_keep = to_recalled * recalled * (1 - reset), (before - fresh) * keep * (1 - keep)
        of_gates = torch.stack([to_reset, to_keep, to_recalled], dim=2)
        of_states = slopes.clone(memory_format=torch.contiguous_format)
        for step in reversed(range(len(slopes))):
            of_gate = of_gates[step].mul_(of_states[step][:, None]).flatten(1)
            if step:
                of_states[step - 1].addcmul_(of_states[step], keep[step]).addmm_(of_gate, weights)
        flat = of_gates.flatten(2).flatten(0, 1)
        of_weights, of_bias = flat.T @ before.flatten(0, 1), flat.sum(dim=0)
        of_gates[:, :, 2] = of_states * to_fresh
        return of_gates.flatten(2), of_weights, of_bias
