"""A trained text network as an encoder, over gemel's table or a published model's own."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from gemel.data.media import Kind
from gemel.neural.device import seeded
from gemel.neural.encoder import NetworkEncoder, copy_matching, load_arrays, state_arrays
from gemel.neural.text.layers import build_layers
from gemel.neural.text.network import TextNetwork
from gemel.neural.text.spans import Spans, bucket_by_length
from gemel.recipes.stages import Shape
from gemel.storage.bundle import Bundle
from gemel.table.encoder import TableEncoder
from gemel.table.whitening import fit_whitening
from gemel.text.tokeniser import UNKNOWN_ID, Tokens, batches, tokenise, tokenise_whole
from gemel.vectors.encoder import Floats, Ints, Parts
from gemel.vectors.similarity import l2_normalise

if TYPE_CHECKING:
    from gemel.neural.text.published import Transformer

BATCH_CHARACTERS, BATCH_TEXTS, BATCH_TOKENS = 1_000_000, 16_384, 4096
# A longer text is read in equal pieces, whose vectors are averaged.
LONGEST = 64
# Bryan and Philipp (2019): an unknown word has no vector of its own, so its n-grams count twice.
UNKNOWN_GAIN = 2


@dataclass(frozen=True, eq=False)
class TextEncoder(NetworkEncoder):
    """Layers over token embeddings. A long text is read in pieces, and gets the mean of their vectors."""

    shape: Shape
    network: TextNetwork
    tokeniser: Tokenizer
    table: TableEncoder | None  # None under a published model
    kind: ClassVar[Kind] = "text"
    batch_tokens: ClassVar[int] = BATCH_TOKENS

    @staticmethod
    def from_table(table: TableEncoder, shape: Shape, seed: int) -> TextEncoder:
        """Return random layers over `table`. Their input is centred and, unless bare, of unit variance."""
        encoder = _over_table(shape, table, seed)
        network = encoder.network
        network.centre[:] = torch.tensor(table.centre)
        if shape.encoder != "table":
            squares = np.square(table.activated - table.centre)[:, : network.inputs].mean(axis=1)
            network.gain.fill_(float(np.average(squares, weights=table.counts * table.weights)) ** -0.5)
        if network.whitening is not None:
            network.whitening[:] = torch.tensor(fit_whitening(table, network.whitening.shape[1]))
        return encoder

    @staticmethod
    def from_pretrained(shape: Shape, seed: int = 0) -> TextEncoder:
        from gemel.neural.text.published import download

        layers, tokeniser, pooling = download(shape.encoder)
        settings = shape.settings.model_copy(update={"output": shape.settings.output or pooling})
        return _published(shape.model_copy(update={"network": settings}), layers, tokeniser, seed)

    @property
    def parameters(self) -> int:
        return super().parameters + (self.table.parameters if self.table else 0)

    @cached_property
    def special_tokens(self) -> tuple[Ints, Ints]:
        """The special tokens that a published model expects before and after a text."""
        encoding = self.tokeniser.encode("a")
        ids, own = np.array(encoding.ids), np.flatnonzero(np.logical_not(encoding.special_tokens_mask))
        return (
            (ids[: own[0]], ids[own[-1] + 1 :]) if self.is_published else (np.empty(0, int), np.empty(0, int))
        )

    @property
    def longest(self) -> int:
        return LONGEST if self.table else self.transformer.longest - sum(map(len, self.special_tokens))

    @property
    def transformer(self) -> Transformer:
        return cast("Transformer", self.network.layers)

    def add_special_tokens(self, ids: Ints, lengths: Ints) -> tuple[Ints, Ints]:
        """Return padded `ids` and their `lengths`, with the special tokens added."""
        before, after = self.special_tokens
        ids = np.pad(ids, ((0, 0), (len(before), len(after))))
        ids[:, : len(before)] = before
        np.put_along_axis(ids, len(before) + lengths[:, None] + np.arange(len(after)), after, axis=1)
        return ids, lengths + len(before) + len(after)

    def encode(self, items: Sequence[str], *, sublinear_tf: bool = False) -> Floats:
        done = [self._encode_batch(batch) for batch in batches(items, BATCH_CHARACTERS, BATCH_TEXTS)]
        return np.concatenate([np.empty((0, self.width), np.float32), *done])

    def parts(self, item: str) -> Parts:
        encoding = self.tokeniser.encode(item, add_special_tokens=False)
        vectors = np.zeros((len(encoding.ids), self.network.token_width), np.float32)
        tokens, places = self._known_tokens(
            Tokens(np.array(encoding.ids, np.int32), np.array([0, len(vectors)]))
        )
        for _, spans, outputs, _ in self._forward([item], tokens):
            for start, length, output in zip(spans.starts, spans.lengths, outputs.numpy(), strict=True):
                vectors[places[start : start + length]] = output[len(self.special_tokens[0]) :][:length]
        starts, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        return Parts(tuple(encoding.tokens), vectors, starts, ends)

    def untrained(self, seed: int, *, keep_table: bool = False) -> TextEncoder:
        if self.table:
            own = self.table.members[0]  # taught columns would become inputs of the layers
            return TextEncoder.from_table(self.table if keep_table else own.untrained(seed), self.shape, seed)
        with seeded(seed):
            layers = self.transformer.from_json(self.transformer.to_json())
        return _published(self.shape, layers, self.tokeniser, seed)

    def adapt(self, shape: Shape, table: TableEncoder | None, seed: int) -> TextEncoder:
        """Return a copy to train further. Parts that `shape` adds, or gives another size, are random."""
        settings = shape.settings.model_copy(
            update={"output": shape.settings.output or self.shape.settings.output}
        )
        shape = shape.model_copy(update={"network": settings})
        new = (
            TextEncoder.from_table(table, shape, seed)
            if table
            else replace(self, shape=shape).untrained(seed)
        )
        whitening = copy.deepcopy(new.network.whitening)
        copy_matching(self.network, new.network)
        new.network.whitening = whitening  # it goes by the table, which may have been trained since
        shared = min(len(self.network.centre), len(new.network.centre))  # one table may have taught columns
        new.network.centre[:shared] = self.network.centre[:shared]
        return new

    def to_bundle(self) -> Bundle:
        documents = {"shape": self.shape.model_dump_json(include=set(Shape.model_fields), exclude_none=True)}
        if not self.table:
            documents |= {"transformer": self.transformer.to_json(), "tokenizer": self.tokeniser.to_str()}
        parts = {"table": self.table.to_bundle()} if self.table else {}
        return Bundle("network", documents, state_arrays(self.network), parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> TextEncoder:
        shape = Shape.model_validate(json.loads(bundle.documents["shape"]))
        if "table" in bundle.parts:
            encoder = _over_table(shape, TableEncoder.from_bundle(bundle.parts["table"]), 0)
        else:
            from gemel.neural.text.published import Transformer

            with seeded(0):
                layers = Transformer.from_json(bundle.documents["transformer"])
            encoder = _published(shape, layers, Tokenizer.from_str(bundle.documents["tokenizer"]), 0)
        load_arrays(encoder.network, bundle.arrays)
        return encoder

    @property
    def _runner(self) -> TextNetwork:
        """The network as it is run to encode."""
        return self.network

    def _encode_batch(self, texts: Sequence[str]) -> Floats:
        tokens, _ = self._known_tokens((tokenise if self.table else tokenise_whole)(self.tokeniser, texts))
        sums = torch.zeros(len(texts), self.width)
        shares = torch.tensor(1 / np.maximum(self._count_pieces(tokens), 1), dtype=torch.float32)
        for owners, _, _, vectors in self._forward(texts, tokens):
            sums.index_add_(0, torch.tensor(owners), vectors * shares[owners, None])
        return np.asarray((l2_normalise(sums) if self.unit_length else sums).numpy())

    def _known_tokens(self, tokens: Tokens) -> tuple[Tokens, Ints]:
        """Return the tokens that have an embedding, and their places. Training saw no others either."""
        all_count = not self.table or self.table.spells_unknown_words
        places = np.flatnonzero((tokens.ids != UNKNOWN_ID) | all_count)
        return Tokens(tokens.ids[places], np.searchsorted(places, tokens.offsets)), places

    def _count_pieces(self, tokens: Tokens) -> Ints:
        return -(-np.diff(tokens.offsets) // self.longest)

    def _forward(self, texts: Sequence[str], tokens: Tokens) -> Iterator[tuple[Ints, Spans, Tensor, Tensor]]:
        """Yield batches of pieces: the text that each is of, where it lies, its outputs and its vector."""
        counts = self._count_pieces(tokens)
        owners = np.repeat(np.arange(len(texts)), counts)
        number = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        size = np.diff(tokens.offsets)[owners]
        starts, stops = number * size // counts[owners], (number + 1) * size // counts[owners]
        pieces, spelt = Spans(tokens.offsets[owners] + starts, stops - starts), self._embed_unknown(texts)
        unknown = np.cumsum(tokens.ids == UNKNOWN_ID) - 1
        for batch in bucket_by_length(pieces.lengths, self.batch_tokens):
            places = pieces[batch].padded()
            ids, lengths = self.add_special_tokens(tokens.ids[places].astype(np.int64), pieces.lengths[batch])
            if self.table:
                rows, weights = self.table.activated[ids], self.table.weights[ids]
                if len(spelt):
                    rows[ids == UNKNOWN_ID] = spelt[unknown[places][ids == UNKNOWN_ID]]
                    weights[ids == UNKNOWN_ID] = rows[ids == UNKNOWN_ID].any(axis=1)
                inputs = torch.from_numpy(rows), torch.from_numpy(weights)
            else:
                inputs = self.transformer.embed(torch.tensor(ids)), torch.ones(ids.shape)
            outputs, vectors = self._runner(*inputs, torch.tensor(lengths))
            yield owners[batch], pieces[batch], outputs, vectors * inputs[1].any(dim=1, keepdim=True)

    def _embed_unknown(self, texts: Sequence[str]) -> Floats:
        """Return an embedding from n-grams for each unknown word of the texts, if the table has them."""
        if not (self.table and self.table.spells_unknown_words):
            return np.empty((0, 0), np.float32)
        return self.table.activate(UNKNOWN_GAIN * self.table.unknown_rows(*texts))


def _over_table(shape: Shape, table: TableEncoder, seed: int) -> TextEncoder:
    own = table.own_shape[1] if table.own_shape and shape.settings.whitens else table.width
    with seeded(seed):
        layers = build_layers(shape.encoder, shape.settings.bottleneck or own, shape.settings)
        network = TextNetwork(shape, layers, own, table.width - own)
    return TextEncoder(shape, network, table.tokeniser, table)


def _published(shape: Shape, layers: Transformer, tokeniser: Tokenizer, seed: int) -> TextEncoder:
    with seeded(seed):
        network = TextNetwork(shape, layers, layers.model.get_input_embeddings().embedding_dim)
    return TextEncoder(shape, network, tokeniser, None)
