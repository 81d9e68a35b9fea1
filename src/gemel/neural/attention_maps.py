"""The attention maps of Bryan et al. (2020), learned over a frozen encoder's patch vectors."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.data import Dataset
from gemel.media import Bytes
from gemel.neural.device import on_threads
from gemel.neural.encoder import load_arrays, state_arrays
from gemel.neural.text.spans import Spans
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.encoder import VisionEncoder, stack_maps
from gemel.neural.vision.resnet import Backbone, Residual
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.splits import ranks_in_class

FINEST, COARSEST = 16, 8  # patches a side
PITCHES = 8
# Rows are read, class by class in turn, until so many pieces are held: at most 200 MB.
MOST_PIECES, PIECES_A_ROW, WHITENING_PIECES = 1600, 32, 128
WIDTH, NOISE = 256, 0.1  # whitening keeps so many directions, and does not blow up those under the noise
WHITENING_POWER = 0.3  # at 0.5, which is all the way, noise weighs as much as any pattern
CANDIDATES, EXEMPLARS, UNUSUAL_SHARE = 2048, 8, 0.25
STEPS, RATE = 100, 0.02
# Beside the summed loss. That on a direction's plain length lets a class go without, if it is a mere absence.
SQUARE_PENALTY, LENGTH_PENALTY = 1, 10
FEWEST_ROWS, MOST_ROWS, PATCHES_A_STEP = 8, 64, 8192


def _first_member(encoder: Encoder) -> VisionEncoder:
    """Return the first of joined encoders, since each cuts an item in its own way."""
    return cast(VisionEncoder, encoder.members[0])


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

    def attend(self, patches: Tensor) -> Tensor:
        """(..., width) -> (..., classes + 1): attention before its softmax. The last is for all classes."""
        own = patches @ self.attention.T
        return torch.cat([own, own.logsumexp(dim=-1, keepdim=True)], dim=-1)

    def forward(self, patches: Tensor, offsets: Ints) -> Tensor:
        """(pieces, patches, width) -> (rows, 2, classes). Attention ranges over all of a row's pieces."""
        looks, rows = self.attend(patches), Spans(offsets[:-1], np.diff(offsets))
        means = (looks[..., -1].softmax(dim=1)[:, None] @ patches)[:, 0]
        sizes = torch.as_tensor(rows.lengths)[:, None, None]
        pieces = looks.logsumexp(dim=1)[rows.padded()]
        pieces = pieces.masked_fill(torch.arange(pieces.shape[1])[:, None] >= sizes, -torch.inf) - sizes.log()
        shared = (pieces[..., -1:].softmax(dim=1) * means[rows.padded()]).sum(dim=1) @ self.reading.T
        return torch.stack([pieces[..., :-1].logsumexp(dim=1), shared], dim=1) + self.bias


@dataclass(frozen=True, eq=False)
class AttentionMaps:
    """Draws heat maps. The layer is a classifier of its own, and no part of the predictions."""

    encoder: VisionEncoder
    layer: MapLayer

    @torch.no_grad()
    def compute(self, item: Any, column: int) -> tuple[Bytes, Floats, Floats]:
        """Return the item as the encoder sees it, its map for all classes, and those of a column's classes.

        A sound's pieces lie side by side, with its low bands at the bottom.
        """
        layer, (pieces,) = self.layer, self.encoder.decode_pieces([item])
        looks = layer.attend((_encode_patches(self.encoder, pieces) - layer.centre) @ layer.whitening)
        looks = torch.hstack([*looks]).permute(2, 0, 1)
        maps, picture = looks.flatten(1).softmax(dim=1).view_as(looks).numpy(), np.hstack([*pieces])
        if self.encoder.kind == "sound":
            maps, picture = maps[:, ::-1], picture[::-1]
        return picture, maps[-1], np.split(maps, np.cumsum(layer.classes))[column]

    def to_bundle(self) -> Bundle:
        return Bundle("attention", {"classes": json.dumps(self.layer.classes)}, state_arrays(self.layer))

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: Encoder) -> AttentionMaps:
        channels, width = bundle.arrays["whitening"].shape
        layer = MapLayer(channels, width, json.loads(bundle.documents["classes"]))
        load_arrays(layer, bundle.arrays)
        return AttentionMaps(_first_member(encoder), layer)


