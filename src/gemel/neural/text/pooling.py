"""The modules that sentence-transformers puts after a transformer: Pooling, Dense and Normalize."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.hub import Repository
from gemel.neural.text.layers import last_state, real_tokens
from gemel.recipes.stages import Output

MODES: dict[str, Output] = {"cls": "first", "mean": "mean", "max": "max", "lasttoken": "last"}
ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid")


@dataclass(frozen=True)
class Pooling:
    """How the tokens' outputs become a text's vector. The defaults take the last one as it is."""

    mode: Output = "last"
    skipped: int = 0  # the leading tokens, those of a prompt, that do not count
    head: Sequence[dict[str, Any]] = ()  # the settings of each module that follows

    def pool(self, outputs: Tensor, lengths: Tensor) -> Tensor:
        """(batch, tokens, width) -> (batch, width), before the head."""
        if self.mode == "last":
            return last_state(outputs, lengths)
        outputs, real = outputs[:, self.skipped :], real_tokens(outputs, lengths)[:, self.skipped :, None]
        if self.mode == "first":
            return outputs[:, 0]
        if self.mode == "max":
            return outputs.masked_fill(~real, torch.finfo(outputs.dtype).min).max(dim=1).values
        return (outputs * real).sum(dim=1) / real.sum(dim=1).clamp(min=1)

    def build_head(self) -> nn.Sequential:
        """Return the modules after the pooling, with random weights."""
        return nn.Sequential(*(_Dense(**each) if each else _Normalize() for each in self.head))


class _Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: bool, activation: str) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias)
        self.activation = {name: getattr(nn, name) for name in ACTIVATIONS}[activation]()

    def forward(self, vectors: Tensor) -> Any:
        return self.activation(self.linear(vectors))


class _Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return functional.normalize(vectors, dim=-1)


def read_pooling(repository: Repository, prompt_length: int) -> tuple[Pooling, dict[str, Tensor]]:
    """Return the pooling that the model was trained with, else the mean, and the weights of its head."""
    modules, settings = repository.modules()[1:], {}
    if modules and modules[0][0] == "Pooling":
        settings = repository.read_json("config.json", modules.pop(0)[1])
    while modules and modules[-1][0] == "Normalize":  # the encoder brings its vectors to unit length
        modules.pop()
    head: list[dict[str, Any]] = []
    weights: dict[str, Tensor] = {}
    for number, (name, folder) in enumerate(modules):
        if name == "Dense":
            head.append(_read_dense(repository, folder))
            weights |= {f"{number}.{key}": each for key, each in repository.read_tensors(folder).items()}
        elif name == "Normalize":
            head.append({})
        else:
            raise repository.refusal(f"gemel cannot run its module {name}")
    skipped = 0 if settings.get("include_prompt", True) else prompt_length
    return Pooling(_choose_mode(repository, settings), skipped, head), weights


def _choose_mode(repository: Repository, settings: dict[str, Any]) -> Output:
    if repository.option:
        return "first" if repository.option == "first" else "mean"
    # Older versions have a flag for each mode, such as pooling_mode_cls_token.
    flags = [key for key, on in settings.items() if on is True and key.startswith("pooling_mode_")]
    mode = str(settings.get("pooling_mode") or " and ".join(key.split("_")[2] for key in flags) or "mean")
    if mode not in MODES:
        raise repository.refusal(f"gemel cannot pool by {mode}")
    return MODES[mode]


def _read_dense(repository: Repository, folder: str) -> dict[str, Any]:
    settings = repository.read_json("config.json", folder)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS:
        raise repository.refusal(f"gemel cannot run a Dense module with the activation {activation}")
    ends = {settings.get(key) or "sentence_embedding" for key in ("module_input_name", "module_output_name")}
    if settings.get("use_residual") or ends != {"sentence_embedding"}:
        raise repository.refusal("gemel runs a Dense module only on the pooled vector, without a residual")
    sizes = {"inputs": settings["in_features"], "outputs": settings["out_features"]}
    return sizes | {"bias": settings.get("bias", True), "activation": activation}
