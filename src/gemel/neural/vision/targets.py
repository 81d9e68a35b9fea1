"""The targets for images and sounds. Each draws item numbers, and turns those items' pixels into a loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.errors import GemelError
from gemel.media import MediaCorpus, SoundShape
from gemel.media.pieces import size_of
from gemel.neural.losses import PairLoss
from gemel.neural.vision.augmentation import varied
from gemel.neural.vision.decoder import Decoder, lost_share
from gemel.neural.vision.encoder import VisionEncoder
from gemel.recipes import targets
from gemel.text.groups import Groups
from gemel.vectors.encoder import Ints


@dataclass(frozen=True)
class Context:
    corpus: MediaCorpus
    encoder: VisionEncoder  # whose network is being trained


class Target(nn.Module):
    """By default it draws a batch of different items. The protocol for one's own target is provisional."""

    def __init__(self, context: Context, settings: Any = None) -> None:
        super().__init__()
        self.context = context
        self.settings: Any = settings or targets.Pictured()

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The items to read, and a number for each example, such as its class."""
        numbers = self.some(rng, len(self.context.corpus))
        return numbers, numbers

    def forward(self, pixels: Tensor, groups: Tensor) -> Tensor:
        raise NotImplementedError

    def some(self, rng: np.random.Generator, count: int) -> Ints:
        return rng.choice(count, min(self.settings.batch, count), replace=False)

    def varied(self, pixels: Tensor, *crop: float) -> Tensor:
        return varied(pixels, self.context.encoder.views, self.context.encoder.kind, *crop)

    def vectors(self, pixels: Tensor) -> Tensor:
        network = self.context.encoder.network
        return network.vectors(network.backbone(pixels))


class Paired(Target):
    """It draws all first halves, then all second halves.

    With a `projection`, pairs are scored on a head over the last block. The head is what learns to forget
    how two views differ, and it is left behind.
    """

    def __init__(self, context: Context, settings: Any) -> None:
        super().__init__(context, settings)
        encoder, self.head = context.encoder, None
        self.loss = PairLoss(settings, encoder.shape.similarity, encoder.network.judge)
        width = encoder.shape.resnet.projection if encoder.shape.resnet else 0
        if width and encoder.unit_length and not encoder.shape.settings.dense:
            hidden = 2 * width
            self.head = nn.Sequential(
                nn.Linear(encoder.network.backbone.top, hidden, bias=False),
                nn.BatchNorm1d(hidden),
                nn.ReLU(),
                nn.Linear(hidden, width),
            )

    def forward(self, pixels: Tensor, groups: Tensor) -> Tensor:
        views = self.view(pixels)
        if self.head:
            vectors = self.head(self.context.encoder.network.backbone.last(views).mean(dim=(2, 3))).float()
        else:
            vectors = self.vectors(views)
        loss: Tensor = self.loss(*vectors.view(2, len(groups), -1, vectors.shape[1]).mean(dim=2), groups)
        return loss

    def view(self, pixels: Tensor) -> Tensor:
        return self.varied(pixels)


class Crops(Paired):
    """It draws each piece once, for both halves. A long sound gives as many as it has."""

    def __init__(self, context: Context, settings: targets.Crops) -> None:
        super().__init__(context, settings)
        corpus = context.corpus
        each = corpus.shape.frames if isinstance(corpus.shape, SoundShape) else 1
        self.ends = np.maximum(np.diff(corpus.offsets) // each, 1).cumsum()

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        pieces = self.some(rng, int(self.ends[-1]))
        return np.searchsorted(self.ends, pieces, side="right"), pieces

    def view(self, pixels: Tensor) -> Tensor:
        settings = self.settings
        return self.varied(torch.cat([pixels, pixels]), settings.smallest, settings.largest, settings.size)


class Neighbours(Paired):
    """Pairs from one stack or series are no negatives of each other, unless there is only that one."""

    def __init__(self, context: Context, settings: targets.Neighbours) -> None:
        super().__init__(context, settings)
        self.firsts: Ints = np.flatnonzero(context.corpus.has_next)
        if len(self.firsts) < 2:
            raise GemelError(
                "The neighbours target needs frames or slices that follow each other; "
                "give stacks or DICOM series, or name each one's files as a set with --set."
            )
        self.sequences: Ints = np.cumsum(~context.corpus.has_next, dtype=np.int64)[self.firsts]

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        chosen = self.some(rng, len(self.firsts))
        firsts, sequences = self.firsts[chosen], self.sequences[chosen]
        return np.concatenate([firsts, firsts + 1]), sequences if np.ptp(sequences) else firsts


class Sets(Paired):
    """Each side is the mean of some of a set's items."""

    name = "sets"

    def __init__(self, context: Context, settings: targets.Members) -> None:
        super().__init__(context, settings)
        self.groups = Groups.of(getattr(context.corpus, self.name).astype(np.int64), self.name)

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        groups, members = self.groups.draw(rng, self.settings.batch, self.settings.items)
        return members.ravel(), groups


class Labels(Sets):
    name = "labels"


class Classes(Target):
    def __init__(self, context: Context, settings: targets.Classes) -> None:
        super().__init__(context, settings)
        if len(context.corpus.classes) < 2:
            raise GemelError(
                "The classes target needs two labels or more; give a label column, or a folder a class."
            )
        self.labelled = np.flatnonzero(context.corpus.labels >= 0)
        self.head = nn.Linear(context.encoder.network.trained_width, len(context.corpus.classes))

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        numbers = self.labelled[self.some(rng, len(self.labelled))]
        return numbers, self.context.corpus.labels[numbers].astype(np.int64)

    def forward(self, pixels: Tensor, groups: Tensor) -> Tensor:
        return functional.cross_entropy(self.head(self.vectors(self.varied(pixels))).float(), groups)


class Reconstruct(Target):
    def __init__(self, context: Context, settings: targets.Reconstruct) -> None:
        super().__init__(context, settings)
        network, size = context.encoder.network, size_of(context.corpus.shape)
        self.decoder = Decoder(network.trained_width, size, network.backbone.mirrored)

    def forward(self, pixels: Tensor, groups: Tensor) -> Tensor:
        views = self.varied(pixels)
        return lost_share(self.decoder(self.vectors(self.spoilt(views))), views)

    def spoilt(self, views: Tensor) -> Tensor:
        return views


class Denoise(Reconstruct):
    def spoilt(self, views: Tensor) -> Tensor:
        noisy: Tensor = views + self.settings.noise * torch.randn_like(views)
        return noisy.clamp(0, 1)


TARGETS: dict[str, Callable[[Context, Any], Target]] = {
    "crops": Crops,
    "neighbours": Neighbours,
    "sets": Sets,
    "labels": Labels,
    "classes": Classes,
    "reconstruct": Reconstruct,
    "denoise": Denoise,
}
