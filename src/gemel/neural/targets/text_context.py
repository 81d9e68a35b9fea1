"""The context of text targets, which share one forward pass over all the spans that they drew."""

import copy
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.neural.table import SparseTable
from gemel.neural.targets.target import Context, Drawn, Target
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.text.layers import Recurrent
from gemel.neural.text.network import TextNetwork
from gemel.neural.text.spans import (
    FEWEST_RECURRENT_ROWS,
    FEWEST_ROWS,
    SentenceSampler,
    Spans,
    bucket_by_length,
)
from gemel.recipes.stages import Stage
from gemel.recipes.targets import SpanTarget
from gemel.table.parameters import TableParameters
from gemel.text.corpus import Corpus, Groups
from gemel.vectors.encoder import Encoder, Ints


@dataclass(frozen=True)
class Bucket:
    """Spans of like length, padded to the longest."""

    ids: Ints  # (spans, longest)
    lengths: Ints
    hidden: NDArray[np.bool_]  # as `ids`


@dataclass(frozen=True)
class SpanBatch:
    """One step's spans in buckets, and the way back to their own order."""

    drawn: dict[str, Drawn | None]  # by target
    spans: Spans
    buckets: list[Bucket]
    span_order: Ints  # where each span is among the rows of the buckets
    token_order: Ints  # and each token among their cells
    places: Ints  # each token's in the corpus
    hidden: NDArray[np.bool_]  # the tokens that the encoder must not see
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class SharedPass:
    """The step's one forward pass. Where no target draws, it is over random sentences."""

    batch: SpanBatch
    vectors: Tensor  # (spans, width)
    bucket_outputs: tuple[Tensor, ...]
    rng: np.random.Generator

    @cached_property
    def outputs(self) -> Tensor:
        """(tokens, token width), span after span, as `batch.places` has them."""
        cells = torch.cat([each.flatten(0, 1) for each in self.bucket_outputs])
        return cells.index_select(0, self.tensor(self.batch.token_order)).float()

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        """Return `array` on the network's device."""
        return torch.as_tensor(array, device=self.vectors.device)


@dataclass(frozen=True)
class VectorBatch:
    """The part of the forward pass that one target drew."""

    vectors: Tensor  # (spans, width)
    groups: Tensor


