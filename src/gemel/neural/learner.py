"""A text encoder with its targets, which share one forward pass over everything that they drew."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gemel.neural.stage import Learner
from gemel.neural.table import SparseTable
from gemel.neural.targets import TARGETS, Context, Drawn, Pass, Target
from gemel.neural.text.batch import Batch, Padded
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.text.spans import Drawer, Spans
from gemel.neural.weights import count_of
from gemel.recipes.stages import Stage
from gemel.recipes.targets import Spanned
from gemel.table.rows import Rows
from gemel.text.corpus import Corpus
from gemel.vectors.encoder import Encoder

OwnTargets = Mapping[str, Callable[[Context], Target]]

# How many times as fast as a published model the layers over it learn.
NEW_LAYERS = 50.0


@dataclass(frozen=True)
class Examples:
    drawn: dict[str, Drawn]
    batch: Batch
    rng: np.random.Generator


class TextLearner(Learner):
    """Trains `start`, which must be the caller's own copy, and `rows`, if it has a table of gemel's."""

    token_weights: Tensor

    def __init__(
        self, start: TextEncoder, rows: Rows | None, corpus: Corpus, stage: Stage, own: OwnTargets
    ) -> None:
        super().__init__()
        self._start, self._corpus, self._stage, self._drawer = start, corpus, stage, Drawer(corpus)
        self.network, frozen = start.network.train().requires_grad_(True), stage.settings.frozen
        self.table = SparseTable(rows, corpus.counts, frozen) if rows else None
        if frozen and start.is_published:
            self.network.layers.eval().requires_grad_(False)
        weights = start.table.weights if start.table else np.ones(len(corpus.counts), np.float32)
        self.register_buffer("token_weights", torch.tensor(weights), persistent=False)
        context = Context(corpus, self._drawer, self.network, stage.similarity, self._static)
        named = {name: each for name, each in stage.targets.named().items() if name in TARGETS}
        built = {name: TARGETS[name](context, each) for name, each in named.items()}
        self._targets = built | {name: make(context) for name, make in own.items()}
        self.heads = nn.ModuleList(self._targets.values())
        self.weights = {name: target.settings.weight for name, target in self._targets.items()}
        kept = set(map(id, self.network.parameters()))
        self.discarded = count_of(each for each in self.heads.parameters() if id(each) not in kept)
        passes = max(target.settings.passes for target in self._targets.values())
        self.enough_steps = math.ceil(
            passes * len(corpus.ids) / len(self.draw(np.random.default_rng(0)).batch.places)
        )

    def draw(self, rng: np.random.Generator) -> Examples:
        drawn = {name: each for name, target in self._targets.items() if (each := target.draw(rng))}
        spans = Spans.joined(*(each.spans for each in drawn.values())) if drawn else self._any_sentences(rng)
        hides = max(target.hides for target in self._targets.values())
        return Examples(drawn, Batch.of(spans, self._corpus.ids, self._start, hides, rng), rng)

    def forward(self, examples: Examples) -> dict[str, Tensor]:
        outputs, vectors = zip(*map(self._read, examples.batch.padded), strict=True)
        shared = Pass(examples.batch, torch.cat(vectors)[examples.batch.span_order], outputs, examples.rng)
        losses, start = {}, 0
        for name, target in self._targets.items():
            if drawn := examples.drawn.get(name):
                losses[name] = target.paired(shared.vectors[start : start + len(drawn.spans)], drawn)
                start += len(drawn.spans)
            elif (loss := target(shared)) is not None:
                losses[name] = loss
        return losses

    def encoder(self) -> Encoder:
        table = self.table.trained() if self.table else None
        if table and self._stage.gives_table:
            return table
        return replace(self._start, network=copy.deepcopy(self.network).cpu(), table=table)

    def parameter_groups(self) -> list[tuple[float, list[nn.Parameter]]]:
        """New layers over a published model learn as fast as they would over a table."""
        ((_, dense),) = super().parameter_groups()
        if not self._start.is_published or self._stage.settings.frozen:
            return [(1.0, dense)]
        old = set(map(id, self.network.layers.parameters()))
        return [
            (1.0, [p for p in dense if id(p) in old]),
            (NEW_LAYERS, [p for p in dense if id(p) not in old]),
        ]

    def _any_sentences(self, rng: np.random.Generator) -> Spans:
        settings: Spanned = next(iter(self._targets.values())).settings
        return self._drawer.spans(self._drawer.sentences(rng, settings.batch)).cut(rng, settings)

    def _read(self, padded: Padded) -> tuple[Tensor, Tensor]:
        ids = self._tensor(padded.ids)
        rows = self._static(ids)
        if padded.hidden.any():
            rows = torch.where(self._tensor(padded.hidden)[:, :, None], self._mask(), rows)
        read: tuple[Tensor, Tensor] = self.network(
            rows, self.token_weights[ids], self._tensor(padded.lengths)
        )
        return read

    def _mask(self) -> Tensor:
        """What stands for a hidden token: a published model's own mask, else the table's centre."""
        names = ("[MASK]", "<mask>") if self._start.is_published else ()
        known = [number for name in names if (number := self._start.tokeniser.token_to_id(name)) is not None]
        return self._static(self._tensor(np.array(known[0]))) if known else self.network.centre

    def _static(self, ids: Tensor) -> Tensor:
        rows: Tensor = self.table(ids) if self.table else self._start.transformer.embed(ids)
        return rows

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.as_tensor(array, device=self.token_weights.device)
