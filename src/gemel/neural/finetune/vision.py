"""An encoder of images or sounds as a `Trainable`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gemel.media import Bytes
from gemel.neural.finetune.trainable import Trainable
from gemel.neural.vision.augmentation import as_pixels, augment
from gemel.neural.vision.encoder import VisionEncoder
from gemel.vectors.encoder import Ints

OWN_RATE, PUBLISHED_RATE = 3e-4, 2e-5
MOST_PIECES = 8  # of one stack or long sound in a step
FEWEST_ITEMS = 16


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
