"""Text encoders as `Trainable`s: gemel's table alone, and layers over it or over a published vocabulary."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.device import embedding_bag
from gemel.neural.finetune.trainable import Trainable
from gemel.neural.table import SparseTable
from gemel.neural.text.encoder import BATCH_TOKENS, UNKNOWN_GAIN, TextEncoder
from gemel.neural.text.layers import Recurrent
from gemel.neural.text.spans import FEWEST_RECURRENT_ROWS, FEWEST_ROWS, Spans, bucket_by_length
from gemel.table.encoder import TableEncoder
from gemel.table.ngrams import average_ngrams
from gemel.table.parameters import TableParameters
from gemel.text.tokeniser import UNKNOWN_ID, Tokens, tokenise, tokenise_whole
from gemel.vectors.encoder import Ints
from gemel.vectors.similarity import l2_normalise

TOKENS_A_STEP = 32_768


@dataclass(frozen=True)
class Bags:
    """A sparse matrix in the form of `embedding_bag`: the rows that it reads, and weighted sums of those."""

    read: Ints
    sums: sparse.csr_array

    @staticmethod
    def from_matrix(matrix: sparse.csr_array) -> "Bags":
        read, columns = np.unique(matrix.indices, return_inverse=True)
        sums = sparse.csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(read)))
        return Bags(read.astype(np.int64), sums)

    def times(self, rows: Tensor) -> Tensor:
        def placed(array: NDArray[Any], dtype: torch.dtype = torch.int64) -> Tensor:
            return torch.as_tensor(array, dtype=dtype, device=rows.device)

        columns, starts = placed(self.sums.indices), placed(self.sums.indptr[:-1])
        weights = placed(self.sums.data, rows.dtype)
        return embedding_bag(columns, rows, starts, weights)


class TokenEmbedding(nn.Module):
    """A trainable table for the tokens of some texts. Unknown words are further tokens, made of n-grams."""

    def __init__(self, start: TableEncoder, texts: Sequence[str], unknown_gain: float = 1) -> None:
        super().__init__()
        self.start, rows = start, TableParameters(start)
        self.table = SparseTable(rows, np.maximum(start.counts, 1), frozen=False)
        tokens, known = tokenise(start.tokeniser, texts), len(start.rows)
        ids, words = tokens.ids.copy(), dict[str, int]()
        if start.spells_unknown_words:
            unknown = start.unknown_words(texts)
            ids[ids == UNKNOWN_ID] = [known + words.setdefault(word, len(words)) for word in unknown]
        spelt = unknown_gain * average_ngrams(list(words), start.ngram_numbers)
        own = sparse.eye_array(known + len(words), known, dtype=np.float32)
        self._spelling = sparse.hstack([own, sparse.vstack([rows.ngram_means, spelt])], "csr")
        self.tokens = Tokens(ids, tokens.offsets).drop_unknown()
        self.weights = np.append(start.weights, np.diff(spelt.indptr) > 0)

    def draw(self, ids: Ints) -> Bags:
        return Bags.from_matrix(self._spelling[ids])

    def forward(self, drawn: Bags) -> Tensor:
        values, activation = self.table.values, self.table.activation
        read = torch.as_tensor(drawn.read, device=values.device)
        rows = drawn.times(functional.embedding(read, values, sparse=values.device.type != "mps"))
        return rows if activation == "none" else getattr(torch, activation)(rows)

    def trained(self) -> TableEncoder:
        """Return the table. It keeps the old centre and token weights, to which all above has adapted."""
        values, known = self.table.values.detach().cpu().numpy(), len(self.start.rows)
        return replace(self.start, rows=self._spelling[:known] @ values, ngram_rows=values[known:].copy())


class TrainableTable(Trainable):
    """A table encoder: the weighted mean of a text's token vectors."""

    centre: Tensor

    def __init__(self, start: TableEncoder, texts: Sequence[str]) -> None:
        super().__init__()
        self.vocabulary = TokenEmbedding(start, texts)
        self.register_buffer("centre", torch.tensor(start.centre), persistent=False)
        tokens, weights = self.vocabulary.tokens, self.vocabulary.weights
        self.width, self.capacity = start.width, TOKENS_A_STEP * len(texts) // max(len(tokens.ids), 1)
        ones, shape = np.ones(len(tokens.ids), np.float32), (len(texts), len(weights))
        bags = self._bags = sparse.csr_array((ones, tokens.ids, tokens.offsets), shape, copy=True)
        bags.sum_duplicates()
        frequencies = np.where(bags.indices < len(start.rows), 1 + np.log(bags.data), bags.data)
        bags.data = frequencies * weights[bags.indices]
        bags.data /= np.repeat(bags.sum(axis=1) + 1e-12, np.diff(bags.indptr))

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> tuple[Bags, Bags]:
        texts = Bags.from_matrix(self._bags[numbers])
        return texts, self.vocabulary.draw(texts.read)

    def forward(self, batch: tuple[Bags, Bags]) -> Tensor:
        texts, tokens = batch
        means = texts.times(self.vocabulary(tokens) - self.centre)
        return l2_normalise(means) if self.vocabulary.start.similarity == "cosine" else means

    def encoder(self) -> TableEncoder:
        return self.vocabulary.trained()

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return []


