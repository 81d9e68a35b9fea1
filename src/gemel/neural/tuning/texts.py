"""A text network in fine-tuning, over gemel's table or a published model's own."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.text.encoder import BATCH_TOKENS, UNKNOWN_GAIN, TextEncoder
from gemel.neural.text.spans import Spans, like_lengths
from gemel.neural.tuning.tables import Bags, Vocabulary
from gemel.neural.tuning.trainable import Trainable
from gemel.text.tokeniser import tokenise_whole
from gemel.vectors.encoder import Ints
from gemel.vectors.similarity import normalised


@dataclass(frozen=True)
class Pace:
    rate: float
    tokens: int  # a step
    pieces: int  # of a long text, a step reads so many at most


OWN, PUBLISHED = Pace(2e-3, 6144, 6), Pace(3e-5, 1024, 1)


@dataclass(frozen=True)
class Pieces:
    texts: int
    owners: Ints  # the text of each piece, in the order of `padded`
    padded: list[tuple[Ints, Ints]]  # ids and lengths
    static: Bags | None  # of the distinct ids
    distinct: Ints


class TrainableNetwork(Trainable):
    weights: Tensor

    def __init__(self, start: TextEncoder, texts: Sequence[str]) -> None:
        super().__init__()
        self._start, self._pace = start, PUBLISHED if start.is_published else OWN
        self.network = copy.deepcopy(start.network).train().requires_grad_(True)
        words = self.vocabulary = start.table and Vocabulary(start.table, texts, UNKNOWN_GAIN)
        self._tokens = words.tokens if words else tokenise_whole(start.tokeniser, texts)
        weights = torch.tensor(words.weights) if words else torch.ones(start.tokeniser.get_vocab_size())
        self.register_buffer("weights", weights, persistent=False)
        read = np.diff(self._tokens.offsets).clip(1, self._pace.pieces * start.longest)
        self.width, self.rate = start.width, self._pace.rate
        self.capacity = int(self._pace.tokens / read.mean())

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> Pieces:
        """A long text is cut as `encode` cuts it."""
        starts = self._tokens.offsets[numbers]
        sizes = self._tokens.offsets[numbers + 1] - starts
        counts = -(-sizes // self._start.longest)
        taken = np.minimum(counts, self._pace.pieces) if rng else counts
        owners = np.repeat(np.arange(len(numbers)), taken)
        turns = rng.integers(counts.clip(1)) if rng else np.zeros_like(counts)
        piece = (np.arange(len(owners)) + turns[owners]) % counts[owners]
        first, last = (at * sizes[owners] // counts[owners] for at in (piece, piece + 1))
        spans = Spans(starts[owners] + first, last - first)
        batches = like_lengths(spans.lengths, BATCH_TOKENS if self.vocabulary else BATCH_TOKENS // 8)
        padded = [
            self._start.framed(self._tokens.ids[spans[each].padded()].astype(np.int64), spans.lengths[each])
            for each in batches
        ]
        distinct = np.unique(np.concatenate([[0], *(ids.ravel() for ids, _ in padded)]))
        static = self.vocabulary.draw(distinct) if self.vocabulary else None
        return Pieces(len(numbers), owners[np.concatenate([owners[:0], *batches])], padded, static, distinct)

    def forward(self, pieces: Pieces) -> Tensor:
        def placed(array: Ints) -> Tensor:
            return torch.as_tensor(array, device=self.weights.device)

        if self.vocabulary:
            static = self.vocabulary(pieces.static)
        else:
            static = self.network.layers.embed(placed(pieces.distinct))  # type: ignore[operator]
        read = [static.new_zeros(0, self.width)]
        for ids, lengths in pieces.padded:
            rows = functional.embedding(placed(np.searchsorted(pieces.distinct, ids)), static)
            weights = self.weights[placed(ids)]
            read.append(self.network(rows, weights, placed(lengths))[1] * weights.any(dim=1, keepdim=True))
        sums = static.new_zeros(pieces.texts, self.width).index_add(0, placed(pieces.owners), torch.cat(read))
        means: Tensor = sums / placed(np.bincount(pieces.owners, minlength=pieces.texts).clip(1))[:, None]
        return normalised(means) if self._start.unit_length else means

    def encoder(self) -> TextEncoder:
        table = self.vocabulary.trained() if self.vocabulary else None
        return replace(self._start, network=copy.deepcopy(self.network).cpu(), table=table)

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return [(self.rate, list(self.network.parameters()))]
