"""The targets on each token's output. None has a softmax over the whole vocabulary."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gemel.data.conllu import read_conllu
from gemel.neural.losses import LearnedSimilarity, PairLoss
from gemel.neural.targets.target import Target
from gemel.neural.targets.text_context import SharedPass, TextContext
from gemel.neural.text.layers import Recurrent
from gemel.recipes import targets
from gemel.text.pos_tagger import tag_corpus
from gemel.vectors.encoder import Ints

# Of the next token's heads. Small first scores keep the softmax soft while the heads are random.
QUERY_WIDTH, QUERY_SCALE = 128, 0.3
# The free vectors of frequent tokens learn this many times as fast as the layers.
FREE_RATE = 6.0


class Tokens(Target):
    """An output should be like its token's input embedding, and unlike that of a random token."""

    context: TextContext
    settings: targets.Tokens

    def __init__(self, context: TextContext, settings: targets.Tokens) -> None:
        super().__init__(context, settings)
        network, static = context.network, len(context.network.centre)
        direct = network.token_width == static and settings.loss != "contrastive"
        self.head = None if direct else nn.Linear(network.token_width, static)
        learned = LearnedSimilarity(static, network.settings.distance) if network.judge else None
        self.loss = PairLoss(settings, context.stage.similarity, learned)

    def forward(self, shared: SharedPass) -> Tensor | None:
        ids, chosen = self.context.corpus.ids, np.flatnonzero(self.choose(shared))
        if not len(chosen):
            return None
        outputs = shared.outputs if len(chosen) == len(shared.outputs) else shared.outputs[chosen]
        if self.head:
            outputs = self.context.network.activate(self.head(outputs)).float()
        own = ids[shared.batch.places[chosen]].astype(np.int64)
        if self.settings.loss == "contrastive":
            distinct, right = np.unique(own, return_inverse=True)
            return self.loss.cross_entropy(outputs, self._static(shared, distinct), shared.tensor(right))
        others = ids[shared.rng.integers(len(ids), size=len(own))].astype(np.int64)
        loss: Tensor = self.loss(
            outputs, self._static(shared, own), shared.tensor(own), self._static(shared, others)
        )
        return loss

    def choose(self, shared: SharedPass) -> NDArray[np.bool_]:
        """Return a mask of the tokens that are scored."""
        return ~shared.batch.hidden

    def _static(self, shared: SharedPass, ids: Ints) -> Tensor:
        network = self.context.network
        return network.activate(network.standardise(self.context.static(shared.tensor(ids))))


class Masked(Tokens):
    """Masked language modelling: as `Tokens`, for the tokens that the encoder did not see."""

    def __init__(self, context: TextContext, settings: targets.Masked) -> None:
        super().__init__(context, settings)
        self.hides = settings.hidden

    def choose(self, shared: SharedPass) -> NDArray[np.bool_]:
        return shared.batch.hidden


class NextToken(Target):
    """Each direction of a recurrent layer picks the token that it will read next, among the batch's.

    A row tells little of a token's grammar, so the `frequent` tokens' answers also get a free vector each.
    """

    context: TextContext
    settings: targets.NextToken

    def __init__(self, context: TextContext, settings: targets.NextToken) -> None:
        super().__init__(context, settings)
        network = context.network
        assert isinstance(network.layers, Recurrent)
        self.steps = [-1 if backwards else 1 for backwards in network.layers.backwards]
        own, static = network.token_width // len(self.steps), len(network.centre)
        self.guesses = nn.ModuleList(nn.Linear(own, QUERY_WIDTH) for _ in self.steps)
        self.answers = nn.ModuleList(nn.Linear(static, QUERY_WIDTH) for _ in self.steps)
        ranks = np.argsort(np.argsort(-context.corpus.counts, kind="stable"))
        self.ranks = np.minimum(ranks, settings.frequent)
        # They are kept flat, since Muon is not for embeddings and takes every matrix.
        size = (int(self.ranks.max()) + 1) * QUERY_WIDTH
        self.free = nn.ParameterList(torch.zeros(size) for _ in self.steps if settings.frequent)

    def forward(self, shared: SharedPass) -> Tensor | None:
        directions = shared.outputs.chunk(len(self.steps), dim=1)
        losses = []
        for way, (outputs, step) in enumerate(zip(directions, self.steps, strict=True)):
            if len(chosen := self._choose(shared, step)):
                following = self.context.corpus.ids[shared.batch.places[chosen + step]]
                distinct, right = np.unique(following.astype(np.int64), return_inverse=True)
                guesses = self.guesses[way](outputs.index_select(0, shared.tensor(chosen)))
                scores = QUERY_SCALE * guesses @ self._embed_answers(shared, way, distinct).T
                losses.append(functional.cross_entropy(scores, shared.tensor(right)))
        return torch.stack(losses).mean() if losses else None

    def _embed_answers(self, shared: SharedPass, way: int, ids: Ints) -> Tensor:
        static = self.context.network.standardise(self.context.static(shared.tensor(ids)))
        answers: Tensor = self.answers[way](static)
        if self.free:
            free = self.free[way].view(-1, QUERY_WIDTH).index_select(0, shared.tensor(self.ranks[ids]))
            answers = answers + FREE_RATE * free
        return answers

    def _choose(self, shared: SharedPass, step: int) -> Ints:
        """Return a random share of the tokens after which their span goes on in this direction."""
        lengths = shared.batch.spans.lengths
        chosen = shared.rng.random(lengths.sum()) < self.settings.asked
        chosen[lengths.cumsum() - (1 if step > 0 else lengths)] = False
        return np.flatnonzero(chosen)


class Pos(Target):
    """Part-of-speech tagging. A small tagger, trained on the given tags, labels the whole corpus."""

    def __init__(self, context: TextContext, settings: targets.Pos) -> None:
        super().__init__(context, settings)
        self.tags = tag_corpus(context.corpus, read_conllu(settings.tags))
        self.head = nn.Linear(context.network.token_width, len(self.tags.names))

    def forward(self, shared: SharedPass) -> Tensor:
        tags = self.tags.ids[shared.batch.places].astype(np.int64)
        return functional.cross_entropy(self.head(shared.outputs), shared.tensor(tags))
