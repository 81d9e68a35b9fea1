"""The targets on a sentence's vector: siamese pairs, and their rivals SkipThought and QuickThought."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.targets.pairs import Paired
from gemel.neural.targets.target import Drawn, Target
from gemel.neural.targets.text_context import SharedPass, TextContext, VectorBatch
from gemel.neural.text.spans import Spans
from gemel.recipes import targets

DECODER_WIDTH = HEAD_WIDTH = 256


class Sentences(Paired):
    """Two sentences or spans of one document are a positive pair."""

    context: TextContext
    settings: targets.Sentences

    def draw(self, rng: np.random.Generator) -> Drawn:
        sampler, settings, near = self.context.sampler, self.settings, self.settings.negatives == "document"
        if settings.positives == "spans":
            return self._draw_two_spans(rng)
        first = sampler.draw(rng, settings.batch, others=1 + near)
        second = first + 1 if settings.positives == "adjacent" else sampler.draw_other(rng, first)
        negatives = [sampler.draw_other(rng, first, skipped=2)] if near else []
        spans = sampler.spans(np.concatenate([first, second, *negatives])).crop(rng, settings)
        return Drawn(spans, sampler.passages(first, settings.reach))

    def _draw_two_spans(self, rng: np.random.Generator) -> Drawn:
        """As in the kernel: two spans of one length, within reach of each other, that do not overlap."""
        sampler, settings = self.context.sampler, self.settings
        sentences = sampler.draw(rng, settings.batch)
        whole = sampler.document_spans(sampler.documents(sentences))
        reach = np.minimum(whole.lengths, settings.reach)
        starts = np.clip(
            sampler.spans(sentences).starts - reach // 2, whole.starts, whole.starts + whole.lengths - reach
        )
        size = np.clip(reach // 2, 1, rng.integers(min(settings.shortest, settings.span), settings.span + 1))
        first, second = np.sort(
            rng.integers(np.maximum(reach - 2 * size, 0) + 1, size=(2, len(size))), axis=0
        )
        places = np.concatenate([starts + first, starts + np.minimum(second + size, reach - size)])
        return Drawn(Spans(places, np.tile(size, 2)), sampler.passages(sentences, settings.reach))


class Overlap(Paired):
    """Half the positive pairs are overlapping parts of one sentence, and half are adjacent sentences."""

    context: TextContext
    settings: targets.Overlap

    def draw(self, rng: np.random.Generator) -> Drawn:
        sampler, settings = self.context.sampler, self.settings
        numbers = sampler.draw(rng, settings.batch)
        whole, adjacent = sampler.spans(numbers), (rng.random(len(numbers)) < 0.5) & sampler.has_next(numbers)
        wanted = rng.integers(min(settings.shortest, settings.span), settings.span + 1, len(numbers))
        size = np.clip(3 * whole.lengths // 4, 1, wanted)
        shift = np.minimum(rng.integers(1, np.maximum(size, 2)), whole.lengths - size)
        first = whole.starts + rng.integers(whole.lengths - size - shift + 1)
        sentences = sampler.spans(np.concatenate([numbers, numbers + adjacent])).crop(rng, settings)
        chosen = np.tile(adjacent, 2)
        starts = np.where(chosen, sentences.starts, np.concatenate([first, first + shift]))
        return Drawn(Spans(starts, np.where(chosen, sentences.lengths, np.tile(size, 2))), numbers)


class NextSentence(Target):
    """SkipThought: a GRU writes the next sentence from the vector. All rarer tokens share one class."""

    context: TextContext

    def __init__(self, context: TextContext, settings: targets.NextSentence) -> None:
        super().__init__(context, settings)
        ranks = np.argsort(np.argsort(-context.corpus.counts, kind="stable"))
        self.classes = np.minimum(ranks, settings.vocabulary)
        self.start = nn.Linear(context.network.width, DECODER_WIDTH)
        self.decoder = nn.GRU(len(context.network.centre), DECODER_WIDTH, batch_first=True)
        self.head = nn.Linear(DECODER_WIDTH, int(self.classes.max()) + 1)

    def forward(self, shared: SharedPass) -> Tensor | None:
        context, sampler = self.context, self.context.sampler
        sentences = sampler.sentence_at(shared.batch.spans.starts)
        chosen = np.flatnonzero(sampler.has_next(sentences))[: self.settings.batch]
        if not len(chosen):
            return None
        following = sampler.spans(sentences[chosen] + 1)
        ids = context.corpus.ids[following.padded()[:, : self.settings.span]].astype(np.int64)
        earlier = functional.pad(
            context.network.standardise(context.static(shared.tensor(ids))), (0, 0, 1, -1)
        )
        outputs = self.decoder(earlier, torch.tanh(self.start(shared.vectors[chosen])).float()[None])[0]
        real = np.arange(ids.shape[1]) < following.lengths[:, None]
        return functional.cross_entropy(
            self.head(outputs[shared.tensor(real)]), shared.tensor(self.classes[ids[real]])
        )


class PickSentence(Target):
    """QuickThought: a classifier sees three joined vectors, and says which of two follows the first."""

    context: TextContext

    def __init__(self, context: TextContext, settings: targets.PickSentence) -> None:
        super().__init__(context, settings)
        self.head = nn.Sequential(
            nn.Linear(3 * context.network.width, HEAD_WIDTH), nn.ReLU(), nn.Linear(HEAD_WIDTH, 2)
        )

    def draw(self, rng: np.random.Generator) -> Drawn:
        sampler = self.context.sampler
        first = sampler.draw(rng, self.settings.batch, others=1)
        return Drawn(sampler.spans(np.concatenate([first, first + 1])).crop(rng, self.settings), first)

    def forward(self, batch: VectorBatch) -> Tensor:
        """The random sentence is another pair's, and stands in either place."""
        first, right = batch.vectors.chunk(2)
        wrong = right.roll(1, 0)
        triples = torch.cat(
            [torch.cat([first, right, wrong], dim=1), torch.cat([first, wrong, right], dim=1)]
        )
        return functional.cross_entropy(
            self.head(triples), torch.arange(len(triples), device=first.device) // len(first)
        )
