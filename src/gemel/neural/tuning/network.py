"""What lies on the encoder: items' vectors -> merge -> feed-forward head -> each label column's scores."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.neural.device import seeded
from gemel.neural.tuning.merges import Attention, merge_of
from gemel.neural.weights import arrays_of, load_arrays
from gemel.recipes.finetuning import FineTuning
from gemel.storage.folder import Bundle
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.merges import merged
from gemel.vectors.visits import visits_in

# A feature that hardly varies in a sample may yet vary later, so none is stretched without bound.
LEAST_VARIANCE = 0.1


class Standard(nn.Module):
    """Centres and scales features as a sample taken before training had them."""

    centre: Tensor
    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("gain", torch.ones(width))

    def measure(self, sample: Tensor) -> None:
        variances = sample.var(dim=0, correction=0)
        self.centre[:] = sample.mean(dim=0)
        self.gain[:] = (variances + LEAST_VARIANCE * variances.mean()).rsqrt().nan_to_num(posinf=1)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) * self.gain


class SetNetwork(nn.Module):
    """A single item is a set of one. The label columns' scores lie side by side.

    It learns from `subset` items at a time, so it judges a larger set in parts of about that size:
    the extremes of more items, or a longer sequence of them, would be strange to it.

    An item is its vector; then, with several `places`, that of its visit; then its set's `meta` features.
    """

    usual: Tensor  # the scores of a set of which the encoder knows nothing
    direct: Tensor  # a linear model of the metadata, to which the head adds; it would drown there alone
    sharpness: Tensor  # one over each score's temperature

    def __init__(
        self, inputs: int, classes: Sequence[int], settings: FineTuning, places: int = 1, meta: int = 0
    ) -> None:
        super().__init__()
        self.places, self.meta = places, meta
        self.inputs, self.classes, self.settings = inputs, list(classes), settings
        self.subset = settings.subset or 1
        self.items, self.merge = Standard(inputs), merge_of(settings.merge, inputs, self.subset, sum(classes))
        self.sets, self.hidden = (
            Standard(places * self.merge.width),
            nn.Sequential(nn.Dropout(settings.head_dropout)),
        )
        widths = [places * self.merge.width + meta, *[settings.head_width] * (settings.head_layers - 1)]
        for sizes in pairwise(widths):
            self.hidden.extend([nn.Linear(*sizes), nn.GELU(), nn.Dropout(settings.head_dropout)])
        self.output = nn.Linear(widths[-1], sum(classes))
        # So the encoder is left alone until the head has something to tell it.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        self.register_buffer("direct", torch.zeros(meta, sum(classes)))
        self.register_buffer("usual", torch.zeros(sum(classes)))
        self.register_buffer("sharpness", torch.ones(sum(classes)))

    @torch.no_grad()
    def measure(self, vectors: Tensor, offsets: Ints, labels: Ints) -> None:
        """Fit the scales to a sample, and the parts that are fitted before training starts."""
        self.items.measure(vectors[:, : self.inputs])
        if isinstance(self.merge, Attention) and self.places == 1:
            usual = self.usual + vectors[offsets[:-1], self.inputs :] @ self.direct
            truth = torch.as_tensor(labels.T, device=vectors.device)
            self.merge.start(self.items(vectors[:, : self.inputs]), offsets, usual, truth, self.classes)
        self.sets.measure(self._merged(vectors, offsets))

    def forward(self, vectors: Tensor, offsets: Ints) -> Tensor:
        """(sets, scores). A zero vector is no part of its set."""
        items, bounds, blank = _members(vectors[:, : self.inputs].any(dim=1).cpu().numpy(), offsets)
        with torch.autocast(vectors.device.type, enabled=False):
            meta, known = (
                vectors[offsets[:-1], vectors.shape[1] - self.meta :].float(),
                vectors[items].float(),
            )
            usual = self.usual + meta @ self.direct
            scores = self.output(
                self.hidden(torch.cat([self.sets(self._merged(known, bounds)), meta], dim=1))
            )
            if isinstance(self.merge, Attention):
                scores = scores + self.merge.scores(self.items(known[:, : self.inputs]), bounds)
            scores = (scores + usual) * self.sharpness
        return torch.where(torch.as_tensor(blank[:, None], device=vectors.device), usual, scores)

    def _merged(self, vectors: Tensor, offsets: Ints) -> Tensor:
        """Each visit apart. That of a large visit is the mean of its parts' merges."""
        items = self.items(vectors[:, : self.inputs])
        if self.places == 1:
            return cast(Tensor, self.merge(items, offsets))
        visits, at_places = visits_in(vectors[:, self.inputs].long().cpu().numpy(), offsets, self.places)
        order, bounds, firsts = _dealt(visits, self.subset)
        return cast(Tensor, merged("mean", self.merge(items[order], bounds), firsts)[at_places].flatten(1))

    def parts(self, vectors: Floats, offsets: Ints) -> tuple[Ints, Ints, Ints]:
        """The items in the order of their parts, each part's offset there, and each set's first part.

        Items are dealt out in an order that their vectors give, so only `recurrent` depends on their own.
        A set with visits stays whole.
        """
        own = vectors[:, : self.inputs]
        items, bounds, _ = _members(own.any(axis=1), offsets)
        if self.settings.merge != "recurrent":
            owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            places = [vectors[items, self.inputs]] if self.places > 1 else []
            items = items[np.lexsort((own[items] @ np.cos(np.arange(self.inputs)), *places, owners))]
        order, bounds, firsts = _dealt(bounds, self.subset if self.places == 1 else len(items))
        return items[order], bounds, firsts

    @torch.no_grad()
    def of_parts(self, vectors: Floats, offsets: Ints) -> Floats:
        """`forward`, for NumPy."""
        scores: Floats = self(torch.as_tensor(vectors, device=self.usual.device), offsets).cpu().numpy()
        return scores

    def scores(self, vectors: Floats, offsets: Ints) -> Floats:
        """(sets, scores): the mean of those of each set's parts."""
        items, bounds, firsts = self.parts(vectors, offsets)
        sums: Floats = np.add.reduceat(self.of_parts(vectors[items], bounds), firsts[:-1])
        return sums / np.diff(firsts).astype(np.float32)[:, None]

    def by_column(self, scores: Floats) -> list[Floats]:
        return np.split(scores, np.cumsum(self.classes[:-1], dtype=int), axis=-1)

    def to_bundle(self) -> Bundle:
        saved = {name: getattr(self, name) for name in ("inputs", "classes", "places", "meta")}
        saved["settings"] = self.settings.model_dump()
        return Bundle("set-network", {"network": json.dumps(saved)}, arrays_of(self))

    @staticmethod
    def from_bundle(bundle: Bundle) -> SetNetwork:
        saved = json.loads(bundle.documents["network"])
        with seeded(0):
            network = SetNetwork(**saved | {"settings": FineTuning(**saved["settings"])})
        load_arrays(network, bundle.arrays)
        return network.eval()


def _dealt(offsets: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Each set dealt into parts of about `size`: the items' order, the parts' offsets, the sets' firsts."""
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    counts = np.rint(np.diff(offsets) / size).astype(np.int64).clip(1)
    firsts = np.append(0, counts.cumsum())
    parts = firsts[owners] + (np.arange(len(owners)) - offsets[owners]) % counts[owners]
    return np.argsort(parts, kind="stable"), np.append(0, np.bincount(parts).cumsum()), firsts


def _members(known: Any, offsets: Ints) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """The `known` items, each set's offset among them, and the sets without any, which keep their first."""
    blank = ~np.logical_or.reduceat(known, offsets[:-1])
    known[offsets[:-1][blank]] = True
    return np.flatnonzero(known), np.append(0, known.cumsum())[offsets], blank