class AttentionMapTrainer:
    """Fits `AttentionMaps` to labelled rows, whose patches it encodes once for any number of fits."""

    def __init__(self, encoder: Encoder, rows: Dataset, labels: Ints, seed: int, threads: int) -> None:
        """`labels` is (rows, label columns), and holds every class."""
        self._classes = (labels.max(axis=0) + 1).tolist()
        self._encoder, self._seed, self._threads = _first_member(encoder), seed, threads
        rng = np.random.default_rng(seed)
        ranks = ranks_in_class(labels[:, 0], rng)
        order = np.lexsort((labels[:, 0], ranks))  # the classes take turns
        held = list(self._sample_pieces(rows, order, rng))
        self._rows, self._offsets = order[: len(held)], np.cumsum([0, *map(len, held)])
        self._labels, pieces = torch.tensor(labels[self._rows]), np.concatenate(held)
        with on_threads(threads), torch.no_grad():
            sample = _encode_patches(self._encoder, pieces[rng.permutation(len(pieces))[:WHITENING_PIECES]])
            self._centre, self._whitening = _whitening(sample.flatten(0, 2))
            parts = np.split(pieces, range(WHITENING_PIECES, len(pieces), WHITENING_PIECES))
            white = (
                (_encode_patches(self._encoder, part) - self._centre) @ self._whitening for part in parts
            )
            self._patches = torch.cat([each.flatten(1, 2).half() for each in white])
            self._means = torch.stack([each.float().mean(dim=(0, 1)) for each in self._by_row(self._patches)])
            self._candidates, self._similarities = self._find_exemplars(rng)

    def fit(self, without: Sequence[int] = ()) -> AttentionMaps:
        """Train the layer by Adam. The labels of the rows `without` are not looked at."""
        rows, rng = np.flatnonzero(~np.isin(self._rows, without)), np.random.default_rng(self._seed)
        layer = MapLayer(len(self._whitening), self._whitening.shape[1], self._classes)
        patches = self._offsets[-1] * self._patches.shape[1] / len(self._rows)
        size = min(int(np.clip(PATCHES_A_STEP / patches, FEWEST_ROWS, MOST_ROWS)), len(rows))
        optimiser = torch.optim.Adam(layer.parameters(), RATE)
        with on_threads(self._threads), torch.enable_grad():
            self._initialise(layer, rows, rng.permutation(rows)[: 2 * size])
            for step in range(STEPS):
                batch = rng.choice(rows, size, replace=False)
                scores = torch.split(self._logits(layer, batch), layer.classes, 2)
                pairs = zip(scores, self._labels[batch].T, strict=True)
                losses = [
                    functional.cross_entropy(each.mT, truth[:, None].expand(-1, 2)) for each, truth in pairs
                ]
                torch.autograd.backward([*losses, _penalty(layer) / len(rows)])
                optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
                optimiser.step()
                optimiser.zero_grad()
        return AttentionMaps(self._encoder, layer.requires_grad_(False))

    @torch.no_grad()
    def _initialise(self, layer: MapLayer, rows: Ints, sample: Ints) -> None:
        """Start each class from the candidates that its rows have and others lack, and from their mean.

        From an even start, gradients learn the training rows by heart before they find a small mark.
        """
        ranks = self._similarities[rows].argsort(dim=0).argsort(dim=0).float()
        members = torch.hstack([*map(functional.one_hot, self._labels[rows].T, layer.classes)]).float()
        best = (members.T @ (ranks - ranks.mean(dim=0))).topk(min(EXEMPLARS, ranks.shape[1])).indices
        means = self._means[rows] - self._means[rows].mean(dim=0)
        starts = functional.normalize(self._candidates[best].mean(dim=1)) + functional.normalize(
            members.T @ means
        )
        layer.attention[:] = functional.normalize(starts)
        layer.centre[:], layer.whitening[:] = self._centre, self._whitening
        layer.bias.sub_(self._logits(layer, sample).mean(dim=0))

    def _logits(self, layer: MapLayer, rows: Ints) -> Tensor:
        pieces = [np.arange(self._offsets[row], self._offsets[row + 1]) for row in rows]
        scores: Tensor = layer(
            self._patches[np.concatenate(pieces)].float(), np.cumsum([0, *map(len, pieces)])
        )
        return scores

    def _find_exemplars(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Return some unusual patches, and (rows, those): the cosine of each row's nearest patch."""
        count = max(int(UNUSUAL_SHARE * self._patches.shape[1]), 1)
        lengths, places = torch.stack([each.float().norm(dim=1) for each in self._patches]).topk(count)
        unusual = self._patches[torch.arange(len(places))[:, None], places]
        priorities = lengths.flatten().numpy() ** 4 / rng.exponential(size=lengths.numel())
        candidates = functional.normalize(unusual.flatten(0, 1)[np.argsort(-priorities)[:CANDIDATES]].float())
        rows = (each.flatten(0, 1).float() for each in self._by_row(unusual))
        return candidates, torch.stack(
            [(functional.normalize(each) @ candidates.T).amax(dim=0) for each in rows]
        )

    def _by_row(self, pieces: Tensor) -> Sequence[Tensor]:
        return torch.tensor_split(pieces, self._offsets[1:-1].tolist())

    def _sample_pieces(self, rows: Dataset, order: Ints, rng: np.random.Generator) -> Iterator[Bytes]:
        count = 0
        for row in order.tolist():
            items = rows.members(row)
            chosen = np.sort(rng.permutation(len(items))[:PIECES_A_ROW])
            pieces = np.concatenate(self._encoder.decode_pieces([items[at] for at in chosen]))
            yield pieces[rng.permutation(len(pieces))[:PIECES_A_ROW]]
            if (count := count + min(len(pieces), PIECES_A_ROW)) >= MOST_PIECES:
                return


def _penalty(layer: MapLayer) -> Tensor:
    """Return the ridge and group lasso penalties, less for narrow patches, which need longer directions."""
    share = layer.attention.shape[1] / WIDTH
    squares, reading = share * layer.attention.square().sum(dim=1), share * layer.reading.square().sum()
    return SQUARE_PENALTY * (squares.sum() + reading) + LENGTH_PENALTY * (squares + 1e-8).sqrt().sum()


def _whitening(sample: Tensor) -> tuple[Tensor, Tensor]:
    centre, variances = sample.mean(dim=0), sample.var(dim=0, correction=0)
    gains = (variances + NOISE * variances.mean() + 1e-8).rsqrt()
    standard = (sample - centre) * gains
    spreads, axes = torch.linalg.eigh(standard.T @ standard / len(sample))
    spreads = spreads[-WIDTH:].clamp(min=0)
    scales = (spreads + NOISE) ** -WHITENING_POWER
    return centre, gains[:, None] * axes[:, -WIDTH:] * scales * ((spreads * scales**2).mean() + 1e-8).rsqrt()
