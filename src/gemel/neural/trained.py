"""What every encoder that is a PyTorch network has, whatever its items."""

from typing import Any

import numpy as np
import torch

from gemel.neural.weights import count_of
from gemel.recipes.stages import Shape
from gemel.vectors.encoder import Floats


class Trained:
    """The base of a frozen record with a `shape` and a `network`, which has a `width` and a `judge`."""

    shape: Shape
    network: Any

    def __post_init__(self) -> None:
        self.network.eval().requires_grad_(False)

    @property
    def published(self) -> bool:
        return self.shape.published

    @property
    def width(self) -> int:
        return int(self.network.width)

    @property
    def similarity(self) -> str:
        return self.shape.scored_by

    @property
    def unit_length(self) -> bool:
        return self.shape.similarity in ("cosine", "dot")

    @property
    def parameters(self) -> int:
        return count_of(self.network.parameters())

    @property
    def judges(self) -> bool:
        return self.network.judge is not None

    def judged(self, a: Floats, b: Floats) -> Floats:
        """The learned similarity, from 0 to 1, of vectors that broadcast. A zero vector scores 0."""
        scores = self.network.judge(torch.tensor(a), torch.tensor(b)).sigmoid().numpy()
        return np.asarray(scores * (a.any(axis=-1) & b.any(axis=-1)))