class TextContext(Context):
    """For training `start`, which must be the caller's own copy, and the `rows` of its table, if any."""

    corpus: Corpus
    network: TextNetwork  # its `width` is that of the vectors, its `token_width` that of the outputs

    def __init__(
        self, start: TextEncoder, rows: TableParameters | None, corpus: Corpus, stage: Stage
    ) -> None:
        self._start, self.corpus, self.stage, self.default_settings = start, corpus, stage, SpanTarget()
        self.sampler = SentenceSampler(corpus)
        self.network, frozen = start.network.train().requires_grad_(True), stage.settings.frozen
        self.table = SparseTable(rows, corpus.counts, frozen) if rows else None
        if frozen and start.is_published:
            self.network.layers.eval().requires_grad_(False)
        self._token_weights = start.table.weights if start.table else np.ones(len(corpus.counts), np.float32)

    def static(self, ids: Tensor) -> Tensor:
        """Return the input embedding of each token id."""
        rows: Tensor = self.table(ids) if self.table else self._start.transformer.embed(ids)
        return rows

    def groups(self, name: str) -> Groups:
        numbers = self.corpus.sets if name == "sets" else self.corpus.labels
        empty = np.diff(self.corpus.documents) == 0
        return Groups.from_ids(None if numbers is None else np.where(empty, -1, numbers), name)

    def select(self, numbers: Ints, rng: np.random.Generator, settings: SpanTarget) -> Spans:
        return self.sampler.document_spans(numbers).crop(rng, settings)

    def draw_default(self, rng: np.random.Generator, settings: SpanTarget) -> None:
        return None

    def collate(self, targets: Mapping[str, Target], rng: np.random.Generator) -> SpanBatch:
        drawn = {name: target.draw(rng) for name, target in targets.items()}
        if own := [each.items for each in drawn.values() if each]:
            spans = Spans.concatenate(own)
        else:
            settings = next(iter(targets.values())).settings
            spans = self.sampler.spans(self.sampler.draw(rng, settings.batch)).crop(rng, settings)
        return self._bucket(
            drawn, self._shorten(spans), max(target.hides for target in targets.values()), rng
        )

    def batches(self, collated: SpanBatch) -> Iterator[tuple[str, SharedPass | VectorBatch]]:
        outputs, vectors = zip(*map(self._forward, collated.buckets), strict=True)
        shared = SharedPass(collated, torch.cat(vectors)[collated.span_order], outputs, collated.rng)
        start = 0
        for name, drawn in collated.drawn.items():
            if drawn is None:
                yield name, shared
            else:
                stop = start + len(drawn.items)
                yield name, VectorBatch(shared.vectors[start:stop], shared.tensor(drawn.groups))
                start = stop

    def projection_head(self) -> None:
        return None

    def embed(self, batch: VectorBatch, head: nn.Module | None) -> Tensor:
        return batch.vectors

    def read(self, ids: NDArray[np.int32], spans: Spans) -> Tensor:
        """Return (spans, width), in a pass of their own, for spans of other `ids` than the corpus's."""
        members, padded = self._pad(ids, self._shorten(spans))
        vectors = [self._forward(Bucket(*each, np.zeros(each[0].shape, bool)))[1] for each in padded]
        return torch.cat(vectors)[np.argsort(np.concatenate(members))]

    def enough_steps(self, targets: Mapping[str, Target]) -> int:
        passes: float = max(target.settings.passes for target in targets.values())
        tokens_a_step = len(self.collate(targets, np.random.default_rng(0)).places)
        return math.ceil(passes * len(self.corpus.ids) / tokens_a_step)

    def published_layers(self) -> tuple[nn.Module, float]:
        return self.network.layers, 1.0

    def trained_encoder(self) -> Encoder:
        table = self.table.trained() if self.table else None
        if table and self.stage.gives_table:
            return table
        return replace(self._start, network=copy.deepcopy(self.network).cpu(), table=table)

    def _bucket(
        self, drawn: dict[str, Drawn | None], spans: Spans, hides: float, rng: np.random.Generator
    ) -> SpanBatch:
        encoder, lengths = self._start, spans.lengths
        members, padded = self._pad(self.corpus.ids, spans)
        span_order = np.argsort(np.concatenate(members))
        sizes = np.repeat([ids.shape[1] for ids, _ in padded], list(map(len, members)))
        firsts = (sizes.cumsum() - sizes)[span_order] + len(encoder.special_tokens[0])
        within = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        token_order, places = np.repeat(firsts, lengths) + within, np.repeat(spans.starts, lengths) + within
        hidden = np.zeros(sizes.sum(), bool)
        hidden[token_order] = rng.random(len(within)) < hides
        masks = np.split(hidden, np.cumsum([ids.size for ids, _ in padded[:-1]], dtype=int))
        buckets = [
            Bucket(ids, own, mask.reshape(ids.shape)) for (ids, own), mask in zip(padded, masks, strict=True)
        ]
        return SpanBatch(drawn, spans, buckets, span_order, token_order, places, hidden[token_order], rng)

    def _shorten(self, spans: Spans) -> Spans:
        if self._start.is_published:
            return Spans(spans.starts, np.minimum(spans.lengths, self._start.longest))
        return spans

    def _pad(self, ids: NDArray[np.int32], spans: Spans) -> tuple[list[Ints], list[tuple[Ints, Ints]]]:
        """Return the numbers of the spans in each bucket, and its ids and lengths."""
        fewest = FEWEST_RECURRENT_ROWS if isinstance(self.network.layers, Recurrent) else FEWEST_ROWS
        members = bucket_by_length(spans.lengths, fewest=fewest)
        return members, [
            self._start.add_special_tokens(ids[spans[each].padded()].astype(np.int64), spans.lengths[each])
            for each in members
        ]

    def _forward(self, bucket: Bucket) -> tuple[Tensor, Tensor]:
        rows = self.static(self._tensor(bucket.ids))
        if bucket.hidden.any():
            rows = torch.where(self._tensor(bucket.hidden)[:, :, None], self._mask_embedding(), rows)
        weights = self._tensor(self._token_weights[bucket.ids])
        outputs_and_vectors: tuple[Tensor, Tensor] = self.network(rows, weights, self._tensor(bucket.lengths))
        return outputs_and_vectors

    def _mask_embedding(self) -> Tensor:
        """Return what stands for a hidden token: a published model's own mask, else the table's centre."""
        names = ("[MASK]", "<mask>") if self._start.is_published else ()
        known = [number for name in names if (number := self._start.tokeniser.token_to_id(name)) is not None]
        return self.static(self._tensor(np.array(known[0]))) if known else self.network.centre

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.as_tensor(array, device=self.network.centre.device)
