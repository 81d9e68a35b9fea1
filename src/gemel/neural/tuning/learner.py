"""The target of fine-tuning: tell a row's classes from a random subset of its items."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.stage import Learner
from gemel.neural.tuning.network import SetNetwork
from gemel.neural.tuning.trainable import Trainable
from gemel.neural.weights import count_of
from gemel.recipes.finetuning import META_REGULARISATION, FineTuning
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.logistic import fit_logistic

TARGET = "labelled"
FEWEST_ROWS, USUAL_ROWS, MOST_ROWS = 4, 16, 64  # in a step
SMALLEST_SUBSET, LARGEST_SUBSET = 4, 32
# Training ends, at the latest, after so many passes over the items, or over a few subsets of each large set.
PASSES, SUBSETS_A_PASS, FEWEST_STEPS = 20, 4, 150
SMOOTHING = 0.05
MEASURED_STEPS, CHEAP_MEASURED_STEPS = 4, 16  # the latter where no layers have to run


@dataclass(frozen=True, eq=False)
class Labelled:
    """Row `i` is `sizes[i]` of the encoder's items, from `starts[i]` on."""

    starts: Ints
    sizes: Ints
    labels: Ints  # (rows, label columns)
    places: Ints  # of the visit of each of the encoder's items

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> "Labelled":
        return Labelled(self.starts[rows], self.sizes[rows], self.labels[rows], self.places)

    def subsets(self, rng: np.random.Generator, most: int) -> tuple[Ints, Ints]:
        """Up to `most` random items of each visit of each row, in their own order, and each row's offset."""

        def subset(start: int, size: int) -> Ints:
            return start + (
                np.sort(rng.choice(size, most, replace=False)) if size > most else np.arange(size)
            )

        chosen = []
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            _, firsts, sizes = np.unique(
                self.places[start : start + size], return_index=True, return_counts=True
            )
            chosen.append(np.concatenate([*map(subset, start + firsts, sizes)]))
        return np.concatenate(chosen), np.cumsum([0, *map(len, chosen)])


class SetLearner(Learner):
    beside: Tensor

    def __init__(
        self,
        trainable: Trainable,
        rows: Labelled,
        classes: list[int],
        settings: FineTuning,
        beside: Floats,
        places: int,
    ) -> None:
        """`beside` holds what follows each item's vector, as `SetNetwork` takes it."""
        super().__init__()
        self.register_buffer("beside", torch.from_numpy(beside), persistent=False)
        usual = np.clip(trainable.capacity // USUAL_ROWS, SMALLEST_SUBSET, LARGEST_SUBSET)
        subset = int(min(settings.subset or usual, rows.sizes.max()))
        fitting = trainable.capacity / np.minimum(rows.sizes, subset * places).mean()
        self._rows, self._batch = rows, int(min(np.clip(fitting, FEWEST_ROWS, MOST_ROWS), len(rows)))
        self.trainable = trainable
        settings, meta = (
            settings.model_copy(update={"subset": subset}),
            beside[rows.starts, int(places > 1) :],
        )
        self.network = SetNetwork(trainable.width, classes, settings, places, meta.shape[1])
        counts = [np.bincount(rows.labels[:, at], minlength=count) for at, count in enumerate(classes)]
        self.network.usual[:] = torch.tensor(np.log(np.concatenate(counts).clip(1e-3) / len(rows)))
        if meta.size:
            self._start_from(meta)
        self.weights, self.discarded = {TARGET: 1.0}, count_of(self.network.parameters())
        subsets = np.clip(rows.sizes / subset, 1, SUBSETS_A_PASS).sum()
        self.enough_steps = max(math.ceil(PASSES * subsets / self._batch), FEWEST_STEPS)

    def _start_from(self, meta: Floats) -> None:
        """Training starts as a logistic regression on the metadata, so the items can only add to that."""
        network, centre = self.network, meta.mean(axis=0)
        centred, weights = meta - centre, []
        for labels, usual in zip(self._rows.labels.T, network.by_column(network.usual.numpy()), strict=True):
            offsets = np.tile(usual, (len(meta), 1))
            fitted = fit_logistic(
                lambda each: centred @ (centred.T @ each), labels, offsets, META_REGULARISATION
            )
            weights.append(centred.T @ fitted)
        network.direct[:] = torch.tensor(np.hstack(weights))
        network.usual -= torch.tensor(centre) @ network.direct

    def measure(self, rng: np.random.Generator) -> None:
        """Start the network from a few steps' worth of rows."""
        steps = MEASURED_STEPS if self.trainable.groups() else CHEAP_MEASURED_STEPS
        sample = self._rows[rng.permutation(len(self._rows))[: steps * self._batch]]
        items, offsets = sample.subsets(rng, self.network.subset)
        self.network.measure(self.vectors(items), offsets, sample.labels)

    @torch.no_grad()
    def vectors(self, items: Ints) -> Tensor:
        """As the encoder would give them now."""
        self.trainable.eval()
        batches = np.array_split(items, math.ceil(len(items) / max(2 * self.trainable.capacity, 1)))
        vectors = torch.cat([self.trainable(self.trainable.draw(each, None)).float() for each in batches])
        self.trainable.train()
        return torch.cat([vectors, self.beside[items]], dim=1)

    def draw(self, rng: np.random.Generator) -> tuple[Any, Ints, Ints, Ints]:
        rows = self._rows[rng.choice(len(self._rows), self._batch, replace=False)]
        items, offsets = rows.subsets(rng, self.network.subset)
        return self.trainable.draw(items, rng), items, offsets, rows.labels

    def forward(self, drawn: tuple[Any, Ints, Ints, Ints]) -> dict[str, Tensor]:
        batch, items, offsets, labels = drawn
        scores = self.network(torch.cat([self.trainable(batch), self.beside[items]], dim=1), offsets)
        pairs = zip(
            scores.split(self.network.classes, 1), torch.tensor(labels.T).to(scores.device), strict=True
        )
        losses = [functional.cross_entropy(*pair, label_smoothing=SMOOTHING) for pair in pairs]
        return {TARGET: torch.stack(losses).mean()}

    def encoder(self) -> Encoder:
        return self.trainable.encoder()

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        settings = self.network.settings
        share = settings.encoder_pace / settings.head_rate
        below = [(rate * share, group) for rate, group in self.trainable.groups()]
        return [(1.0, list(self.network.parameters())), *below]
