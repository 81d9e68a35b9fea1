"""The network on top of the encoder: items' vectors -> merge -> feed-forward layers -> logits."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.autograd.functional import jacobian

from gemel.neural.device import seeded
from gemel.neural.encoder import load_arrays, state_arrays
from gemel.neural.finetune.merges import AttentionMerge, make_merge
from gemel.recipes.settings import FineTuning
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.merges import locate_visits, merge_sets

# A feature that hardly varies in a sample may yet vary later, so none is stretched without bound.
LEAST_VARIANCE = 0.1


class Standardiser(nn.Module):
    """Centres and scales features as a sample taken before training had them."""

    centre: Tensor
    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("gain", torch.ones(width))

    def initialise(self, sample: Tensor) -> None:
        variances = sample.var(dim=0, correction=0)
        self.centre[:] = sample.mean(dim=0)
        self.gain[:] = (variances + LEAST_VARIANCE * variances.mean()).rsqrt().nan_to_num(posinf=1)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) * self.gain


class SetNetwork(nn.Module):
    """A single item is a set of one. The label columns' logits lie side by side.

    It learns from `subset` items at a time, so it reads a larger set in parts of about that size:
    the extremes of more items, or a longer sequence of them, would be strange to it.

    An item's input is its vector; then, with several `places`, its visit's slot; then its set's `meta`
    features. The attributes' names are those of the saved arrays.
    """

    usual: Tensor  # the log prior: the logits of a set of which the encoder knows nothing
    direct: Tensor  # a linear model of the metadata, to which the head adds; it would drown there alone
    sharpness: Tensor  # one over each logit's temperature

    def __init__(
        self, inputs: int, classes: Sequence[int], settings: FineTuning, places: int = 1, meta: int = 0
    ) -> None:
        super().__init__()
        self.places, self.meta = places, meta
        self.inputs, self.classes, self.settings = inputs, list(classes), settings
        self.subset = settings.subset or 1
        self.items = Standardiser(inputs)
        self.merge = make_merge(settings.merge, inputs, self.subset, sum(classes))
        self.sets = Standardiser(places * self.merge.width)
        self.hidden = nn.Sequential(nn.Dropout(settings.head_dropout))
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
    def initialise(self, vectors: Tensor, offsets: Ints, labels: Ints) -> None:
        """Fit the scales to a sample, and the parts that are fitted before training starts."""
        self.items.initialise(vectors[:, : self.inputs])
        if isinstance(self.merge, AttentionMerge) and self.places == 1:
            usual = self.usual + vectors[offsets[:-1], self.inputs :] @ self.direct
            truth = torch.as_tensor(labels.T, device=vectors.device)
            self.merge.fit(self.items(vectors[:, : self.inputs]), offsets, usual, truth, self.classes)
        self.sets.initialise(self._merged(vectors, offsets))

    @torch.no_grad()
    def shift(self, logits: Floats) -> None:
        """Add a constant to each calibrated logit, of blank sets too."""
        self.usual += (change := torch.from_numpy(logits))
        self.output.bias.add_(change / self.sharpness - change)

    def forward(self, vectors: Tensor, offsets: Ints) -> Tensor:
        """Return (sets, logits). A zero vector is no part of its set."""
        items, bounds, blank = _known_items(vectors[:, : self.inputs].any(dim=1).cpu().numpy(), offsets)
        with torch.autocast(vectors.device.type, enabled=False):
            meta = vectors[offsets[:-1], vectors.shape[1] - self.meta :].float()
            known = vectors[items].float()
            usual = self.usual + meta @ self.direct
            logits = self.output(
                self.hidden(torch.cat([self.sets(self._merged(known, bounds)), meta], dim=1))
            )
            if isinstance(self.merge, AttentionMerge):
                logits = logits + self.merge.logits(self.items(known[:, : self.inputs]), bounds)
            logits = (logits + usual) * self.sharpness
        return torch.where(torch.as_tensor(blank[:, None], device=vectors.device), usual, logits)

    def _merged(self, vectors: Tensor, offsets: Ints) -> Tensor:
        """Merge each visit apart, and a large one as the mean of its parts' merges."""
        items = self.items(vectors[:, : self.inputs])
        if self.places == 1:
            return cast(Tensor, self.merge(items, offsets))
        visits, at_places = locate_visits(vectors[:, self.inputs].long().cpu().numpy(), offsets, self.places)
        order, bounds, firsts = _split_sets(visits, self.subset)
        return cast(
            Tensor, merge_sets("mean", self.merge(items[order], bounds), firsts)[at_places].flatten(1)
        )

    def parts(self, vectors: Floats, offsets: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the items in the order of their parts, each part's offset, and each set's first part.

        Items are assigned in an order that their vectors give, so only `recurrent` depends on their own.
        A set with visits stays whole.
        """
        own = vectors[:, : self.inputs]
        items, bounds, _ = _known_items(own.any(axis=1), offsets)
        if self.settings.merge != "recurrent":
            owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            places = [vectors[items, self.inputs]] if self.places > 1 else []
            items = items[np.lexsort((own[items] @ np.cos(np.arange(self.inputs)), *places, owners))]
        order, bounds, firsts = _split_sets(bounds, self.subset if self.places == 1 else len(items))
        return items[order], bounds, firsts

    @torch.no_grad()
    def part_logits(self, vectors: Floats, offsets: Ints) -> Floats:
        """Run `forward` on NumPy arrays."""
        logits: Floats = self(torch.as_tensor(vectors, device=self.usual.device), offsets).cpu().numpy()
        return logits

    def differentiate(self, vectors: Floats, item: int) -> Floats:
        """Return (inputs, logits): how the `logits` of one set change with the vector of this item."""
        items, bounds, _ = self.parts(vectors, np.array([0, len(vectors)]))

        def logits(own: Tensor) -> Tensor:
            inputs = torch.tensor(vectors).index_put((torch.tensor(item),), own)
            return cast(Tensor, self(inputs[items], bounds).mean(dim=0))

        slopes = jacobian(logits, torch.tensor(vectors[item]))  # type: ignore[no-untyped-call]
        return cast(Floats, slopes[:, : self.inputs].T.numpy())

    def logits(self, vectors: Floats, offsets: Ints) -> Floats:
        """Return (sets, logits): the mean of those of each set's parts."""
        items, bounds, firsts = self.parts(vectors, offsets)
        sums: Floats = np.add.reduceat(self.part_logits(vectors[items], bounds), firsts[:-1])
        return sums / np.diff(firsts).astype(np.float32)[:, None]

    def by_column(self, logits: Floats) -> list[Floats]:
        """Split (..., all classes) into one array for each label column."""
        return np.split(logits, np.cumsum(self.classes[:-1], dtype=int), axis=-1)

    def to_bundle(self) -> Bundle:
        saved = {name: getattr(self, name) for name in ("inputs", "classes", "places", "meta")}
        saved["settings"] = self.settings.model_dump()
        return Bundle("set-network", {"network": json.dumps(saved)}, state_arrays(self))

    @staticmethod
    def from_bundle(bundle: Bundle) -> SetNetwork:
        saved = json.loads(bundle.documents["network"])
        with seeded(0):
            network = SetNetwork(**saved | {"settings": FineTuning(**saved["settings"])})
        load_arrays(network, bundle.arrays)
        return network.eval()


def _split_sets(offsets: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Split each set into parts of about `size`, and return what `SetNetwork.parts` returns."""
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    counts = np.rint(np.diff(offsets) / size).astype(np.int64).clip(1)
    firsts = np.append(0, counts.cumsum())
    parts = firsts[owners] + (np.arange(len(owners)) - offsets[owners]) % counts[owners]
    return np.argsort(parts, kind="stable"), np.append(0, np.bincount(parts).cumsum()), firsts


def _known_items(known: Any, offsets: Ints) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """Return the `known` items, each set's offset among them, and the blank sets, which keep one item."""
    blank = ~np.logical_or.reduceat(known, offsets[:-1])
    known[offsets[:-1][blank]] = True
    return np.flatnonzero(known), np.append(0, known.cumsum())[offsets], blank
