"""What a target is given, and the two ways in which it can give a loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.neural.text.batch import Batch
from gemel.neural.text.network import TextNetwork
from gemel.neural.text.spans import Drawer, Spans
from gemel.recipes.targets import Spanned
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Ints


@dataclass(frozen=True)
class Context:
    corpus: Corpus
    drawer: Drawer
    network: TextNetwork  # its `width` is that of the vectors, its `token_width` that of the outputs
    similarity: str
    static: Callable[[Tensor], Tensor]  # ids -> the input table's vectors


@dataclass(frozen=True)
class Drawn:
    spans: Spans
    groups: Ints  # one for each example; those that share one are related


@dataclass(frozen=True, eq=False)
class Pass:
    """The step's one forward pass, over the spans that all the targets drew."""

    batch: Batch
    vectors: Tensor  # (spans, width)
    padded_outputs: tuple[Tensor, ...]
    rng: np.random.Generator

    @cached_property
    def outputs(self) -> Tensor:
        """(tokens, token width), span after span, as `batch.places` has them."""
        cells = torch.cat([each.flatten(0, 1) for each in self.padded_outputs])
        return cells.index_select(0, self.tensor(self.batch.token_order)).float()

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        """`array` on the network's device."""
        return torch.as_tensor(array, device=self.vectors.device)


class Target(nn.Module):
    """Either define `forward`, which reads whatever the other targets drew, or `draw` and `paired`.

    Where no target draws, the pass is over random sentences.
    """

    hides = 0.0  # the share of the tokens that the encoder must not see

    def __init__(self, context: Context, settings: Spanned | None = None) -> None:
        super().__init__()
        self.context, self.settings = context, settings or Spanned()

    def forward(self, shared: Pass) -> Tensor | None:
        """The loss, or None if this step holds no example."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> Drawn | None:
        return None

    def paired(self, vectors: Tensor, drawn: Drawn) -> Tensor:
        """The loss, from the vector of each span that was drawn."""
        raise NotImplementedError
