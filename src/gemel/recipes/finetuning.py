"""The settings of fine-tuning. docs/recipes.md explains them."""

from typing import Literal

from pydantic import Field

from gemel.recipes.settings import Settings

TRAINED_MERGES = ("recurrent", "attention")
# For a linear model of metadata: about scikit-learn's usual one on standardised columns.
META_REGULARISATION = 0.15


class FineTuning(Settings):
    """A recipe's `[finetune]` table. Its names differ from a stage's, so that an option changes only one."""

    merge: Literal["mean", "mean-var", "minmax", "all", "recurrent", "attention"] = "mean-var"
    subset: int | None = Field(default=None, ge=1)
    head_layers: int = Field(default=2, ge=1, le=8)
    head_width: int = Field(default=128, ge=2, le=8192)
    head_dropout: float = Field(default=0.3, ge=0, lt=1)
    head_rate: float = Field(default=2e-3, gt=0, le=1)
    encoder_pace: float = Field(default=1, ge=0, le=1000)
    validation: float = Field(default=0.15, ge=0, le=0.5)
    patience: int = Field(default=6, ge=1)
