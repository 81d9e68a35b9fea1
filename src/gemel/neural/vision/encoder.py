"""A vision network as an encoder of images or sounds, and of their patches."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch

from gemel import media
from gemel.data import as_dataset
from gemel.data.media import Kind, MediaItem
from gemel.media import Bytes
from gemel.media.memo import MEMO
from gemel.neural.device import seeded
from gemel.neural.encoder import NetworkEncoder, copy_matching, load_arrays, state_arrays
from gemel.neural.vision.activation_maps import map_activations
from gemel.neural.vision.augmentation import as_pixels
from gemel.neural.vision.cells import map_folded, map_whole
from gemel.neural.vision.network import VisionNetwork
from gemel.neural.vision.resnet import Backbone, Residual
from gemel.recipes.stages import Resnet, Shape, Views
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

if TYPE_CHECKING:
    from gemel.neural.vision.published import Published

from itertools import product

from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError
from gemel.vectors.encoder import Parts

BATCH_PIXELS = 1 << 17

Edges = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class VisionEncoder(NetworkEncoder):
    """Its items are arrays, `Sound`s and `Path`s, or a `Dataset`'s `MediaItem`s. Each gets one vector."""

    shape: Shape
    inputs: media.MediaShape
    views: Views
    network: VisionNetwork
    table = None

    @staticmethod
    def build(
        shape: Shape, inputs: media.MediaShape, views: Views, seed: int, published: Backbone | None = None
    ) -> VisionEncoder:
        """Return an encoder with random weights, but for a `published` backbone."""
        height, width, channels = inputs.size
        side, mirror = round((height * width) ** 0.5), 0.0
        resnet = None if published else (shape.resnet or Resnet()).suited_to(side, channels)
        shape = Shape(
            encoder=shape.encoder, similarity=shape.similarity, network=shape.network, resnet=resnet
        )
        if resnet and views.flips and isinstance(inputs, media.ImageShape):
            mirror = resnet.mirror
        with seeded(seed):
            backbone = published or Residual(cast(Resnet, resnet), shape.settings.width, channels, side)
            return VisionEncoder(shape, inputs, views, VisionNetwork(shape, backbone, mirror, height))

    @staticmethod
    def from_pretrained(shape: Shape, seed: int = 0) -> VisionEncoder:
        from gemel.neural.vision.published import download

        backbone, inputs = download(shape.encoder)
        return VisionEncoder.build(shape, inputs, Views(), seed, backbone)

    @property
    def kind(self) -> Kind:
        return self.inputs.kind

    @property
    def batch(self) -> int:
        """How many pieces it reads at once."""
        height, width, _ = self.inputs.size
        return max(BATCH_PIXELS // (height * width), 4)

    def encode(self, items: Sequence[Any], *, sublinear_tf: bool = False) -> Floats:
        """Return (items, width). A stack of frames or a long sound gets the mean of its pieces."""
        if len(items) and all(isinstance(item, MediaItem) for item in items):
            return np.stack(MEMO.compute(items, self, self._encode))
        distinct = {id(item): item for item in items} if isinstance(items, list) else {}
        if not 0 < len(distinct) < len(items):
            return self._encode(items)
        vectors = dict(zip(distinct, self._encode(list(distinct.values())), strict=True))
        return np.stack([vectors[id(item)] for item in items])  # a repeated item is read once

    def _encode(self, items: Sequence[Any]) -> Floats:
        sums = np.zeros((len(items), self.width), np.float32)
        counts = np.zeros((len(items), 1), np.float32)
        for owners, arrays in self._batches(items):
            np.add.at(sums, owners, self.encode_pieces(arrays))
            np.add.at(counts, owners, 1)
        return np.asarray(l2_normalise(sums) if self.unit_length else sums / np.maximum(counts, 1))

    def decode_pieces(self, items: Sequence[Any]) -> list[Bytes]:
        """Return `(pieces, height, width, channels)` for each item, as the network reads it."""
        found: list[list[Bytes]] = [[] for _ in items]
        for owners, arrays in self._batches(items):
            for owner, piece in zip(owners, arrays, strict=True):
                found[owner].append(piece)
        return [np.array(each, np.uint8).reshape(-1, *self.inputs.size) for each in found]

    def encode_pieces(self, arrays: Bytes) -> Floats:
        """Return the vectors of `(pieces, height, width, channels)`, before they are normalised."""
        starts = range(0, len(arrays), self.batch)
        return torch.cat([self.network(as_pixels(arrays[i : i + self.batch])) for i in starts]).numpy()

    def map_cells(self, items: Sequence[MediaItem], grid: tuple[int, int], pixels: int) -> Iterator[Floats]:
        """Yield (cells, channels) for the `grid` of each image, which is read in its own proportions."""
        shape = cast(media.ImageShape, self.inputs)
        for _, picture in media.decode_items(items, shape.picture):
            if self.is_published:
                cells = map_folded(self.map_square, picture, shape, grid)
            else:
                cells = map_whole(self.network.backbone, picture, shape, grid, pixels)
            yield cells.flatten(1).T.numpy()

    def map_square(self, square: Bytes) -> list[Tensor]:
        """Return the backbone's maps of one image."""
        return cast(list[Tensor], self.network.backbone(as_pixels(square[None])))

    def parts(self, item: Any) -> Patches:
        return locate_patches(item, self.inputs, self.network.backbone)

    def locate(self, item: MediaItem, directions: Floats) -> list[media.Regions]:
        """Return what each place adds to the unit vector along `directions`, (width, classes)."""
        pieces = as_pixels(self.decode_pieces([item])[0])
        maps = [each.numpy() for each in map_activations(self.network, pieces, torch.tensor(directions))]
        if not isinstance(inputs := self.inputs, media.ImageShape):
            return [media.Regions.of_cells(each[:, ::-1]) for each in maps]
        if inputs.crop or not inputs.resize:
            return list(map(media.Regions.of_cells, maps))
        ((_, picture),) = media.decode_items([item], inputs.picture)
        height, width, _ = picture.shape
        box = np.divide(inputs.resize.visible(width, height, inputs.side), [width, height] * 2)
        return [media.Regions.of_cells(each, box) for each in maps]

    def untrained(self, seed: int, *, keep_table: bool = False) -> VisionEncoder:
        return VisionEncoder.build(
            self.shape, self.inputs, self.views, seed, _random_published(self._published_config, seed)
        )

    def adapt(self, shape: Shape, inputs: media.MediaShape, views: Views, seed: int) -> VisionEncoder:
        """Return a copy to train further. New parts, such as the blocks for larger images, are random."""
        if old := self.shape.resnet:
            filters = old.model_dump(include={"filters", "growth", "patch", "stride"})
            shape = shape.model_copy(update={"resnet": (shape.resnet or old).model_copy(update=filters)})
        new = replace(self, shape=shape, inputs=inputs, views=views).untrained(seed)
        copy_matching(self.network, new.network)
        return new

    def to_bundle(self) -> Bundle:
        documents = {
            "shape": self.shape.model_dump_json(exclude_none=True),
            self.kind: json.dumps(asdict(self.inputs)),
            "views": self.views.model_dump_json(),
        }
        published = {"published": self._published_config} if self._published_config else {}
        return Bundle("vision", documents | published, state_arrays(self.network))

    @staticmethod
    def from_bundle(bundle: Bundle) -> VisionEncoder:
        documents = bundle.documents
        if "image" in documents:  # format 1 has no intensities
            inputs: media.MediaShape = media.ImageShape(
                **{"intensities": None} | json.loads(documents["image"])
            )
        else:
            inputs = media.SoundShape(**json.loads(documents["sound"]))
        encoder = VisionEncoder.build(
            Shape.model_validate_json(documents["shape"]),
            inputs,
            Views.model_validate_json(documents["views"]),
            0,
            _random_published(documents.get("published"), 0),
        )
        load_arrays(encoder.network, bundle.arrays)
        return encoder

    @property
    def _published_config(self) -> str | None:
        return cast("Published", self.network.backbone).to_json() if self.shape.published else None

    def _batches(self, items: Sequence[Any]) -> Iterator[tuple[list[int], Bytes]]:
        """Yield pieces, each with the place of the item that it is of."""
        if not len(items):
            return
        frames, places = items, np.arange(len(items))
        if not all(isinstance(item, MediaItem) for item in items):
            data = as_dataset(list(items), kind=self.kind)
            frames, places = data.items, places.repeat(data.sizes)
        owners: list[int] = []
        held: list[Bytes] = []
        for at, array in media.decode_items(frames, self.inputs):
            held.append(self.inputs.pieces(array))
            owners += [places[at]] * len(held[-1])
            if len(owners) >= self.batch:
                yield owners, np.concatenate(held)
                owners, held = [], []
        if held:
            yield owners, np.concatenate(held)


def _random_published(config: str | None, seed: int) -> Backbone | None:
    if config is None:
        return None
    from gemel.neural.vision.published import Published

    with seeded(seed):
        return Published.from_json(config)


@dataclass(frozen=True, eq=False)
class Patches(Parts):
    """The cells of a `grid` of rows and columns, row by row. A token is its cell's "row,column".

    `starts` and `ends` are `(cells, 2)`: down and across in the pixels of the upright original, or a
    sound's mel band and millisecond. A vector joins the channels of every map that the encoder pools.
    """

    grid: tuple[int, int]


def locate_patches(value: Any, inputs: media.MediaShape, backbone: Backbone) -> Patches:
    """Return the cells of the maps of one image or sound."""
    item, *others = as_dataset([value], kind=inputs.kind).items
    if others:
        raise GemelError(f"{item.place} holds {1 + len(others)} frames; give one of them, as an array.")
    ((_, array),) = media.decode_items([item], inputs)
    cells = stack_maps(backbone(as_pixels(inputs.pieces(array))))
    count, channels, rows, columns = cells.shape
    if isinstance(inputs, media.ImageShape):
        left, top, right, bottom = inputs.crop or _visible(item, inputs)
        down, across = np.linspace(top, bottom, rows + 1), np.linspace(left, right, columns + 1)
    else:
        frames = np.interp(np.arange(count * columns + 1) / columns, range(count + 1), inputs.edges(array))
        down = np.linspace(0, inputs.mels, rows + 1)
        across = frames * 1000 * media.hop(inputs.rate) / inputs.rate
    return Patches(
        tuple(f"{row},{column}" for row, column in product(range(rows), range(count * columns))),
        cells.permute(2, 0, 3, 1).reshape(-1, channels).numpy(),
        _corners(down[:-1], across[:-1]),
        _corners(down[1:], across[1:]),
        (rows, count * columns),
    )


def stack_maps(maps: Sequence[Tensor], finest: int | None = None) -> Tensor:
    """Return (pieces, channels, rows, columns) on the finest map's grid, with at most `finest` cells a side.

    A map of one cell, such as a transformer's class token, has no place and is left out.
    """
    first, *others = maps
    grid = tuple(min(size, finest or size) for size in first.shape[2:])
    maps = [first, *(each for each in others if each.shape[2:].numel() > 1)]
    return torch.cat([functional.interpolate(each.float(), grid, mode="area") for each in maps], dim=1)


def _visible(item: MediaItem, inputs: media.ImageShape) -> tuple[float, float, float, float]:
    """Return the box that the encoder sees. The frame is decoded, since a header's size is not upright."""
    height, width, _ = next(read_frames([item])).pixels.shape
    return (inputs.resize or media.Resize()).visible(width, height, inputs.side)


def _corners(down: Edges, across: Edges) -> NDArray[np.int64]:
    return np.rint(list(product(down, across))).astype(np.int64)
