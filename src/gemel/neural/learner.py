"""The learner of pretraining: one encoder with its targets, for texts, images and sounds alike."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np
from torch import Tensor, nn

from gemel.neural.stage import Learner
from gemel.neural.targets import Context, Target
from gemel.neural.weights import count_parameters
from gemel.recipes.targets import Targets
from gemel.vectors.encoder import Encoder

# New layers over a published model learn this many times as fast as it does: as they would over our own.
NEW_LAYERS_RATE = 50.0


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
