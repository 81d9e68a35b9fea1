"""gemel's table in fine-tuning, alone or under layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.table import SparseTable
from gemel.neural.tuning.trainable import Trainable
from gemel.table.encoder import TableEncoder
from gemel.table.rows import Rows
from gemel.table.spelling import ngram_means
from gemel.text.tokeniser import UNKNOWN_ID, Tokens, tokenise
from gemel.vectors.encoder import Ints
from gemel.vectors.similarity import normalised

TOKENS_A_STEP = 32_768


@dataclass(frozen=True)
class Bags:
    """A sparse matrix, as the rows that it reads and as weighted sums of those."""

    read: Ints
    sums: sparse.csr_array

    @staticmethod
    def of(matrix: sparse.csr_array) -> "Bags":
        read, columns = np.unique(matrix.indices, return_inverse=True)
        sums = sparse.csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(read)))
        return Bags(read.astype(np.int64), sums)

    def times(self, rows: Tensor) -> Tensor:
        def placed(array: NDArray[Any], dtype: torch.dtype = torch.int64) -> Tensor:
            return torch.as_tensor(array, dtype=dtype, device=rows.device)

        columns, starts = placed(self.sums.indices), placed(self.sums.indptr[:-1])
        weights = placed(self.sums.data, rows.dtype)
        return functional.embedding_bag(columns, rows, starts, mode="sum", per_sample_weights=weights)


class Vocabulary(nn.Module):
    """The static vectors of some texts. Their unknown words are further tokens, spelt by their n-grams."""

    def __init__(self, start: TableEncoder, texts: Sequence[str], unknown_gain: float = 1) -> None:
        super().__init__()
        self.start, rows = start, Rows(start)
        self.table = SparseTable(rows, np.maximum(start.counts, 1), frozen=False)
        tokens, known = tokenise(start.tokeniser, texts), len(start.rows)
        ids, words = tokens.ids.copy(), dict[str, int]()
        if start.spells_unknown_words:
            cut, is_known = start.tokeniser.pre_tokenizer.pre_tokenize_str, start.tokeniser.token_to_id
            unknown = (w for text in texts for w, _ in cut(start.normalise(text)) if is_known(w) is None)
            ids[ids == UNKNOWN_ID] = [known + words.setdefault(word, len(words)) for word in unknown]
        spelt = unknown_gain * ngram_means(list(words), start.ngram_numbers)
        own = sparse.eye_array(known + len(words), known, dtype=np.float32)
        self._spelling = sparse.hstack([own, sparse.vstack([rows.ngram_means, spelt])], "csr")
        self.tokens = Tokens(ids, tokens.offsets)
        self.weights = np.append(start.weights, np.diff(spelt.indptr) > 0)

    def draw(self, ids: Ints) -> Bags:
        return Bags.of(self._spelling[ids])

    def forward(self, drawn: Bags) -> Tensor:
        values, activation = self.table.values, self.table.activation
        read = torch.as_tensor(drawn.read, device=values.device)
        rows = drawn.times(functional.embedding(read, values, sparse=values.device.type != "mps"))
        return rows if activation == "none" else getattr(torch, activation)(rows)

    def trained(self) -> TableEncoder:
        """Under the start's centre and token weights, to which all that lies above has adapted."""
        values, known = self.table.values.detach().cpu().numpy(), len(self.start.rows)
        return replace(self.start, rows=self._spelling[:known] @ values, ngram_rows=values[known:].copy())


class TrainableTable(Trainable):
    centre: Tensor

    def __init__(self, start: TableEncoder, texts: Sequence[str]) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(start, texts)
        self.register_buffer("centre", torch.tensor(start.centre), persistent=False)
        tokens, weights = self.vocabulary.tokens, self.vocabulary.weights
        self.width, self.capacity = start.width, TOKENS_A_STEP * len(texts) // max(len(tokens.ids), 1)
        ones, shape = np.ones(len(tokens.ids), np.float32), (len(texts), len(weights))
        bags = self._bags = sparse.csr_array((ones, tokens.ids, tokens.offsets), shape, copy=True)
        bags.sum_duplicates()
        damped = np.where(bags.indices < len(start.rows), 1 + np.log(bags.data), bags.data)
        bags.data = damped * weights[bags.indices]
        bags.data /= np.repeat(bags.sum(axis=1) + 1e-12, np.diff(bags.indptr))

    def draw(self, numbers: Ints, rng: np.random.Generator | None) -> tuple[Bags, Bags]:
        texts = Bags.of(self._bags[numbers])
        return texts, self.vocabulary.draw(texts.read)

    def forward(self, batch: tuple[Bags, Bags]) -> Tensor:
        texts, tokens = batch
        means = texts.times(self.vocabulary(tokens) - self.centre)
        return normalised(means) if self.vocabulary.start.similarity == "cosine" else means

    def encoder(self) -> TableEncoder:
        return self.vocabulary.trained()

    def groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        return []
