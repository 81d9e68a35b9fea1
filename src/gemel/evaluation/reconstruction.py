"""What an encoder kept of images: a decoder learns to draw them from its frozen vectors (figure 3.9)."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gemel.history import StageHistory
from gemel.media import Bytes
from gemel.neural.device import seeded
from gemel.neural.stage import Learner, NeuralStage
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.decoder import Decoder, relative_error
from gemel.recipes.stages import Network
from gemel.training.loop import Budget, train
from gemel.vectors.encoder import Floats, Ints

BATCH, RATE = 32, 4e-3
HELD_OUT_SHARE, SHOWN = 0.15, 10
FEWEST = 8
LARGEST = 64  # a vector holds too little to draw more pixels a side


@dataclass(frozen=True, eq=False)
class Drawings:
    """Bytes `(shown, height, width, channels)`. `lost` is the error over all, where the mean image has 1."""

    originals: Bytes
    drawn: Bytes
    lost: float


@dataclass(frozen=True)
class Reconstruction:
    seen: Drawings  # the decoder learned from these
    unseen: Drawings


def reconstruct(arrays: Bytes, vectors: Floats, steps: int) -> Reconstruction | None:
    """Train a decoder from `vectors` to `arrays`, and return what it draws; None if they are too few.

    The first are held out, so they should be in random order.
    """
    if len(arrays) < FEWEST:
        return None
    arrays, held = _downscale(arrays), max(round(HELD_OUT_SHARE * len(arrays)), FEWEST // 2)
    centred = vectors - vectors.mean(axis=0)
    inputs = torch.tensor(centred / (centred.std() or 1))
    with seeded(0), ThreadPoolExecutor(1) as pool:
        learner = _DecoderLearner(arrays[held:], inputs[held:])
        stage = NeuralStage(learner, Network(rate=RATE), 0, pool, torch.device("cpu"))
        deque(train(stage, Budget(steps), StageHistory(targets=("reconstruct",), neural=True)), maxlen=0)
    decoder, seen = learner.decoder.eval().requires_grad_(False), slice(held, 2 * held)
    return Reconstruction(*(_decode(decoder, arrays[part], inputs[part]) for part in (seen, slice(held))))


def _downscale(arrays: Bytes) -> Bytes:
    """Average blocks of pixels, to leave about `LARGEST` pixels on the shorter side."""
    count, height, width, channels = arrays.shape
    by = max(min(height, width) // LARGEST, 1)
    cropped = arrays[:, : height // by * by, : width // by * by]
    cells = cropped.reshape(count, -1, by, width // by, by, channels)
    return np.asarray(np.rint(cells.mean(axis=(2, 4), dtype=np.float32)), np.uint8)


class _DecoderLearner(Learner):
    def __init__(self, arrays: Bytes, inputs: Tensor) -> None:
        super().__init__()
        self._arrays, self._inputs = arrays, inputs
        self.decoder = Decoder(inputs.shape[1], arrays.shape[1:])
        self.weights, self.enough_steps, self.discarded = {"reconstruct": 1.0}, 0, 0

    def draw(self, rng: np.random.Generator) -> Ints:
        return rng.permutation(len(self._arrays))[:BATCH]

    def forward(self, numbers: Ints) -> dict[str, Tensor]:
        drawn = self.decoder(self._inputs[numbers])
        return {"reconstruct": relative_error(drawn, as_pixels(self._arrays[numbers]))}


def _decode(decoder: Decoder, arrays: Bytes, inputs: Tensor) -> Drawings:
    drawn = torch.cat([decoder(inputs[i : i + BATCH]) for i in range(0, len(inputs), BATCH)]).clamp(0, 1)
    shown = (255 * drawn[:SHOWN]).round().byte().permute(0, 2, 3, 1).numpy()
    return Drawings(arrays[:SHOWN], shown, float(relative_error(drawn, as_pixels(arrays))))
