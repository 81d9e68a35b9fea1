"""The attention layer that drew the heat maps of a classifier of format 1, after Bryan et al. (2020)."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gemel.media import Bytes
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.encoder import VisionEncoder, stack_maps
from gemel.neural.vision.resnet import Backbone, Residual
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats

FINEST, COARSEST = 16, 8  # patches a side
PITCHES = 8


@dataclass(frozen=True, eq=False)
class AttentionMaps:
    """Each class attends along its own direction among the whitened patches of the model's first encoder."""

    encoder: VisionEncoder
    bundle: Bundle

    def compute(self, item: Any, column: int) -> tuple[Bytes, Floats, Floats]:
        """Return the item as the encoder sees it, its map for all classes, and those of a column's classes.

        A sound's pieces lie side by side, with its low bands at the bottom.
        """
        layer = {name: torch.tensor(each) for name, each in self.bundle.arrays.items()}
        (pieces,), sizes = self.encoder.decode_pieces([item]), json.loads(self.bundle.documents["classes"])
        patches = (_encode_patches(self.encoder, pieces) - layer["centre"]) @ layer["whitening"]
        own = torch.hstack([*(patches @ layer["attention"].T)]).permute(2, 0, 1)
        looks = torch.cat([own, own.logsumexp(dim=0, keepdim=True)])
        maps, picture = looks.flatten(1).softmax(dim=1).view_as(looks).numpy(), np.hstack([*pieces])
        if self.encoder.kind == "sound":
            maps, picture = maps[:, ::-1], picture[::-1]
        return picture, maps[-1], np.split(maps, np.cumsum(sizes))[column]


def _encode_patches(encoder: VisionEncoder, pieces: Bytes) -> Tensor:
    """Return (pieces, rows, columns, channels). The root keeps strong activations from drowning others."""
    batches = (as_pixels(pieces[at : at + encoder.batch]) for at in range(0, len(pieces), encoder.batch))
    cells = torch.cat([stack_maps(_local_maps(encoder.network.backbone, each), FINEST) for each in batches])
    if encoder.kind == "sound":
        cells = _with_pitch(cells)
    return (cells.sign() * cells.abs().sqrt()).permute(0, 2, 3, 1)


def _local_maps(backbone: Backbone, pixels: Tensor) -> list[Tensor]:
    """Return the feature maps whose cells are local. A plain network's last ones see nearly everything."""
    if not isinstance(backbone, Residual) or backbone.filters:
        return list(backbone(pixels))
    first, *others = backbone.through_blocks(pixels)
    return [first, *(each for each in others if min(each.shape[2:]) >= COARSEST)]


def _with_pitch(cells: Tensor) -> Tensor:
    """Add channels that tell a cell's row. A convolution answers alike to a high tone and a low one."""
    pieces, _, rows, columns = cells.shape
    nearness = 1 - (torch.linspace(0, PITCHES - 1, rows) - torch.arange(PITCHES)[:, None]).abs()
    return torch.cat([cells, nearness.clamp(min=0)[..., None].expand(pieces, -1, -1, columns)], dim=1)
