"""A module's weights as arrays, for saving without pickle."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn


def state_arrays(module: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: value.cpu().contiguous().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, NDArray[Any]]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def copy_matching(old: nn.Module, new: nn.Module) -> None:
    """Give `new` those weights of `old` for which it has a place of the same name and shape."""
    shapes = {name: each.shape for name, each in new.state_dict().items()}
    kept = {name: each for name, each in old.state_dict().items() if shapes.get(name) == each.shape}
    new.load_state_dict(kept, strict=False)


def count_parameters(parameters: Iterable[nn.Parameter]) -> int:
    return sum(each.numel() for each in parameters)
