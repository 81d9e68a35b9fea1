"""Any encoder as a `Trainable`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gemel.errors import GemelError
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.tuning.images import TrainableVision
from gemel.neural.tuning.tables import TrainableTable
from gemel.neural.tuning.texts import TrainableNetwork
from gemel.neural.tuning.trainable import Trainable
from gemel.neural.vision.encoder import VisionEncoder
from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.joined import Joined
from gemel.vectors.similarity import normalised


def trainable_of(encoder: Encoder, items: Sequence[Any]) -> Trainable:
    if isinstance(encoder, Joined):
        return Several([trainable_of(member, items) for member in encoder.members])
    if isinstance(encoder, TextEncoder):
        return TrainableNetwork(encoder, items)
    if isinstance(encoder, TableEncoder) and not encoder.settings.bits:
        return TrainableTable(encoder, items)
    if isinstance(encoder, VisionEncoder):
        return TrainableVision(encoder, items)
    raise GemelError("This model's encoder cannot be trained further; give another, or do not fine-tune.")


class Frozen(Trainable):
    """An encoder that stays as it is, so its `vectors` for the items are computed only once."""

    vectors: Tensor
    capacity = 1024

    def __init__(self, encoder: Encoder, vectors: Floats) -> None:
        super().__init__()
        self._encoder, self.width = encoder, encoder.width
        self.register_buffer("vectors", torch.from_numpy(vectors), persistent=False)

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> Ints:
        return numbers

    def forward(self, numbers: Ints) -> Tensor:
        return self.vectors[numbers]

    def encoder(self) -> Encoder:
        return self._encoder

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return []


class Several(Trainable):
    """As `Joined`."""

    def __init__(self, members: Sequence[Trainable]) -> None:
        super().__init__()
        self._members, self.members = members, nn.ModuleList(members)
        self.width = sum(member.width for member in members)
        self.capacity = min(member.capacity for member in members)

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> list[Any]:
        return [member.draw(numbers, rng) for member in self._members]

    def forward(self, batches: Sequence[Any]) -> Tensor:
        each = [normalised(member(batch)) for member, batch in zip(self._members, batches, strict=True)]
        vectors: Tensor = normalised(torch.cat(each, dim=1))
        return vectors

    def encoder(self) -> Encoder:
        return Joined(tuple(member.encoder() for member in self._members))

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return [group for member in self._members for group in member.groups()]
