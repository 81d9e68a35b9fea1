"""A `Target` is one training task, and `MultiTargetLearner` trains an encoder on several.

A `Context` hides from both whether the items are texts, images or sounds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np
from torch import Tensor, nn

from gemel.neural.encoder import count_parameters
from gemel.neural.stage import Learner
from gemel.neural.table import SparseTable
from gemel.recipes import targets
from gemel.recipes.stages import Stage
from gemel.recipes.targets import Targets
from gemel.text.corpus import Groups
from gemel.vectors.encoder import Encoder, Ints
from gemel.vectors.teacher import TeacherVectors

# New layers over a published model learn this many times as fast as it does: as they would over our own.
NEW_LAYERS_RATE = 50.0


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
    default_settings: targets.TargetSettings
    teacher: TeacherVectors | None = None
    measured: nn.Module | None = None  # statistics that the steps gather, and that a checkpoint keeps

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


class MultiTargetLearner(Learner):
    """Trains the context's network and table in place, on the stage's targets and the user's `own`."""

    def __init__(self, context: Context, own: Mapping[str, Callable[[Context], Target]]) -> None:
        super().__init__()
        self._context, self.network, self.table = context, context.network, context.table
        self._targets: dict[str, Target] = {
            name: resolve_name(f"gemel.neural.targets.{Targets.class_name(name)}")(context, settings)
            for name, settings in context.stage.targets.named().items()
            if name != "words"  # the kernel trains it
        }
        self._targets |= {name: make(context) for name, make in own.items()}
        self.heads = nn.ModuleList(self._targets.values())
        self.measured = context.measured
        self.weights = {name: target.settings.weight for name, target in self._targets.items()}
        kept = set(map(id, self.network.parameters()))
        self.discarded = count_parameters(each for each in self.heads.parameters() if id(each) not in kept)
        self.enough_steps = context.enough_steps(self._targets)

    def draw(self, rng: np.random.Generator) -> Any:
        return self._context.collate(self._targets, rng)

    def forward(self, collated: Any) -> dict[str, Tensor]:
        losses = {name: self._targets[name](batch) for name, batch in self._context.batches(collated)}
        return {name: loss for name, loss in losses.items() if loss is not None}

    def encoder(self) -> Encoder:
        return self._context.trained_encoder()

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        ((_, dense),) = groups = super().parameter_groups()
        if not self._context.stage.published or self._context.stage.settings.frozen:
            return groups
        layers, share = self._context.published_layers()
        published = set(map(id, layers.parameters()))
        return [
            (share, [each for each in dense if id(each) in published]),
            (NEW_LAYERS_RATE, [each for each in dense if id(each) not in published]),
        ]
