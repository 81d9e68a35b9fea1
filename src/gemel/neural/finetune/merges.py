"""Every merge as a layer: (items, width) and the sets' offsets -> (sets, the merge's width)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.text.layers import last_state, real_tokens
from gemel.neural.text.spans import Spans
from gemel.vectors.encoder import Ints
from gemel.vectors.merges import MERGES, merge_sets

RECURRENT_WIDTH = 128
REGULARISATION, ITERATIONS = 0.15, 40
SMOOTHING = 0.01  # keeps the slope of a length finite at zero
ABSENT = -1e4  # minus infinity would give padding a gradient of NaN


class FixedMerge(nn.Module):
    """One of `vectors.merges.MERGES`, which have no parameters."""

    def __init__(self, name: str, inputs: int) -> None:
        super().__init__()
        self.name, self.width = name, inputs * len(MERGES[name])

    def forward(self, vectors: Tensor, offsets: Ints) -> Tensor:
        result: Tensor = merge_sets(self.name, vectors, offsets)
        return result


class AttentionMerge(nn.Module):
    """A weighted mean. Each class has a direction, and an item weighs more the further it lies along one.

    The soft maximum along its direction is also a class's own logit, so one item can decide for its set.
    """

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.width = inputs
        self.directions = nn.Parameter(torch.zeros(inputs, classes))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, vectors: Tensor, offsets: Ints) -> Tensor:
        weights = self._attention(vectors, offsets).logsumexp(dim=2).softmax(dim=1)
        return torch.einsum("si,siw->sw", weights, _padded(vectors, offsets)[0])

    def logits(self, vectors: Tensor, offsets: Ints) -> Tensor:
        sizes = torch.as_tensor(np.diff(offsets)[:, None], device=vectors.device)
        return self._attention(vectors, offsets).logsumexp(dim=1) - sizes.log() + self.bias

    def fit(self, vectors: Tensor, offsets: Ints, prior: Tensor, labels: Tensor, classes: list[int]) -> None:
        """Fit `logits` by L-BFGS to `labels`, (label columns, sets), on top of the `prior` logits.

        Left to the steps, the head would learn its sets by heart before any item stood out. The penalty is on
        the sum of the directions' lengths, so a class that is the mere absence of another may go without one.
        """
        solver = torch.optim.LBFGS(self.parameters(), max_iter=ITERATIONS, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            pairs = zip(torch.split(prior + self.logits(vectors, offsets), classes, 1), labels, strict=True)
            errors = torch.stack([functional.cross_entropy(*pair, reduction="sum") for pair in pairs])
            lengths = torch.split((self.directions.square().sum(dim=0) + SMOOTHING).sqrt(), classes)
            total = errors.sum() + sum(
                REGULARISATION / 2 * each.sum() ** 2 / (len(each) - 1) for each in lengths
            )
            self.directions.grad, self.bias.grad = torch.autograd.grad(total, [self.directions, self.bias])
            return total.detach()

        with torch.autocast(vectors.device.type, enabled=False):
            solver.step(loss)  # type: ignore[no-untyped-call]
        self.zero_grad()

    def _attention(self, vectors: Tensor, offsets: Ints) -> Tensor:
        """Return (sets, items, classes), of standardised vectors as if they had unit length."""
        attention, sizes = _padded(vectors @ self.directions / self.width**0.5, offsets)
        return attention.masked_fill(~real_tokens(attention, sizes)[..., None], ABSENT)


class RecurrentMerge(nn.Module):
    """The last state of a GRU that reads the items in their order."""

    def __init__(self, inputs: int, items: int) -> None:
        super().__init__()
        self.width, self.cell = RECURRENT_WIDTH, nn.GRU(inputs, RECURRENT_WIDTH, batch_first=True)
        with torch.no_grad():  # an untrained GRU would remember only the last few of the `items`
            self.cell.get_parameter("bias_hh_l0")[self.width : 2 * self.width] = float(np.log(items))

    def forward(self, vectors: Tensor, offsets: Ints) -> Tensor:
        sets, sizes = _padded(vectors, offsets)
        return last_state(self.cell(sets)[0], sizes)


def make_merge(
    name: str, inputs: int, items: int, classes: int
) -> FixedMerge | AttentionMerge | RecurrentMerge:
    """Return the merge of that name, for sets of about `items` vectors of width `inputs`."""
    if name == "recurrent":
        return RecurrentMerge(inputs, items)
    return AttentionMerge(inputs, classes) if name == "attention" else FixedMerge(name, inputs)


def _padded(vectors: Tensor, offsets: Ints) -> tuple[Tensor, Tensor]:
    sets = Spans(offsets[:-1], np.diff(offsets))
    return vectors[sets.padded()], torch.as_tensor(sets.lengths, device=vectors.device)
