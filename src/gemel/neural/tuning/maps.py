"""The attention maps of Bryan et al. (2020), learned over a frozen encoder's patch vectors."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gemel.media import Bytes
from gemel.neural.text.spans import Spans
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.encoder import VisionEncoder
from gemel.neural.vision.parts import cells_of
from gemel.neural.vision.resnet import Backbone, Residual
from gemel.neural.weights import arrays_of, load_arrays
from gemel.storage.folder import Bundle
from gemel.vectors.encoder import Encoder, Floats, Ints

FINEST, COARSEST = 16, 8  # patches a side
PITCHES = 8


def first_of(encoder: Any) -> VisionEncoder:
    """Of joined encoders the first, since each cuts an item in its own way."""
    first: VisionEncoder = encoder.members[0]
    return first


def patches_of(encoder: VisionEncoder, pieces: Bytes) -> Tensor:
    """(pieces, rows, columns, channels). The root keeps common strong answers from drowning rare ones."""
    batches = (as_pixels(pieces[at : at + encoder.batch]) for at in range(0, len(pieces), encoder.batch))
    cells = torch.cat([cells_of(_local_maps(encoder.network.backbone, each), FINEST) for each in batches])
    if encoder.kind == "sound":
        cells = _with_pitch(cells)
    return (cells.sign() * cells.abs().sqrt()).permute(0, 2, 3, 1)


def _local_maps(backbone: Backbone, pixels: Tensor) -> list[Tensor]:
    """A plain network pools only its last maps, whose every cell has seen nearly all of the item."""
    if not isinstance(backbone, Residual) or backbone.filters:
        return list(backbone(pixels))
    first, *others = backbone.through_blocks(pixels)
    return [first, *(each for each in others if min(each.shape[2:]) >= COARSEST)]


def _with_pitch(cells: Tensor) -> Tensor:
    """Channels that tell a cell's row. A convolution answers alike to a high tone and a low one."""
    pieces, _, rows, columns = cells.shape
    nearness = 1 - (torch.linspace(0, PITCHES - 1, rows) - torch.arange(PITCHES)[:, None]).abs()
    return torch.cat([cells, nearness.clamp(min=0)[..., None].expand(pieces, -1, -1, columns)], dim=1)


class MapLayer(nn.Module):
    """Two classifiers of whitened patches. The label columns' classes lie side by side.

    With one map a class, a class's score is the soft maximum of its own attention, so its map can only
    show what speaks for it. The one map for all looks wherever any class does, and its scores are
    read from the patches' mean under it.
    """

    centre: Tensor
    whitening: Tensor

    def __init__(self, channels: int, width: int, classes: Sequence[int]) -> None:
        super().__init__()
        self.classes, count = list(classes), sum(classes)
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("whitening", torch.zeros(channels, width))
        self.attention = nn.Parameter(torch.zeros(count, width))
        self.reading, self.bias = nn.Parameter(torch.zeros(count, width)), nn.Parameter(torch.zeros(2, count))

    def looks(self, patches: Tensor) -> Tensor:
        """(..., width) -> (..., classes + 1): attention before its softmax. The last is for all classes."""
        own = patches @ self.attention.T
        return torch.cat([own, own.logsumexp(dim=-1, keepdim=True)], dim=-1)

    def forward(self, patches: Tensor, offsets: Ints) -> Tensor:
        """(pieces, patches, width) -> (rows, 2, classes). Attention ranges over all of a row's pieces."""
        looks, rows = self.looks(patches), Spans(offsets[:-1], np.diff(offsets))
        means = (looks[..., -1].softmax(dim=1)[:, None] @ patches)[:, 0]
        sizes = torch.as_tensor(rows.lengths)[:, None, None]
        pieces = looks.logsumexp(dim=1)[rows.padded()]
        pieces = pieces.masked_fill(torch.arange(pieces.shape[1])[:, None] >= sizes, -torch.inf) - sizes.log()
        shared = (pieces[..., -1:].softmax(dim=1) * means[rows.padded()]).sum(dim=1) @ self.reading.T
        return torch.stack([pieces[..., :-1].logsumexp(dim=1), shared], dim=1) + self.bias


@dataclass(frozen=True, eq=False)
class AttentionMaps:
    encoder: VisionEncoder
    layer: MapLayer

    @torch.no_grad()
    def of(self, item: Any, column: int) -> tuple[Bytes, Floats, Floats]:
        """The item as the encoder sees it, its map for all classes, and those of a label column's classes.

        A sound's pieces lie side by side, with its low bands at the bottom.
        """
        layer, (pieces,) = self.layer, self.encoder.pieces_of([item])
        looks = layer.looks((patches_of(self.encoder, pieces) - layer.centre) @ layer.whitening)
        looks = torch.hstack([*looks]).permute(2, 0, 1)
        maps, picture = looks.flatten(1).softmax(dim=1).view_as(looks).numpy(), np.hstack([*pieces])
        if self.encoder.kind == "sound":
            maps, picture = maps[:, ::-1], picture[::-1]
        return picture, maps[-1], np.split(maps, np.cumsum(layer.classes))[column]

    def to_bundle(self) -> Bundle:
        return Bundle("attention", {"classes": json.dumps(self.layer.classes)}, arrays_of(self.layer))

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: Encoder) -> AttentionMaps:
        channels, width = bundle.arrays["whitening"].shape
        layer = MapLayer(channels, width, json.loads(bundle.documents["classes"]))
        load_arrays(layer, bundle.arrays)
        return AttentionMaps(first_of(encoder), layer)
