"""The context of targets for images and sounds, each of which runs the network on views of its own."""

import copy
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from gemel.media import Bytes, ImageShape, MediaCorpus
from gemel.neural.targets.target import Context, Drawn, Target
from gemel.neural.vision.augmentation import as_pixels, augment
from gemel.neural.vision.encoder import VisionEncoder
from gemel.neural.vision.network import VisionNetwork
from gemel.neural.vision.resnet import Residual
from gemel.neural.vision.slow_features import PairCovariances
from gemel.recipes.stages import Stage
from gemel.recipes.targets import MediaTarget
from gemel.text.corpus import Groups
from gemel.vectors.encoder import Ints

Collated = dict[str, tuple[Bytes, Ints]]

# The filters and the batch statistics are measured on so many items, in batches of about so many.
SAMPLE_SIZE, SAMPLE_BATCH = 512, 128
# For the slow features, each step shows so many items twice, in crops of at least this share of the side.
SLOW, SLOW_BATCH, SLOW_CROP = "slow features", 8, 0.6
FIRST_PAIRS = 128  # that the first step counts, so that the shortest run has a fair estimate


@dataclass(frozen=True)
class PixelBatch:
    """The items that one target drew, not yet augmented."""

    pixels: Tensor  # (items, channels, height, width)
    groups: Tensor


