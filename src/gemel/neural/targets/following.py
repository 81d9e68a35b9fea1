"""The siamese method's rivals, which learn from the sentence that follows: SkipThought and QuickThought."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.targets.target import Context, Drawn, Pass, Target
from gemel.recipes import targets

DECODER_WIDTH = HEAD_WIDTH = 256


class NextSentence(Target):
    """A GRU starts from the vector and writes the next sentence. All rarer tokens share one class."""

    def __init__(self, context: Context, settings: targets.NextSentence) -> None:
        super().__init__(context, settings)
        ranks = np.argsort(np.argsort(-context.corpus.counts, kind="stable"))
        self.classes = np.minimum(ranks, settings.vocabulary)
        self.start = nn.Linear(context.network.width, DECODER_WIDTH)
        self.decoder = nn.GRU(len(context.network.centre), DECODER_WIDTH, batch_first=True)
        self.head = nn.Linear(DECODER_WIDTH, int(self.classes.max()) + 1)

    def forward(self, shared: Pass) -> Tensor | None:
        context, drawer = self.context, self.context.drawer
        sentences = drawer.sentence_at(shared.batch.spans.starts)
        chosen = np.flatnonzero(drawer.has_next(sentences))[: self.settings.batch]
        if not len(chosen):
            return None
        following = drawer.spans(sentences[chosen] + 1)
        ids = context.corpus.ids[following.padded()[:, : self.settings.span]].astype(np.int64)
        earlier = functional.pad(
            context.network.standardised(context.static(shared.tensor(ids))), (0, 0, 1, -1)
        )
        outputs = self.decoder(earlier, torch.tanh(self.start(shared.vectors[chosen])).float()[None])[0]
        real = np.arange(ids.shape[1]) < following.lengths[:, None]
        return functional.cross_entropy(
            self.head(outputs[shared.tensor(real)]), shared.tensor(self.classes[ids[real]])
        )


class PickSentence(Target):
    """A classifier sees three joined vectors, and says which of the last two follows the first."""

    def __init__(self, context: Context, settings: targets.PickSentence) -> None:
        super().__init__(context, settings)
        self.head = nn.Sequential(
            nn.Linear(3 * context.network.width, HEAD_WIDTH), nn.ReLU(), nn.Linear(HEAD_WIDTH, 2)
        )

    def draw(self, rng: np.random.Generator) -> Drawn:
        drawer = self.context.drawer
        first = drawer.sentences(rng, self.settings.batch, company=1)
        return Drawn(drawer.spans(np.concatenate([first, first + 1])).cut(rng, self.settings), first)

    def paired(self, vectors: Tensor, drawn: Drawn) -> Tensor:
        """The random sentence is another pair's, and stands in either place."""
        first, right = vectors.chunk(2)
        wrong = right.roll(1, 0)
        triples = torch.cat(
            [torch.cat([first, right, wrong], dim=1), torch.cat([first, wrong, right], dim=1)]
        )
        return functional.cross_entropy(
            self.head(triples), torch.arange(len(triples), device=first.device) // len(first)
        )
