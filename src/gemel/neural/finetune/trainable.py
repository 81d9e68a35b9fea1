"""`Trainable`: all that fine-tuning needs of an encoder. Those for texts are in `text`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.media import Bytes
from gemel.neural.vision.augmentation import as_pixels, augment
from gemel.neural.vision.encoder import VisionEncoder
from gemel.vectors.encoder import Encoder, Floats, Ints, Joined
from gemel.vectors.similarity import l2_normalise

OWN_RATE, PUBLISHED_RATE = 3e-4, 2e-5
MOST_PIECES = 8  # of one stack or long sound in a step
FEWEST_ITEMS = 16


class Trainable(nn.Module):
    """A copy of an encoder, with the items to learn from. `make_trainable` returns it.

    `forward` takes what `draw` gave, and gives (items, width). Without a generator, and in evaluation
    mode, those are the vectors of `encoder().encode(items, sublinear_tf=True)`.
    """

    width: int
    capacity: int  # about as many items as one step should read
    rate: float  # the learning rate that suits its layers

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> Any:
        """Return these items as a batch, which `rng` may augment. It runs ahead on another thread."""
        raise NotImplementedError

    def encoder(self) -> Encoder:
        """Return a copy, on the CPU, of the encoder as it stands."""
        raise NotImplementedError

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        """Return its parameters by learning rate. A `SparseTable` trains itself, and is left out."""
        return [(self.rate, list(self.parameters()))]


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


class TrainableJoined(Trainable):
    """Several encoders side by side, as in `Joined`."""

    def __init__(self, members: Sequence[Trainable]) -> None:
        super().__init__()
        self._members, self.members = members, nn.ModuleList(members)
        self.width = sum(member.width for member in members)
        self.capacity = min(member.capacity for member in members)

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> list[Any]:
        return [member.draw(numbers, rng) for member in self._members]

    def forward(self, batches: Sequence[Any]) -> Tensor:
        each = [l2_normalise(member(batch)) for member, batch in zip(self._members, batches, strict=True)]
        vectors: Tensor = l2_normalise(torch.cat(each, dim=1))
        return vectors

    def encoder(self) -> Encoder:
        return Joined(tuple(member.encoder() for member in self._members))

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return [group for member in self._members for group in member.groups()]


class TrainableVision(Trainable):
    """The batch statistics stay as they are: a step's few items, of few patients, would spoil them."""

    def __init__(self, start: VisionEncoder, items: Sequence[Any]) -> None:
        super().__init__()
        self._start, self._pieces = start, start.decode_pieces(items)
        self.network = copy.deepcopy(start.network).requires_grad_(True)
        self.width, self.capacity = start.width, max(start.batch, FEWEST_ITEMS)
        self.rate = PUBLISHED_RATE if start.shape.published else OWN_RATE

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> tuple[Bytes, list[int], bool]:
        parts = [self._pieces[number] for number in numbers]
        if rng is not None:
            parts = [each[rng.permutation(len(each))[:MOST_PIECES]] for each in parts]
        return np.concatenate(parts), [len(each) for each in parts], rng is not None

    def forward(self, batch: tuple[Bytes, list[int], bool]) -> Tensor:
        arrays, counts, vary = batch
        pixels = as_pixels(arrays, next(self.parameters()).device)
        pieces = self.network.eval()(augment(pixels, self._start.views, self._start.kind) if vary else pixels)
        vectors = torch.stack([each.mean(dim=0) for each in pieces.split(counts)])
        return functional.normalize(vectors) if self._start.unit_length else vectors

    def encoder(self) -> VisionEncoder:
        return replace(self._start, network=copy.deepcopy(self.network).cpu())
