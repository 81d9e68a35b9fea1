"""The targets that ask something of each token's output. None has a softmax over the vocabulary."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gemel.data.conllu import read_conllu
from gemel.neural.losses import LearnedSimilarity, PairLoss
from gemel.neural.targets.target import Context, Pass, Target
from gemel.recipes import targets
from gemel.text.tagger import tag_corpus
from gemel.vectors.encoder import Ints


class Tokens(Target):
    """An output should be like its token's static vector, and unlike that of a random token."""

    settings: targets.Tokens

    def __init__(self, context: Context, settings: targets.Tokens) -> None:
        super().__init__(context, settings)
        network, static = context.network, len(context.network.centre)
        direct = network.token_width == static and settings.loss != "contrastive"
        self.head = None if direct else nn.Linear(network.token_width, static)
        judge = LearnedSimilarity(static, network.settings.distance) if network.judge else None
        self.loss = PairLoss(settings, context.similarity, judge)

    def forward(self, shared: Pass) -> Tensor | None:
        ids, chosen = self.context.corpus.ids, np.flatnonzero(self.asked(shared))
        if not len(chosen):
            return None
        outputs = shared.outputs if len(chosen) == len(shared.outputs) else shared.outputs[chosen]
        if self.head:
            outputs = self.context.network.activated(self.head(outputs)).float()
        own = ids[shared.batch.places[chosen]].astype(np.int64)
        if self.settings.loss == "contrastive":
            distinct, right = np.unique(own, return_inverse=True)
            return self.loss.picking(outputs, self._static(shared, distinct), shared.tensor(right))
        others = ids[shared.rng.integers(len(ids), size=len(own))].astype(np.int64)
        loss: Tensor = self.loss(
            outputs, self._static(shared, own), shared.tensor(own), self._static(shared, others)
        )
        return loss

    def asked(self, shared: Pass) -> NDArray[np.bool_]:
        return ~shared.batch.hidden

    def _static(self, shared: Pass, ids: Ints) -> Tensor:
        network = self.context.network
        return network.activated(network.standardised(self.context.static(shared.tensor(ids))))


class Masked(Tokens):
    def __init__(self, context: Context, settings: targets.Masked) -> None:
        super().__init__(context, settings)
        self.hides = settings.hidden

    def asked(self, shared: Pass) -> NDArray[np.bool_]:
        return shared.batch.hidden


class Pos(Target):
    """A small tagger, trained on the given tags, labels the whole corpus."""

    def __init__(self, context: Context, settings: targets.Pos) -> None:
        super().__init__(context, settings)
        self.tags = tag_corpus(context.corpus, read_conllu(settings.tags))
        self.head = nn.Linear(context.network.token_width, len(self.tags.names))

    def forward(self, shared: Pass) -> Tensor:
        tags = self.tags.ids[shared.batch.places].astype(np.int64)
        return functional.cross_entropy(self.head(shared.outputs), shared.tensor(tags))
