"""A text network: static vectors -> layers -> each token's output -> one vector."""

import torch
from torch import Tensor, nn

from gemel.neural.losses import LearnedSimilarity
from gemel.neural.text.layers import Layers, TransformerBlock, real_tokens
from gemel.recipes.stages import Shape
from gemel.vectors.merges import MERGES
from gemel.vectors.similarity import l2_normalise

# Further from zero than any output, and still finite in bfloat16.
FAR = 1e30
LEAST_SQUARE = 1e-8  # at zero, a root has no gradient
OUTPUTS = MERGES | {"early-rms": ("early", "rms")}


class TextNetwork(nn.Module):
    """Everything that an encoder keeps, but for gemel's table, whose rows are handed in.

    The layers read the first `inputs` columns. The `taught` ones count only `beside` the layers.
    """

    centre: Tensor
    gain: Tensor
    whitening: Tensor | None

    def __init__(self, shape: Shape, layers: Layers, inputs: int, taught: int = 0) -> None:
        super().__init__()
        settings = self.settings = shape.settings
        self.weighted, self.inputs = shape.encoder == "table", inputs
        self.register_buffer("centre", torch.zeros(inputs + taught))
        self.register_buffer("gain", torch.ones(()))
        beside = min(settings.whiten or inputs, inputs) if settings.beside else 0
        self.register_buffer("whitening", torch.eye(inputs + taught, beside) if settings.whitens else None)
        self.bottleneck = nn.Linear(inputs, settings.bottleneck, bias=False) if settings.bottleneck else None
        self.layers, self.dropout = layers, nn.Dropout(settings.dropout)
        self.block = TransformerBlock(layers.width, settings.heads) if settings.attend else None
        self.dense = nn.Linear(layers.width, settings.dense) if settings.dense else None
        self.token_width = settings.dense or layers.width
        self.statistics = OUTPUTS.get(settings.output, (settings.output,))
        self.width = self.token_width * len(self.statistics) + beside
        self.trained_width = self.width
        self.judge = (
            LearnedSimilarity(self.width, settings.distance) if shape.similarity == "learned" else None
        )

    def forward(self, rows: Tensor, weights: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Rows (batch, tokens, inputs) and their weights -> outputs (batch, tokens, ...) and vectors."""
        inputs, real = self.standardise(rows), real_tokens(rows, lengths)
        read = self.dropout(inputs[:, :, : self.inputs])
        outputs, last = self.layers(self.bottleneck(read) if self.bottleneck else read, lengths)
        if self.block:
            outputs = self.block(outputs, lengths)
        outputs, weights = self._top(outputs), weights * real
        shares = weights if self.weighted else real.to(weights.dtype)
        pooled = [
            self._top(last) if name == "last" else _pool(name, outputs, real, shares)
            for name in self.statistics
        ]
        vectors = torch.cat(pooled, dim=1)
        if share := self.settings.beside:
            plain = _pool("sum", inputs, real, weights)
            plain = l2_normalise((plain if self.whitening is None else plain @ self.whitening).float())
            vectors = torch.cat(
                [l2_normalise(vectors.float()) * (1 - share) ** 0.5, plain * share**0.5], dim=1
            )
        return outputs, vectors.float()

    def standardise(self, rows: Tensor) -> Tensor:
        return (rows - self.centre) * self.gain

    def activate(self, values: Tensor) -> Tensor:
        activation = self.settings.activation
        return values if activation == "none" else getattr(torch, activation)(values)

    def _top(self, outputs: Tensor) -> Tensor:
        if self.dense:
            return self.activate(self.dense(outputs))
        if self.layers.bounded and not self.block:  # a sigmoid is a tanh moved to lie between 0 and 1
            return (outputs + 1) / 2 if self.settings.activation == "sigmoid" else outputs
        return self.activate(outputs)


def _pool(name: str, outputs: Tensor, real: Tensor, shares: Tensor) -> Tensor:
    """Return one statistic over the real tokens: `vectors.merges` for padded texts, as ONNX needs."""
    if name == "first":
        return outputs[:, 0]
    if name in ("max", "maximum", "minimum"):
        sign = -1 if name == "minimum" else 1
        padding = torch.where(real, 0.0, -sign * FAR)[:, :, None].to(outputs.dtype)
        return (outputs + padding).max(dim=1).values if sign > 0 else (outputs + padding).min(dim=1).values
    if name == "rms":
        return (_pool("mean", outputs**2, real, shares) + LEAST_SQUARE).sqrt()
    if name == "early":  # how a text begins tells what kind of sentence it is
        shares = shares / torch.arange(1, shares.shape[1] + 1, device=shares.device)
    if name != "sum":
        shares = shares / shares.sum(dim=1, keepdim=True).clamp(min=1 / FAR)
    total = (outputs * shares[:, :, None]).sum(dim=1)
    return _pool("sum", (outputs - total[:, None]) ** 2, real, shares) if name == "variance" else total
