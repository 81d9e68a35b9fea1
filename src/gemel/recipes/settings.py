"""The settings beside a recipe's stages, with defaults and limits. docs/recipes.md explains them.

A setting whose default is `OPEN` depends on the similarity and the loss; `Recipe.resolve` fills it in.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from gemel.data.media.items import Box

Similarity = Literal["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"]
Activation = Literal["none", "tanh", "sigmoid"]
OPEN: Any = None
TRAINED_MERGES = ("recurrent", "attention")
# For a linear model of metadata: about scikit-learn's usual one on standardised columns.
META_REGULARISATION = 0.15

# These were measured on English Wikipedia, so that changing the similarity or the loss takes one option.
_TABLE: dict[str, dict[str, Any]] = {
    "dot": {"activation": "none", "spread": 0.03},
    "cosine": {"activation": "none", "spread": 0.06},
    "euclidean": {"activation": "sigmoid", "spread": 0.25},
    "jaccard": {"activation": "sigmoid", "spread": 0.25},
    "weighted-jaccard": {"activation": "sigmoid", "spread": 0.25},
}

_PLAIN = {"scale": 1.0, "offset": 0.0, "margin": 0.0, "negatives": 1.0, "shared": 16}
_WORDS: dict[tuple[str, str], dict[str, float]] = {
    ("dot", "logistic"): {"rate": 0.1, "offset": 2, "negatives": 10, "shared": 32},
    ("dot", "pair"): {"rate": 0.05, "negatives": 3},
    ("dot", "triplet"): {"rate": 0.13, "margin": 1},
    ("cosine", "logistic"): {"rate": 0.15, "scale": 10, "offset": 3, "negatives": 10},
    ("cosine", "pair"): {"rate": 0.1, "negatives": 5},
    ("cosine", "triplet"): {"rate": 0.15, "margin": 0.3},
    ("euclidean", "logistic"): {"rate": 0.7, "scale": 30, "offset": 24, "negatives": 10},
    ("euclidean", "pair"): {"rate": 1},
    ("euclidean", "triplet"): {"rate": 0.7, "margin": 0.03},
    ("jaccard", "logistic"): {"rate": 1, "scale": 20, "offset": 12, "negatives": 10},
    ("jaccard", "pair"): {"rate": 1, "negatives": 5},
    ("jaccard", "triplet"): {"rate": 1, "margin": 0.08},
    ("weighted-jaccard", "logistic"): {"rate": 1, "scale": 20, "offset": 12, "negatives": 10},
    ("weighted-jaccard", "pair"): {"rate": 1},
    ("weighted-jaccard", "triplet"): {"rate": 0.7, "margin": 0.08},
}


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, ser_json_inf_nan="strings", serialize_by_alias=True
    )


class Preparation(Settings):
    """How text becomes tokens."""

    tokeniser: Literal["subwords", "words"] = "subwords"
    vocabulary: int = Field(default=30_000, ge=1)
    min_count: int = Field(default=5, ge=1)
    lowercase: bool = True
    punctuation: bool = True
    boilerplate: bool = True
    only_words: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.only_words and self.tokeniser != "words":
            raise ValueError('only_words needs tokeniser = "words", as in the recipe words')
        return self


class TableSettings(Settings):
    """The encoder: one row a token."""

    width: int = Field(default=256, ge=2, le=8192)
    activation: Activation = OPEN
    spread: float = Field(default=OPEN, gt=0)
    ngrams: bool = False
    smoothing: float = Field(default=5e-3, ge=0)
    centre: bool = True
    bits: bool = False


class Media(Settings):
    """How files become arrays. A 0 is chosen from the data."""

    kind: Literal["image", "sound"] = "image"
    side: int = Field(default=0, ge=0, le=1024)
    channels: Literal[0, 1, 3] = 0
    scaling: Literal["corpus", "image"] = "corpus"
    crop: tuple[int, ...] = ()
    hertz: int = Field(default=0, ge=0, le=384_000)
    mels: int = Field(default=64, ge=16, le=128)
    frames: int = Field(default=0, ge=0, le=4096)

    @field_validator("crop", mode="before")
    @classmethod
    def _box(cls, value: Any) -> tuple[int, ...]:
        return tuple(Box.parse(value)) if value else ()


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


def default_table(similarity: str) -> dict[str, Any]:
    return _TABLE[similarity]


def default_network(encoder: str, similarity: str, frozen: bool) -> dict[str, Any]:
    bounded = similarity in ("euclidean", "jaccard", "weighted-jaccard") and encoder != "table"
    defaults = {"activation": "sigmoid" if bounded else "none", "rate": 2e-3}
    if encoder.startswith("hf:"):  # its output stays open for the model's own pooling
        return defaults if frozen else defaults | {"rate": 2e-5}
    if encoder == "resnet":
        return defaults
    return defaults | {"output": "mean" if encoder == "table" else "max"}


def default_words(similarity: str, loss: str, negative_pairs: str) -> dict[str, Any]:
    # Moving a random word by the pushes of a whole block only shakes it. But two random words have
    # no other partner to move, and a triplet diverges if it is pulled on one side only.
    """Return the `words` target's open settings for this similarity and loss."""
    move_negatives = loss == "triplet" or negative_pairs == "random"
    return {**_PLAIN, **_WORDS[similarity, loss], "move_negatives": move_negatives}
