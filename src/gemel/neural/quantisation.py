"""Dynamic int8 quantisation of a frozen network's linear layers.

PyTorch multiplies the matrices. Its own conversions to and from int8 would take eight passes over the
values, and most of the gain, so two kernels do them.
"""

from copy import deepcopy
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.table.kernels.compiling import TINY, Floats, Ints, kernel

LARGEST = np.float32(127)
WITHOUT_SIGN = 0x7FFFFFFF


def has_fast_int8() -> bool:
    """Whether the CPU has AVX-512 VNNI. Without it, PyTorch multiplies int8 matrices in a slow loop."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_vnni"))
    return bool(getattr(torch.cpu, "_is_vnni_supported", bool)())


def quantise(network: nn.Module) -> nn.Module:
    """Return a copy with int8 linear layers, which shares all other weights with `network`."""
    linear = {id(each): Int8Linear(each) for each in network.modules() if type(each) is nn.Linear}
    return deepcopy(network, {id(each): each for each in network.parameters()} | linear)


class Int8Linear(nn.Module):
    """Each output's weights and each token's inputs have their own scale, so no token affects another."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        bias = cast(Tensor | None, linear.bias)
        self.rows, self.scales = _to_int8(linear.weight)
        self.offsets = np.zeros_like(self.scales) if bias is None else bias.detach().numpy()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = _to_int8(inputs.reshape(-1, inputs.shape[-1]))
        products = torch._int_mm(rows, self.rows.T).numpy()
        outputs = torch.empty(products.shape)
        _scale_back(products, scales, self.scales, self.offsets, outputs.numpy())
        return outputs.reshape(*inputs.shape[:-1], -1)


def _to_int8(matrix: Tensor) -> tuple[Tensor, Floats]:
    """Return the matrix in int8, and the scale of each row."""
    rows, scales = torch.empty(matrix.shape, dtype=torch.int8), np.empty(len(matrix), np.float32)
    values = matrix.detach().contiguous().numpy()
    _round_rows(values, values.view(np.int32), rows.numpy(), scales, scales.view(np.int32))
    return rows, scales


@kernel
def _round_rows(values: Floats, bits: Ints, rows: NDArray[np.int8], scales: Floats, scale_bits: Ints) -> None:
    """The largest magnitude is found in the values' `bits`, as only a maximum of integers vectorises."""
    for row in range(len(values)):
        largest = np.int32(0)
        for column in range(values.shape[1]):
            largest = max(largest, np.int32(bits[row, column] & WITHOUT_SIGN))
        scale_bits[row] = largest
        scales[row] = scales[row] / LARGEST + TINY
        factor = np.reciprocal(scales[row])
        for column in range(values.shape[1]):
            rows[row, column] = np.int32(np.rint(values[row, column] * factor))


@kernel
def _scale_back(products: Ints, row_scales: Floats, scales: Floats, offsets: Floats, outputs: Floats) -> None:
    for row in range(len(products)):
        scale = row_scales[row]
        for column in range(products.shape[1]):
            outputs[row, column] = (
                np.float32(products[row, column]) * scale * scales[column] + offsets[column]
            )
