"""All that fine-tuning needs of an encoder."""

from typing import Any

import numpy as np
from torch import nn

from gemel.vectors.encoder import Encoder, Ints


class Trainable(nn.Module):
    """A copy of an encoder, with the items to learn from. `trainable_of` gives it.

    `forward` takes what `draw` gave, and gives (items, width). Without a generator, and in evaluation
    mode, those are the vectors of `encoder().encode(items, sublinear_tf=True)`.
    """

    width: int
    capacity: int  # about as many items as one step should read
    rate: float  # that suits its layers

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> Any:
        """These items as a batch, which `rng` may vary. It runs ahead on another thread."""
        raise NotImplementedError

    def encoder(self) -> Encoder:
        """A copy, on the CPU, of the encoder as it stands."""
        raise NotImplementedError

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        """Its parameters, by the rate that suits them. A `SparseTable` trains itself, and is left out."""
        return [(self.rate, list(self.parameters()))]
