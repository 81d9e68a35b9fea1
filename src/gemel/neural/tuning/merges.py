"""Every merge as a layer: (items, width) and the sets' offsets -> (sets, the merge's width)."""

import numpy as np
import torch
from torch import Tensor, nn

from gemel.neural.layers import last_of, real_tokens
from gemel.neural.spans import Numbers, Spans
from gemel.vectors.merges import MERGES, merged

ATTENTION_WIDTH, RECURRENT_WIDTH = 64, 128


class Fixed(nn.Module):
    def __init__(self, name: str, inputs: int) -> None:
        super().__init__()
        self.name, self.width = name, inputs * len(MERGES[name])

    def forward(self, vectors: Tensor, offsets: Numbers) -> Tensor:
        result: Tensor = merged(self.name, vectors, offsets)
        return result


class Attention(nn.Module):
    """A weighted mean, whose weights a small network gives each item. It starts as the plain mean."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.width, last = inputs, nn.Linear(ATTENTION_WIDTH, 1, bias=False)
        self.score = nn.Sequential(nn.Linear(inputs, ATTENTION_WIDTH), nn.Tanh(), last)
        nn.init.zeros_(last.weight)

    def forward(self, vectors: Tensor, offsets: Numbers) -> Tensor:
        sets, sizes = _padded(vectors, offsets)
        scores = self.score(sets)[:, :, 0].masked_fill(~real_tokens(sets, sizes), -torch.inf)
        return torch.einsum("si,siw->sw", scores.softmax(dim=1), sets)


class Recurrent(nn.Module):
    """The last state of a GRU that reads the items in their order."""

    def __init__(self, inputs: int, items: int) -> None:
        super().__init__()
        self.width, self.cell = RECURRENT_WIDTH, nn.GRU(inputs, RECURRENT_WIDTH, batch_first=True)
        with torch.no_grad():  # an untrained GRU would remember only the last few of the `items`
            self.cell.get_parameter("bias_hh_l0")[self.width : 2 * self.width] = float(np.log(items))

    def forward(self, vectors: Tensor, offsets: Numbers) -> Tensor:
        sets, sizes = _padded(vectors, offsets)
        return last_of(self.cell(sets)[0], sizes)


def merge_of(name: str, inputs: int, items: int) -> Fixed | Attention | Recurrent:
    if name == "recurrent":
        return Recurrent(inputs, items)
    return Attention(inputs) if name == "attention" else Fixed(name, inputs)


def _padded(vectors: Tensor, offsets: Numbers) -> tuple[Tensor, Tensor]:
    sets = Spans(offsets[:-1], np.diff(offsets))
    return vectors[sets.padded()], torch.as_tensor(sets.lengths, device=vectors.device)
