"""The base of the siamese targets, and those that pair the members of a group, for any kind of item."""

from typing import Any

import numpy as np
from torch import Tensor

from gemel.neural.losses import PairLoss
from gemel.neural.targets.target import Context, Drawn, Target
from gemel.recipes import targets


class Paired(Target):
    """Scores positive pairs. `draw` gives all first halves, then all second halves, then any negatives."""

    def __init__(self, context: Context, settings: targets.PairTarget) -> None:
        super().__init__(context, settings)
        self.loss = PairLoss(settings, context.stage.similarity, context.network.judge)
        self.head = context.projection_head()

    def forward(self, batch: Any) -> Tensor:
        a, b, *negatives = self.embed(batch).split(len(batch.groups))  # type: ignore[no-untyped-call]
        loss: Tensor = self.loss(a, b, batch.groups, *negatives)
        return loss

    def embed(self, batch: Any) -> Tensor:
        """Return one vector for each half of each pair."""
        return self.context.embed(batch, self.head)


class Sets(Paired):
    """Each half of a pair is the mean of some of a set's items."""

    name = "sets"

    def __init__(self, context: Context, settings: targets.Members) -> None:
        super().__init__(context, settings)
        self.groups = context.groups(self.name)

    def draw(self, rng: np.random.Generator) -> Drawn:
        groups, members = self.groups.draw(rng, self.settings.batch, self.settings.items)
        return Drawn(self.context.select(members.ravel(), rng, self.settings), groups)

    def embed(self, batch: Any) -> Tensor:
        vectors = super().embed(batch)
        return vectors.reshape(-1, self.settings.items, vectors.shape[1]).mean(dim=1)


class Labels(Sets):
    name = "labels"
