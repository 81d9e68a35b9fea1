"""Each direction of a recurrent layer picks the token that it will read next, among those of the batch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.targets.target import Context, Pass, Target
from gemel.neural.text.layers import Recurrent
from gemel.recipes import targets
from gemel.vectors.encoder import Ints

GUESS_WIDTH = 128
# Small first scores keep the softmax soft while the heads are random.
SCALE = 0.3


class NextToken(Target):
    settings: targets.NextToken

    def __init__(self, context: Context, settings: targets.NextToken) -> None:
        super().__init__(context, settings)
        network = context.network
        assert isinstance(network.layers, Recurrent)
        self.steps = [-1 if backwards else 1 for backwards in network.layers.backwards]
        own, static = network.token_width // len(self.steps), len(network.centre)
        self.guesses = nn.ModuleList(nn.Linear(own, GUESS_WIDTH) for _ in self.steps)
        self.answers = nn.ModuleList(nn.Linear(static, GUESS_WIDTH) for _ in self.steps)

    def forward(self, shared: Pass) -> Tensor | None:
        directions = shared.outputs.chunk(len(self.steps), dim=1)
        losses = []
        for outputs, step, guess, answer in zip(
            directions, self.steps, self.guesses, self.answers, strict=True
        ):
            if len(asked := self._asked(shared, step)):
                following = self.context.corpus.ids[shared.batch.places[asked + step]]
                distinct, right = np.unique(following.astype(np.int64), return_inverse=True)
                static = self.context.network.standardised(self.context.static(shared.tensor(distinct)))
                scores = SCALE * guess(outputs.index_select(0, shared.tensor(asked))) @ answer(static).T
                losses.append(functional.cross_entropy(scores, shared.tensor(right)))
        return torch.stack(losses).mean() if losses else None

    def _asked(self, shared: Pass, step: int) -> Ints:
        """A random share of the tokens after which their span goes on in this direction."""
        lengths = shared.batch.spans.lengths
        asked = shared.rng.random(lengths.sum()) < self.settings.asked
        asked[lengths.cumsum() - (1 if step > 0 else lengths)] = False
        return np.flatnonzero(asked)
