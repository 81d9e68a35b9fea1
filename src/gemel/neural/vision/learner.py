"""An encoder of images or sounds with its targets."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gemel.media import ImageShape, MediaCorpus
from gemel.media.pieces import Bytes, any_piece, edges_of
from gemel.neural.learner import NEW_LAYERS
from gemel.neural.stage import Learner
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.encoder import VisionEncoder
from gemel.neural.vision.targets import TARGETS, Context, Target
from gemel.neural.weights import count_of
from gemel.recipes.stages import Stage
from gemel.vectors.encoder import Ints

Examples = dict[str, tuple[Bytes, Ints]]

# The filters and the batch statistics are measured on so many items, in batches of about so many.
TELLING_ITEMS, TELLING_BATCH = 512, 128


class VisionLearner(Learner):
    """Trains `start`, which must be the caller's own copy."""

    def __init__(
        self,
        start: VisionEncoder,
        corpus: MediaCorpus,
        stage: Stage,
        own: Mapping[str, Callable[..., Target]],
    ) -> None:
        super().__init__()
        self._start, self._corpus = start, corpus
        self._edges: dict[int, Ints] = {}  # of the sounds drawn so far, since finding them reads it all
        self.network = start.network.train().requires_grad_(True)
        self.network.backbone.requires_grad_(not stage.settings.frozen)
        context = Context(corpus, start)
        built = {name: TARGETS[name](context, each) for name, each in stage.targets.named().items()}
        self._targets = built | {name: make(context) for name, make in own.items()}
        self.heads = nn.ModuleList(self._targets.values())
        self.weights = {name: target.settings.weight for name, target in self._targets.items()}
        kept = set(map(id, self.network.parameters()))
        self.discarded = count_of(each for each in self.heads.parameters() if id(each) not in kept)
        self.enough_steps = max(
            math.ceil(target.settings.passes * max(corpus.pieces / target.settings.batch, 1))
            for target in self._targets.values()
        )

    def draw(self, rng: np.random.Generator) -> Examples:
        drawn = {name: target.draw(rng) for name, target in self._targets.items()}
        return {name: (self._pieces(numbers, rng), groups) for name, (numbers, groups) in drawn.items()}

    def forward(self, examples: Examples) -> dict[str, Tensor]:
        device = next(self.parameters()).device
        filters = getattr(self.network.backbone, "filters", None)
        if filters and not filters.learned:  # in the first step, so that it is on the clock
            with torch.autocast("cpu", enabled=False):
                filters.learn(as_pixels(self._sample()))
        return {
            name: self._targets[name](as_pixels(arrays, device), torch.tensor(groups, device=device))
            for name, (arrays, groups) in examples.items()
        }

    def encoder(self) -> VisionEncoder:
        network, sample = copy.deepcopy(self.network).cpu(), self._sample()
        network.calibrate(map(as_pixels, np.array_split(sample, math.ceil(len(sample) / TELLING_BATCH))))
        return replace(self._start, network=network)

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        """New layers over a published model learn as fast as they would over our own."""
        ((_, dense),) = super().parameter_groups()
        if not self._start.shape.published or self._start.shape.settings.frozen:
            return [(1.0, dense)]
        old = set(map(id, self.network.backbone.parameters()))
        return [
            (self.network.backbone.pace, [p for p in dense if id(p) in old]),
            (NEW_LAYERS, [p for p in dense if id(p) not in old]),
        ]

    def _sample(self) -> Bytes:
        """In random order, so that every batch of it is like the whole."""
        rng, count = np.random.default_rng(0), len(self._corpus)
        if isinstance(self._corpus.shape, ImageShape):
            return self._pieces(rng.choice(count, min(count, TELLING_ITEMS), replace=False), rng)
        return self._pieces(rng.integers(count, size=TELLING_ITEMS), rng)

    def _pieces(self, numbers: Ints, rng: np.random.Generator) -> Bytes:
        corpus = self._corpus
        if isinstance(corpus.shape, ImageShape):
            return corpus.values[numbers]
        for number in numbers:
            if number not in self._edges:
                self._edges[number] = edges_of(corpus[number], corpus.shape)
        return np.stack([any_piece(corpus[n], self._edges[n], corpus.shape.frames, rng) for n in numbers])
