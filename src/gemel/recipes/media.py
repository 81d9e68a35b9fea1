"""The settings that only images and sounds have. docs/recipes.md explains them."""

import math
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from gemel.data.media.items import Box
from gemel.recipes.settings import Settings

# The ends of the paths of settings that do nothing in a recipe with `media`.
TEXT_ONLY = (
    *(".preparation", ".table", ".span", ".shortest", ".subspans", ".sets.rate", ".labels.rate"),
    *(".layers", ".bidirectional", ".reverse", ".window", ".heads", ".attend", ".output"),
    ".table_rate",
)


class Media(Settings):
    """How files become arrays. A 0 is chosen from the data."""

    kind: Literal["image", "sound"] = "image"
    side: int = Field(default=0, ge=0, le=1024)
    channels: Literal[0, 1, 3] = 0
    crop: tuple[int, ...] = ()
    hertz: int = Field(default=0, ge=0, le=384_000)
    mels: int = Field(default=64, ge=16, le=128)
    frames: int = Field(default=0, ge=0, le=4096)

    @field_validator("crop", mode="before")
    @classmethod
    def _box(cls, value: Any) -> tuple[int, ...]:
        return tuple(Box.of(value)) if value else ()


class Resnet(Settings):
    """The residual CNN. Its widest block has the network's `width`."""

    filters: int = Field(default=0, ge=0, le=2048)
    patch: int = Field(default=0, ge=0, le=16)
    stride: int = Field(default=0, ge=0, le=16)
    levels: int = Field(default=1, ge=1, le=8)
    grid: int = Field(default=2, ge=1, le=8)
    mirror: float = Field(default=0, ge=0, le=0.5)
    projection: int = Field(default=0, ge=0, le=4096)

    def suited_to(self, side: int, channels: int) -> Self:
        """With the `stride` and `patch` that were 0: at most 64 patches a side, of about 30 values each."""
        stride = self.stride or math.ceil(side / 64)
        patch = self.patch or stride + (2 if channels == 3 else 4)
        return self.model_copy(update={"stride": stride, "patch": patch})


class Views(Settings):
    """How an item is changed before the encoder sees it."""

    flips: bool = True
    colour: bool = True
