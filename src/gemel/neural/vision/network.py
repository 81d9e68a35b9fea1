"""A vision network: pixels -> maps -> pooled features -> one vector."""

from collections.abc import Iterable
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.losses import LearnedSimilarity
from gemel.neural.vision.resnet import Backbone, Residual
from gemel.neural.vision.slow_features import SlowFeatures
from gemel.recipes.stages import Shape

QUIET = 1e-4  # the variance below which a feature is not blown up to the others' size


class VisionNetwork(nn.Module):
    """Everything that an encoder keeps. `mirror` is the mirror image's share in an item's features.

    With `beside`, the vector ends in the mean and spread of each of the item's `rows`, which no target
    trains. For a sound that is its steady spectrum, which pairs of views teach the layers to ignore.

    `slow` features take the place of the pooled ones. They are fitted last, so a network with trained layers
    on top has none.
    """

    def __init__(self, shape: Shape, backbone: Backbone, mirror: float, rows: int) -> None:
        super().__init__()
        settings = self.settings = shape.settings
        self.backbone, self.mirror = backbone, mirror
        self.trained_width, self.slow = settings.dense or backbone.width, None
        is_bare = not settings.dense and shape.similarity != "learned"
        if isinstance(backbone, Residual) and backbone.settings.components and is_bare:
            self.slow = SlowFeatures(sum(backbone.channels), backbone.settings)
            self.trained_width = self.slow.width
        self.standard = nn.Identity() if shape.published else nn.BatchNorm1d(backbone.width, eps=QUIET)
        self.dropout = nn.Dropout(settings.dropout)
        self.dense = nn.Linear(backbone.width, settings.dense) if settings.dense else nn.Identity()
        self.profile = nn.BatchNorm1d(2 * rows, eps=QUIET, affine=False) if settings.beside else None
        self.width = self.trained_width + (2 * rows if self.profile else 0)
        self.judge = (
            LearnedSimilarity(self.width, settings.distance) if shape.similarity == "learned" else None
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pixels: Tensor) -> Tensor:
        """The vectors of whole items. Pretraining flips its views itself, and goes by `vectors`."""
        return self.finish(self.pool(self.maps(pixels)), pixels)

    def maps(self, pixels: Tensor) -> list[list[Tensor]]:
        """The backbone's maps of the items, and then of any mirror images."""
        return [self.backbone(pixels), *([self.backbone(pixels.flip(3))] if self.mirror else [])]

    def pool(self, maps: list[list[Tensor]]) -> Tensor:
        features = self.backbone.pooled(maps[0])
        return features.lerp(self.backbone.pooled(maps[1]), self.mirror) if self.mirror else features

    def finish(self, features: Tensor, pixels: Tensor) -> Tensor:
        if not self.profile:
            return self._top(features)
        plain = self.profile(torch.cat([pixels.mean(dim=(1, 3)), pixels.std(dim=(1, 3))], dim=1))
        trained, share = functional.normalize(self._top(features)), self.settings.beside
        return torch.cat([trained * (1 - share) ** 0.5, functional.normalize(plain) * share**0.5], dim=1)

    def vectors(self, maps: list[Tensor]) -> Tensor:
        """The part that is trained."""
        return self._top(self.backbone.pooled(maps))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode and not self.settings.frozen)
        return self

    @torch.no_grad()
    def calibrate(self, batches: Iterable[Tensor]) -> None:
        """Measure the trained layers' statistics anew on whole items, since training saw changed views."""
        self.train().dropout.eval()
        norms = [
            each
            for each in self.modules()
            if isinstance(each, nn.BatchNorm1d | nn.BatchNorm2d) and each.training
        ]
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        for pixels in batches if norms else ():
            self(pixels)
        for norm in norms:
            norm.momentum = 0.1
        self.eval()

    def _top(self, features: Tensor) -> Tensor:
        values = self.standard(features.float())
        if self.slow:  # they are fitted to the features at their own scale, so they take only the means
            centred = features.float() - cast(Tensor, self.standard.running_mean)
            values = self.slow(cast(Residual, self.backbone).by_window(centred))
        top: Tensor = self.dense(self.dropout(values)).float()
        activation = self.settings.activation
        return top if activation == "none" else getattr(torch, activation)(top)
