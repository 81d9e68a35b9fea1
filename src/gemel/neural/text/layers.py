"""The layers over a table: (batch, tokens, width) and lengths -> each token's output and the last state.

Texts are padded at their end, and no layer lets the padding reach a real token.
"""

import math
from pkgutil import resolve_name

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.text.gru import run_grus
from gemel.recipes.stages import ENCODERS, Network


class Layers(nn.Module):
    """The base of the classes in `recipes.stages.ENCODERS`. By itself it adds nothing to the table."""

    bounded = False  # whether the outputs are already those of a tanh

    def __init__(self, inputs: int, settings: Network) -> None:
        super().__init__()
        self.width = inputs

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return rows, last_state(rows, lengths)


class Recurrent(Layers):
    """Each direction is a network of its own over padded texts: on a CPU that beats packed sequences."""

    bounded = True
    cell: type[nn.GRU | nn.LSTM]

    def __init__(self, inputs: int, settings: Network) -> None:
        super().__init__(settings.width, settings)
        self.backwards = (False, True) if settings.bidirectional else (settings.reverse,)
        self.stack = nn.ModuleList(
            nn.ModuleList(
                self.cell(size, self.width // len(self.backwards), batch_first=True) for _ in self.backwards
            )
            for size in (inputs, *[self.width] * (settings.layers - 1))
        )

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        for layer in self.stack:
            reads = self.read(layer, self._turn([rows] * len(self.backwards), lengths))
            rows = torch.cat(self._turn(reads, lengths), dim=2)
        return rows, torch.cat([last_state(read, lengths) for read in reads], dim=1)

    def read(self, layer: nn.Module, rows: list[Tensor]) -> list[Tensor]:
        """Return the outputs of each direction of `layer` for its own rows."""
        return [cell(each)[0] for cell, each in zip(layer.children(), rows, strict=True)]

    def _turn(self, rows: list[Tensor], lengths: Tensor) -> list[Tensor]:
        directions = zip(rows, self.backwards, strict=True)
        return [_reverse(each, lengths) if backwards else each for each, backwards in directions]


class Gru(Recurrent):
    cell = nn.GRU

    def read(self, layer: nn.Module, rows: list[Tensor]) -> list[Tensor]:
        by_hand = self.training and rows[0].is_cpu  # a GPU has a fused kernel, and ONNX an operator
        return run_grus(layer.children(), rows) if by_hand else super().read(layer, rows)


class Lstm(Recurrent):
    cell = nn.LSTM


class Convolution(Layers):
    """1D convolutions as products over shifted copies, which need no new plan for each length."""

    def __init__(self, inputs: int, settings: Network) -> None:
        super().__init__(settings.width, settings)
        self.window = settings.window
        sizes = (inputs, *[self.width] * (settings.layers - 1))
        self.stack = nn.ModuleList(nn.Linear(size * self.window, self.width) for size in sizes)

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        real, count = real_tokens(rows, lengths)[:, :, None], rows.shape[1]
        for depth, layer in enumerate(self.stack):
            padded = functional.pad(rows * real, (0, 0, self.window // 2, (self.window - 1) // 2))
            windows = torch.cat([padded[:, shift : shift + count] for shift in range(self.window)], dim=2)
            found = torch.relu(layer(windows))
            rows = rows + found if depth else found
        return rows, last_state(rows, lengths)


class Attention(Layers):
    """Transformer blocks over sinusoidal positions."""

    def __init__(self, inputs: int, settings: Network) -> None:
        super().__init__(settings.width, settings)
        self.entry = nn.Identity() if inputs == self.width else nn.Linear(inputs, self.width)
        self.stack = nn.ModuleList(
            TransformerBlock(self.width, settings.heads) for _ in range(settings.layers)
        )

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        columns = torch.arange(self.width, device=rows.device)
        speeds = torch.exp(columns // 2 * (-2 * math.log(10_000) / self.width))
        places = torch.arange(rows.shape[1], device=rows.device)[:, None]
        angles = places * speeds + columns % 2 * (math.pi / 2)
        rows = self.entry(rows) + torch.sin(angles)
        for block in self.stack:
            rows = block(rows, lengths)
        return rows, last_state(rows, lengths)


class TransformerBlock(nn.Module):
    """Pre-norm self-attention and a feed-forward layer, each with a residual connection."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.questions = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.answers = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        batch, count = rows.shape[:2]
        qkv = (
            self.questions(rows).reshape(batch, count, 3, self.heads, self.head_width).permute(2, 0, 3, 1, 4)
        )
        real = real_tokens(rows, lengths)[:, None, None, :]
        attended = functional.scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], real)
        rows = rows + self.answers(attended.transpose(1, 2).flatten(2))
        fed: Tensor = rows + self.feed(rows)
        return fed


def build_layers(encoder: str, inputs: int, settings: Network) -> Layers:
    layers: Layers = resolve_name(f"gemel.neural.{ENCODERS[encoder]}")(inputs, settings)
    return layers


def real_tokens(rows: Tensor, lengths: Tensor) -> Tensor:
    """Return the attention mask (batch, tokens), which is False at the padding."""
    return torch.arange(rows.shape[1], device=rows.device) < lengths[:, None]


def last_state(rows: Tensor, lengths: Tensor) -> Tensor:
    """Return the output at each text's last real token, (batch, width)."""
    return _gather(rows, lengths[:, None] - 1)[:, 0]


def _reverse(rows: Tensor, lengths: Tensor) -> Tensor:
    """Return each text back to front, still padded at its end."""
    return _gather(
        rows, (lengths[:, None] - 1 - torch.arange(rows.shape[1], device=rows.device)).clamp(min=0)
    )


def _gather(rows: Tensor, places: Tensor) -> Tensor:
    flat = places + torch.arange(rows.shape[0], device=rows.device)[:, None] * rows.shape[1]
    return rows.flatten(0, 1).index_select(0, flat.flatten()).reshape(rows.shape[0], -1, rows.shape[2])