@dataclass(frozen=True)
class StepSize:
    rate: float  # the learning rate
    tokens: int  # that a step reads
    chunks: int  # of a long text, a step reads so many at most


OWN, PUBLISHED = StepSize(2e-3, 6144, 6), StepSize(3e-5, 1024, 1)


@dataclass(frozen=True)
class ChunkBatch:
    texts: int
    owners: Ints  # the text of each chunk, in the order of `padded`
    padded: list[tuple[Ints, Ints]]  # ids and lengths
    static: Bags | None  # of the distinct ids
    distinct: Ints


class TrainableText(Trainable):
    """A text network. A long text is read in chunks, whose vectors are averaged."""

    weights: Tensor

    def __init__(self, start: TextEncoder, texts: Sequence[str]) -> None:
        super().__init__()
        self._start, self._step = start, PUBLISHED if start.is_published else OWN
        self.network = copy.deepcopy(start.network).train().requires_grad_(True)
        words = self.vocabulary = start.table and TokenEmbedding(start.table, texts, UNKNOWN_GAIN)
        self._tokens = words.tokens if words else tokenise_whole(start.tokeniser, texts)
        weights = torch.tensor(words.weights) if words else torch.ones(start.tokeniser.get_vocab_size())
        self.register_buffer("weights", weights, persistent=False)
        read = np.diff(self._tokens.offsets).clip(1, self._step.chunks * start.longest)
        self.width, self.rate = start.width, self._step.rate
        self.capacity = int(self._step.tokens / read.mean())

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> ChunkBatch:
        """Return these texts' chunks, cut as `encode` cuts them; with `rng`, only a few of a long one."""
        starts = self._tokens.offsets[numbers]
        sizes = self._tokens.offsets[numbers + 1] - starts
        counts = -(-sizes // self._start.longest)
        taken = np.minimum(counts, self._step.chunks) if rng else counts
        owners = np.repeat(np.arange(len(numbers)), taken)
        turns = rng.integers(counts.clip(1)) if rng else np.zeros_like(counts)
        chunk = (np.arange(len(owners)) + turns[owners]) % counts[owners]
        first, last = (at * sizes[owners] // counts[owners] for at in (chunk, chunk + 1))
        spans = Spans(starts[owners] + first, last - first)
        most = BATCH_TOKENS if self.vocabulary else BATCH_TOKENS // 8
        fewest = FEWEST_RECURRENT_ROWS if isinstance(self.network.layers, Recurrent) else FEWEST_ROWS
        batches = bucket_by_length(spans.lengths, most, fewest)
        padded = [
            self._start.add_special_tokens(
                self._tokens.ids[spans[each].padded()].astype(np.int64), spans.lengths[each]
            )
            for each in batches
        ]
        distinct = np.unique(np.concatenate([[0], *(ids.ravel() for ids, _ in padded)]))
        static = self.vocabulary.draw(distinct) if self.vocabulary else None
        return ChunkBatch(
            len(numbers), owners[np.concatenate([owners[:0], *batches])], padded, static, distinct
        )

    def forward(self, chunks: ChunkBatch) -> Tensor:
        def placed(array: Ints) -> Tensor:
            return torch.as_tensor(array, device=self.weights.device)

        if self.vocabulary:
            static = self.vocabulary(chunks.static)
        else:
            static = self.network.layers.embed(placed(chunks.distinct))  # type: ignore[operator]
        read = [static.new_zeros(0, self.width)]
        for ids, lengths in chunks.padded:
            rows = functional.embedding(placed(np.searchsorted(chunks.distinct, ids)), static)
            weights = self.weights[placed(ids)]
            read.append(self.network(rows, weights, placed(lengths))[1] * weights.any(dim=1, keepdim=True))
        sums = static.new_zeros(chunks.texts, self.width).index_add(0, placed(chunks.owners), torch.cat(read))
        means: Tensor = sums / placed(np.bincount(chunks.owners, minlength=chunks.texts).clip(1))[:, None]
        return l2_normalise(means) if self._start.unit_length else means

    def encoder(self) -> TextEncoder:
        table = self.vocabulary.trained() if self.vocabulary else None
        return replace(self._start, network=copy.deepcopy(self.network).cpu(), table=table)

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return [(self.rate, list(self.network.parameters()))]