class MediaContext(Context):
    """For training `start`, which must be the caller's own copy."""

    corpus: MediaCorpus
    network: VisionNetwork
    measured: PairCovariances | None

    def __init__(self, start: VisionEncoder, corpus: MediaCorpus, stage: Stage) -> None:
        self._start, self.corpus, self.stage, self.default_settings = start, corpus, stage, MediaTarget()
        self.network, self.table = start.network.train().requires_grad_(True), None
        self.network.backbone.requires_grad_(not stage.settings.frozen)
        self._edges: dict[int, Ints] = {}  # of the sounds drawn so far, since finding them reads it all
        self._views = start.views
        if isinstance(start.inputs, ImageShape) and start.inputs.is_calibrated:  # its values keep their level
            self._views = start.views.model_copy(update={"colour": False})
        if slow := self.network.slow:
            filters = self.network.backbone.filters
            self.measured = PairCovariances(
                len(slow.directions), is_further=bool(filters and filters.learned)
            )

    def augment(self, pixels: Tensor, *crop: float) -> Tensor:
        """Return a random view of each item, as `views` allow."""
        return augment(pixels, self._views, self._start.kind, *crop)

    def augment_twice(self, pixels: Tensor, *crop: float) -> Tensor:
        """Return all first views, then all second ones. Both are mirrored or neither."""
        if self._views.flips and self._start.kind == "image":
            pixels = torch.cat([pixels[: len(pixels) // 2].flip(3), pixels[len(pixels) // 2 :]])
        views = self._views.model_copy(update={"flips": False})
        return augment(torch.cat([pixels, pixels]), views, self._start.kind, *crop)

    def vectors(self, pixels: Tensor, head: nn.Module | None = None) -> Tensor:
        """Return the trained part of each item's vector, or the output of a projection `head`."""
        if head is None:
            return self.network.vectors(self.network.backbone(pixels))
        projected: Tensor = head(self.network.backbone.last(pixels).mean(dim=(2, 3)))
        return projected.float()

    def groups(self, name: str) -> Groups:
        return Groups.from_ids(
            (self.corpus.sets if name == "sets" else self.corpus.labels).astype(np.int64), name
        )

    def select(self, numbers: Ints, rng: np.random.Generator, settings: MediaTarget) -> Ints:
        return numbers

    def draw_default(self, rng: np.random.Generator, settings: MediaTarget) -> Drawn:
        numbers = draw_distinct(rng, len(self.corpus), settings.batch)
        return Drawn(numbers, numbers)

    def collate(self, targets: Mapping[str, Target], rng: np.random.Generator) -> Collated:
        drawn = {name: each for name, target in targets.items() if (each := target.draw(rng))}
        if self.measured:
            drawn[SLOW] = self.draw_default(rng, MediaTarget(batch=SLOW_BATCH))
        return {name: (self._pieces(each.items, rng), each.groups) for name, each in drawn.items()}

    def batches(self, collated: Collated) -> Iterator[tuple[str, PixelBatch]]:
        device, filters = next(self.network.parameters()).device, self.network.backbone.filters
        if filters and not filters.learned:  # in the first step, so that it is on the clock
            with torch.autocast("cpu", enabled=False):
                filters.fit(as_pixels(self._sample()))
        if self.measured and not self.measured.steps:
            for pixels in torch.split(as_pixels(self._sample()[:FIRST_PAIRS], device), SLOW_BATCH):
                self._measure_pairs(pixels)
        for name, (arrays, groups) in collated.items():
            if name == SLOW:
                self._measure_pairs(as_pixels(arrays, device))
            else:
                yield name, PixelBatch(as_pixels(arrays, device), torch.tensor(groups, device=device))

    def projection_head(self) -> nn.Module | None:
        """As in SimCLR, a head over the last block learns to forget how two views differ."""
        shape = self._start.shape
        width = shape.resnet.projection if shape.resnet else 0
        if not width or not self._start.unit_length or shape.settings.dense:
            return None
        hidden = nn.Linear(self.network.backbone.top, 2 * width, bias=False)
        return nn.Sequential(hidden, nn.BatchNorm1d(2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def embed(self, batch: PixelBatch, head: nn.Module | None) -> Tensor:
        return self.vectors(self.augment(batch.pixels), head)

    def enough_steps(self, targets: Mapping[str, Target]) -> int:
        settings: list[MediaTarget] = [target.settings for target in targets.values()]
        return max(math.ceil(each.passes * max(self.corpus.pieces / each.batch, 1)) for each in settings)

    def published_layers(self) -> tuple[nn.Module, float]:
        return self.network.backbone, self.network.backbone.pace

    def trained_encoder(self) -> VisionEncoder:
        network, sample = copy.deepcopy(self.network).cpu(), self._sample()
        if network.slow and self.measured and self.measured.steps:
            network.slow.fit(self.measured, min(SLOW_BATCH * int(self.measured.steps), self.corpus.pieces))
        network.calibrate(map(as_pixels, np.array_split(sample, math.ceil(len(sample) / SAMPLE_BATCH))))
        return replace(self._start, network=network)

    @torch.no_grad()
    def _measure_pairs(self, pixels: Tensor) -> None:
        backbone = cast(Residual, self.network.backbone)
        with torch.autocast(pixels.device.type, enabled=False):
            features = backbone.pooled(backbone(self.augment(torch.cat([pixels, pixels]), SLOW_CROP)))
            cast(PairCovariances, self.measured).add(*backbone.by_window(features).chunk(2))

    def _sample(self) -> Bytes:
        """Return a fixed sample in random order, so that every batch of it is like the whole."""
        rng, count = np.random.default_rng(0), len(self.corpus)
        if isinstance(self.corpus.shape, ImageShape):
            return self._pieces(draw_distinct(rng, count, SAMPLE_SIZE), rng)
        return self._pieces(rng.integers(count, size=SAMPLE_SIZE), rng)

    def _pieces(self, numbers: Ints, rng: np.random.Generator) -> Bytes:
        """Return (items, height, width, channels): each image, or a random stretch of each sound."""
        corpus = self.corpus
        if isinstance(corpus.shape, ImageShape):
            return corpus.values[numbers]
        for number in numbers:
            if number not in self._edges:
                self._edges[number] = corpus.shape.edges(corpus[number])
        return np.stack([corpus.shape.random_piece(corpus[n], self._edges[n], rng) for n in numbers])


def draw_distinct(rng: np.random.Generator, count: int, most: int) -> Ints:
    """Return at most `most` of the numbers below `count`, drawn without replacement."""
    return rng.choice(count, min(most, count), replace=False)
