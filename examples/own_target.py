"""Add a target of your own to a recipe: here, each token's output has to tell the token's length.

python examples/own_target.py texts.txt model/
"""

import sys

import torch

import gemel
from gemel.neural.targets import Target


class TokenLength(Target):
    def __init__(self, context):
        super().__init__(context)
        tokeniser = context.corpus.tokeniser
        lengths = [len(tokeniser.id_to_token(number)) for number in range(tokeniser.get_vocab_size())]
        self.register_buffer("lengths", torch.tensor(lengths).log())
        self.head = torch.nn.Linear(context.network.token_width, 1)  # trained, then thrown away

    def forward(self, shared):
        """`shared` is the forward pass that the recipe's own targets use."""
        ids = shared.tensor(self.context.corpus.ids[shared.batch.places])
        return torch.nn.functional.mse_loss(self.head(shared.outputs)[:, 0], self.lengths[ids])


if __name__ == "__main__":
    texts, out = sys.argv[1:]
    model = gemel.pretrain(texts, recipe="multi-target", targets={"length": TokenLength}, steps=40, out=out)
    for sample in model.history.stages[-1].samples:
        print(sample.step, sample.losses["length"])
