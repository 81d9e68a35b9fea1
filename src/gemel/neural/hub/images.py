"""A published image model as a backbone. Only `download` and `is_for_images` reach the network."""

import inspect
import json
import math
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from gemel.errors import GemelError, needing
from gemel.neural.device import seeded
from gemel.neural.hub.text import from_config, opening
from gemel.neural.vision.resnet import Backbone

with needing("hub"):
    import transformers

USUAL_SIDE = 224
SMALLEST_SIDE = 64  # below it a model's strides leave no map
# At the rate that suits a CNN, a dozen steps turn DINOv2's vectors by 60 degrees, for no gain.
TRANSFORMER_PACE = 0.1


class Published(Backbone):
    """A transformer's vector is its class token, which stands last as a map of one cell."""

    def __init__(self, model: Any, mean: list[float], spread: list[float]) -> None:
        super().__init__()
        self.model, self.mean, self.spread, config = model, mean, spread, model.config
        self.width = self.top = getattr(config, "hidden_size", None) or config.hidden_sizes[-1]
        self.pace = TRANSFORMER_PACE if hasattr(config, "num_attention_heads") else 1.0
        stretches = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if stretches else {}

    def forward(self, pixels: Tensor) -> list[Tensor]:
        mean, spread = (pixels.new_tensor(each)[:, None, None] for each in (self.mean, self.spread))
        states = self.model(pixel_values=(pixels - mean) / spread, **self.options).last_hidden_state
        if states.ndim == 4:
            return [states]
        states, side = states.transpose(1, 2), math.isqrt(int(states.shape[1]))
        patches = states[:, :, -(side**2) :].unflatten(2, (side, side))
        return [patches] if side**2 == states.shape[2] else [patches, states[:, :, :1, None]]

    def pooled(self, maps: list[Tensor]) -> Tensor:
        return maps[-1].mean(dim=(2, 3))

    def train(self, mode: bool = True) -> Self:
        """It keeps the batch statistics of its own training, which our small batches would spoil."""
        return super().train(False)

    def description(self) -> str:
        config = json.loads(self.model.config.to_json_string(use_diff=False)) | {"_name_or_path": ""}
        return json.dumps({"config": config, "mean": self.mean, "spread": self.spread})

    @staticmethod
    def described(description: str) -> "Published":
        """With random weights."""
        saved = json.loads(description)
        return Published(from_config(saved["config"]), saved["mean"], saved["spread"])


def is_for_images(name: str) -> bool:
    with opening(name) as place:
        config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
    return hasattr(config, "num_channels") and not hasattr(config, "vocab_size")


def download(name: str) -> tuple[Published, int]:
    """`hf:NAME` on the hub or in a folder, and the side that it reads: its own, unless `#SIDE` follows."""
    side = name.partition("#")[2]
    if side and not (side.isdecimal() and int(side) >= SMALLEST_SIDE):
        raise GemelError(f"{name} names no side; end it with one of {SMALLEST_SIDE} or more, such as #128.")
    if not is_for_images(name):
        raise GemelError(f"{name} is no image encoder; choose one such as hf:facebook/dinov2-small.")
    with opening(name) as place, seeded(0):
        model = transformers.AutoModel.from_pretrained(
            place, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
        )
        # The settings are read here, because transformers' own image processors need torchvision.
        settings = json.loads(
            Path(transformers.utils.cached_file(place, "preprocessor_config.json")).read_bytes()
        )
    size = settings.get("crop_size") or settings.get("size") or USUAL_SIDE
    own = min(size.values()) if isinstance(size, dict) else size
    backbone = Published(model, settings.get("image_mean", [0.5]), settings.get("image_std", [0.5]))
    return backbone, int(side or own)
