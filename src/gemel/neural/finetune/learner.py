"""The target of fine-tuning: predict a row's classes from a random subset of its items."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.encoder import count_parameters
from gemel.neural.finetune.network import SetNetwork
from gemel.neural.finetune.trainable import Trainable
from gemel.neural.stage import Learner
from gemel.recipes.settings import META_REGULARISATION, FineTuning
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.logistic import fit_logistic

TARGET = "labelled"
FEWEST_ROWS, USUAL_ROWS, MOST_ROWS = 4, 16, 64  # in a step
SMALLEST_SUBSET, LARGEST_SUBSET = 4, 32
# Training ends, at the latest, after so many passes over the items, or over a few subsets of each large set.
PASSES, SUBSETS_A_PASS, FEWEST_STEPS = 20, 4, 150
LABEL_SMOOTHING = 0.05
# The network is initialised on so many steps' rows; on more where no layers have to run.
SAMPLED_STEPS, CHEAP_SAMPLED_STEPS = 4, 16


class SetLearner(Learner):
    """An encoder under a `SetNetwork`, with the cross-entropy of the labels as its loss."""

    extras: Tensor
    adjustment: Tensor

    def __init__(
        self,
        trainable: Trainable,
        offsets: Ints,
        labels: Ints,
        rows: Ints,
        settings: FineTuning,
        extras: Floats,
        slots: int,
        sample_weight: Floats,
        adjustment: Floats,
    ) -> None:
        """Row `i` is the trainable's items from `offsets[i]` to `offsets[i + 1]`. Only `rows` are trained on.

        `labels` is (rows, label columns). `extras` holds what follows each item's vector in the network's
        input: its visit's slot, if there are several `slots`, and its set's metadata. The `adjustment`, one
        number a logit, is in the network's answers and not in the loss, which would train it away.
        """
        super().__init__()
        self.register_buffer("extras", torch.from_numpy(extras), persistent=False)
        self.register_buffer("adjustment", torch.from_numpy(adjustment), persistent=False)
        self._sample_weight = sample_weight / sample_weight[rows].mean()
        self.trainable, self.labels, self._offsets, self._rows = trainable, labels, offsets, rows
        self._slots = extras[:, 0] if slots > 1 else np.zeros(len(extras))
        sizes, meta = np.diff(offsets)[rows], extras[offsets[rows], int(slots > 1) :]

        default = np.clip(trainable.capacity // USUAL_ROWS, SMALLEST_SUBSET, LARGEST_SUBSET)
        subset = int(min(settings.subset or default, sizes.max()))
        affordable = trainable.capacity / np.minimum(sizes, subset * slots).mean()
        self._batch = int(min(np.clip(affordable, FEWEST_ROWS, MOST_ROWS), len(rows)))
        subsets = np.clip(sizes / subset, 1, SUBSETS_A_PASS).sum()
        self.enough_steps = max(math.ceil(PASSES * subsets / self._batch), FEWEST_STEPS)

        counts = [
            np.bincount(column[rows], self._sample_weight[rows], column.max() + 1) for column in labels.T
        ]
        settings = settings.model_copy(update={"subset": subset})
        self.network = SetNetwork(trainable.width, [*map(len, counts)], settings, slots, meta.shape[1])
        self.network.usual[:] = torch.tensor(np.log(np.concatenate(counts).clip(1e-3) / len(rows)))
        self.network.output.bias.data += self.adjustment
        if meta.size:
            self._fit_metadata(meta)
        self.weights, self.discarded = {TARGET: 1.0}, count_parameters(self.network.parameters())

    def initialise(self, rng: np.random.Generator) -> None:
        """Fit the network's scales to a few steps' worth of rows."""
        steps = SAMPLED_STEPS if self.trainable.groups() else CHEAP_SAMPLED_STEPS
        rows = self._rows[rng.permutation(len(self._rows))[: steps * self._batch]]
        items, offsets = self.sample_items(rows, self.network.subset, rng)
        self.network.initialise(self.encode(items), offsets, self.labels[rows])

    def sample_items(self, rows: Ints, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return up to `most` random items of each visit of each row, in order, and each row's offset."""

        def subset(start: int, size: int) -> Ints:
            chosen = np.sort(rng.choice(size, most, replace=False)) if size > most else np.arange(size)
            return start + chosen

        items = []
        for start, stop in zip(self._offsets[rows], self._offsets[rows + 1], strict=True):
            _, firsts, sizes = np.unique(self._slots[start:stop], return_index=True, return_counts=True)
            items.append(np.concatenate([*map(subset, start + firsts, sizes)]))
        return np.concatenate(items), np.cumsum([0, *map(len, items)])

    @torch.no_grad()
    def encode(self, items: Ints) -> Tensor:
        """Return the network's inputs for `items`, by the encoder as it stands."""
        self.trainable.eval()
        batches = np.array_split(items, math.ceil(len(items) / max(2 * self.trainable.capacity, 1)))
        vectors = torch.cat([self.trainable(self.trainable.draw(each, None)).float() for each in batches])
        self.trainable.train()
        return torch.cat([vectors, self.extras[items]], dim=1)

    def draw(self, rng: np.random.Generator) -> tuple[Any, Ints, Ints, Ints]:
        rows = self._rows[rng.choice(len(self._rows), self._batch, replace=False)]
        items, offsets = self.sample_items(rows, self.network.subset, rng)
        return self.trainable.draw(items, rng), items, offsets, rows

    def forward(self, drawn: tuple[Any, Ints, Ints, Ints]) -> dict[str, Tensor]:
        batch, items, offsets, rows = drawn
        logits = self.network(torch.cat([self.trainable(batch), self.extras[items]], dim=1), offsets)
        truth = torch.tensor(self.labels[rows].T).to(logits.device)
        columns = zip((logits - self.adjustment).split(self.network.classes, 1), truth, strict=True)
        losses = [
            functional.cross_entropy(*column, reduction="none", label_smoothing=LABEL_SMOOTHING)
            for column in columns
        ]
        return {TARGET: (torch.stack(losses) * logits.new_tensor(self._sample_weight[rows])).mean()}

    def encoder(self) -> Encoder:
        return self.trainable.encoder()

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        settings = self.network.settings
        share = settings.encoder_pace / settings.head_rate
        below = [(rate * share, group) for rate, group in self.trainable.groups()]
        return [(1.0, list(self.network.parameters())), *below]

    def _fit_metadata(self, meta: Floats) -> None:
        """Start as a logistic regression on the metadata, so that the items can only add to that."""
        network, centre = self.network, meta.mean(axis=0)
        centred, weights = meta - centre, []
        priors = network.by_column(network.usual.numpy())
        for labels, prior in zip(self.labels[self._rows].T, priors, strict=True):
            offsets = np.tile(prior[:, None], len(meta))
            dual = fit_logistic(
                lambda a: a @ centred @ centred.T,
                labels,
                offsets,
                META_REGULARISATION,
                sample_weight=self._sample_weight[self._rows],
            )
            weights.append((dual @ centred).T)
        network.direct[:] = torch.tensor(np.hstack(weights))
        network.usual -= torch.tensor(centre) @ network.direct
