"""A `Target` is one training task. Its `Context` hides whether the items are texts, images or sounds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn

from gemel.neural.table import SparseTable
from gemel.recipes import targets
from gemel.recipes.stages import Stage
from gemel.text.groups import Groups
from gemel.vectors.encoder import Encoder, Ints


@dataclass(frozen=True)
class Drawn:
    """One target's examples for one step."""

    items: Any  # `Spans` of a text corpus, or the numbers of images or sounds
    groups: Ints  # one for each example, such as its class; those that share one are related


class Target(nn.Module):
    """Define `forward`, and `draw` to choose the examples. Its own layers are trained and then dropped."""

    hides = 0.0  # the share of a text's tokens that the encoder must not see

    def __init__(self, context: Context, settings: Any = None) -> None:
        super().__init__()
        self.context = context
        self.settings: Any = settings or context.default_settings

    def draw(self, rng: np.random.Generator) -> Drawn | None:
        """Return one step's examples: by default random images, or None to share the others' texts.

        It runs ahead on another thread, so it must not read what is trained.
        """
        return self.context.draw_default(rng, self.settings)

    def forward(self, batch: Any) -> Tensor | None:
        """Return the loss, or None if this step holds no example.

        `batch` is a `PixelBatch` of images or sounds. Of text it is a `VectorBatch` of the spans that
        this target drew or, if it drew none, the `SharedPass`.
        """
        raise NotImplementedError


class Context(Protocol):
    """The corpus and the network that is being trained, and the way from examples to batches."""

    corpus: Any
    network: Any
    table: SparseTable | None
    stage: Stage
    default_settings: targets.Target

    def groups(self, name: str) -> Groups:
        """Return the items of each of the corpus's "sets" or "labels"."""

    def select(self, numbers: Ints, rng: np.random.Generator, settings: Any) -> Any:
        """Return `Drawn.items` for the corpus's items of these numbers."""

    def draw_default(self, rng: np.random.Generator, settings: Any) -> Drawn | None: ...

    def collate(self, targets: Mapping[str, Target], rng: np.random.Generator) -> Any:
        """Let every target draw, and return the arrays for one step."""

    def batches(self, collated: Any) -> Iterator[tuple[str, Any]]:
        """Yield each target's name with its batch, on the network's device."""

    def projection_head(self) -> nn.Module | None:
        """Return a new head on whose outputs pairs are scored, if the architecture has one."""

    def embed(self, batch: Any, head: nn.Module | None) -> Tensor:
        """Return (items, width) for the items that a target drew."""

    def enough_steps(self, targets: Mapping[str, Target]) -> int:
        """Return the steps after which every target has made its passes over the corpus."""

    def published_layers(self) -> tuple[nn.Module, float]:
        """Return the part of the network that was downloaded, and its share of the learning rate."""

    def trained_encoder(self) -> Encoder:
        """Return a copy, on the CPU, of the encoder as it stands."""
