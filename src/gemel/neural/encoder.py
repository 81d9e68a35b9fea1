"""The base of every encoder that is a PyTorch network, and a module's weights as arrays, to save them."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from gemel.recipes.stages import Shape
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import score_pairs


class NetworkEncoder:
    """A frozen dataclass with a `shape`, and a `network` that has a `width` and perhaps a `judge`."""

    shape: Shape
    network: Any

    def __post_init__(self) -> None:
        self.network.eval().requires_grad_(False)

    @property
    def width(self) -> int:
        return int(self.network.width)

    @property
    def parameters(self) -> int:
        return count_parameters(self.network.parameters())

    @property
    def similarity(self) -> str:
        return self.shape.scored_by

    @property
    def has_learned_similarity(self) -> bool:
        return self.network.judge is not None

    @property
    def is_published(self) -> bool:
        return self.shape.published

    @property
    def members(self) -> tuple[Self]:
        return (self,)

    @property
    def unit_length(self) -> bool:
        return self.shape.similarity in ("cosine", "dot")

    def score(self, a: Floats, b: Floats) -> Floats:
        """Return the similarity of each pair. A learned one lies from 0 to 1, and is 0 for a zero vector."""
        if not self.has_learned_similarity:
            return np.asarray(score_pairs(self.similarity, a, b))
        scores = self.network.judge(torch.tensor(a), torch.tensor(b)).sigmoid().numpy()
        return np.asarray(scores * (a.any(axis=-1) & b.any(axis=-1)))


def state_arrays(module: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: value.cpu().contiguous().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, NDArray[Any]]) -> None:
    module.load_state_dict(
        {name: torch.from_numpy(np.require(array, requirements="W")) for name, array in arrays.items()}
    )


def copy_matching(old: nn.Module, new: nn.Module) -> None:
    """Give `new` those weights of `old` for which it has a place of the same name and shape."""
    shapes = {name: each.shape for name, each in new.state_dict().items()}
    kept = {name: each for name, each in old.state_dict().items() if shapes.get(name) == each.shape}
    new.load_state_dict(kept, strict=False)


def count_parameters(parameters: Iterable[nn.Parameter]) -> int:
    return sum(each.numel() for each in parameters)
