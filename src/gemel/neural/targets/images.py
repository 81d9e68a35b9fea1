"""The targets for images and sounds alone."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.errors import GemelError
from gemel.media import SoundShape
from gemel.neural.targets.media_context import MediaContext, PixelBatch, draw_distinct
from gemel.neural.targets.pairs import Paired
from gemel.neural.targets.target import Drawn, Target
from gemel.neural.vision.decoder import Decoder, relative_error
from gemel.recipes import targets
from gemel.vectors.encoder import Ints


class Crops(Paired):
    """SimCLR: two random crops of one piece are a positive pair. A long sound has many pieces."""

    context: MediaContext
    settings: targets.Crops

    def __init__(self, context: MediaContext, settings: targets.Crops) -> None:
        super().__init__(context, settings)
        corpus = context.corpus
        each = corpus.shape.frames if isinstance(corpus.shape, SoundShape) else 1
        self.ends = np.maximum(np.diff(corpus.offsets) // each, 1).cumsum()
        self.crop = settings.smallest, settings.largest, settings.size

    def draw(self, rng: np.random.Generator) -> Drawn:
        """Each piece is drawn once, for both halves."""
        pieces = draw_distinct(rng, int(self.ends[-1]), self.settings.batch)
        return Drawn(np.searchsorted(self.ends, pieces, side="right"), pieces)

    def forward(self, batch: PixelBatch) -> Tensor:
        if not (self.settings.patches and self.head):
            return super().forward(batch)
        views = self.context.augment_twice(batch.pixels, *self.crop)
        cells = self.context.network.backbone.last(views).flatten(2).transpose(1, 2)
        a, b = self.head(cells.flatten(0, 1)).float().chunk(2)
        groups = batch.groups[:, None] * cells.shape[1] + torch.arange(cells.shape[1], device=a.device)
        loss: Tensor = self.loss(a, b, groups.flatten())  # an item's other cells are negatives too
        return loss

    def embed(self, batch: PixelBatch) -> Tensor:
        twice = torch.cat([batch.pixels, batch.pixels])
        return self.context.vectors(self.context.augment(twice, *self.crop), self.head)


class Neighbours(Paired):
    """Adjacent frames are a positive pair. Those of one stack are no negatives, unless it is the only one."""

    def __init__(self, context: MediaContext, settings: targets.Neighbours) -> None:
        super().__init__(context, settings)
        self.firsts: Ints = np.flatnonzero(context.corpus.has_next)
        if len(self.firsts) < 2:
            raise GemelError(
                "The neighbours target needs frames or slices that follow each other; "
                "give stacks or DICOM series, or name each one's files as a set with --set."
            )
        self.sequences: Ints = np.cumsum(~context.corpus.has_next, dtype=np.int64)[self.firsts]

    def draw(self, rng: np.random.Generator) -> Drawn:
        chosen = draw_distinct(rng, len(self.firsts), self.settings.batch)
        firsts, sequences = self.firsts[chosen], self.sequences[chosen]
        return Drawn(np.concatenate([firsts, firsts + 1]), sequences if np.ptp(sequences) else firsts)


class Classes(Target):
    """Supervised classification by a linear head."""

    context: MediaContext

    def __init__(self, context: MediaContext, settings: targets.Classes) -> None:
        super().__init__(context, settings)
        if len(context.corpus.classes) < 2:
            raise GemelError(
                "The classes target needs two labels or more; give a label column, or a folder a class."
            )
        self.labelled = np.flatnonzero(context.corpus.labels >= 0)
        self.head = nn.Linear(context.network.trained_width, len(context.corpus.classes))

    def draw(self, rng: np.random.Generator) -> Drawn:
        numbers = self.labelled[draw_distinct(rng, len(self.labelled), self.settings.batch)]
        return Drawn(numbers, self.context.corpus.labels[numbers].astype(np.int64))

    def forward(self, batch: PixelBatch) -> Tensor:
        return functional.cross_entropy(self.head(self.context.embed(batch, None)).float(), batch.groups)


class Reconstruct(Target):
    """An autoencoder: a decoder draws the view from its vector."""

    context: MediaContext

    def __init__(self, context: MediaContext, settings: targets.Reconstruct) -> None:
        super().__init__(context, settings)
        network = context.network
        self.decoder = Decoder(network.trained_width, context.corpus.shape.size, network.backbone.mirrored)

    def forward(self, batch: PixelBatch) -> Tensor:
        views = self.context.augment(batch.pixels)
        return relative_error(self.decoder(self.context.vectors(self.corrupt(views))), views)

    def corrupt(self, views: Tensor) -> Tensor:
        return views


class Denoise(Reconstruct):
    """A denoising autoencoder."""

    def corrupt(self, views: Tensor) -> Tensor:
        noisy: Tensor = views + self.settings.noise * torch.randn_like(views)
        return noisy.clamp(0, 1)
