"""The base of every encoder that is a PyTorch network, whatever its items."""

from typing import Any, Self

import numpy as np
import torch

from gemel.neural.weights import count_parameters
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
