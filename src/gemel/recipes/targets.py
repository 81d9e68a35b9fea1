"""The settings of each target. docs/recipes.md explains them."""

import math
from typing import Any, Literal, Self, cast

from pydantic import ConfigDict, Field, model_validator

from gemel.recipes.settings import OPEN, Settings

Loss = Literal["contrastive", "pair", "triplet", "logistic"]


class TargetSettings(Settings):
    weight: float = Field(default=1.0, gt=0)
    passes: float = Field(default=10, gt=0)


class Words(TargetSettings):
    """Tokens within a window are positive pairs."""

    loss: Literal["logistic", "pair", "triplet"] = "logistic"
    rate: float = Field(default=OPEN, gt=0)
    window: int = Field(default=10, ge=1, le=31)
    context: Literal["document", "sentence"] = "document"
    sample: float = Field(default=3e-5, ge=0)
    negatives: float = Field(default=OPEN, ge=0, allow_inf_nan=True)
    negative_pairs: Literal["anchor", "random"] = "anchor"
    shared: int = Field(default=OPEN, ge=4, le=96, multiple_of=4)
    move_negatives: bool = OPEN
    power: float = Field(default=0.75, ge=0, le=1)
    scale: float = Field(default=OPEN, gt=0)
    offset: float = OPEN
    margin: float = Field(default=OPEN, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.loss == "triplet" and (self.negative_pairs == "random" or self.negatives in (0, math.inf)):
            raise ValueError('the triplet loss needs positives, negatives and negative_pairs = "anchor"')
        if self.move_negatives is False and (self.loss == "triplet" or self.negative_pairs == "random"):
            raise ValueError("the triplet loss and random negative pairs need move_negatives = true")
        return self


class SpanTarget(TargetSettings):
    """A target that reads spans of text."""

    batch: int = Field(default=64, ge=4, le=2048, multiple_of=4)
    span: int = Field(default=64, ge=1, le=1024)
    shortest: int = Field(default=8, ge=1)
    subspans: bool = False


class PairTarget(TargetSettings):
    """A target that scores positive and negative pairs."""

    loss: Loss = "contrastive"
    temperature: float = Field(default=0.3, ge=0.04)
    margin: float = Field(default=0.2, ge=0)
    scale: float = Field(default=1.0, gt=0)
    offset: float = 0.0


class SpanPairs(SpanTarget, PairTarget):
    """A target whose pairs are spans. The kernel can train most of these, at their own `rate`."""

    rate: float = Field(default=0.3, gt=0)
    passes: float = Field(default=30, gt=0)


class Sentences(SpanPairs):
    """Two parts of one document are a positive pair."""

    positives: Literal["spans", "adjacent", "document"] = "spans"
    negatives: Literal["corpus", "document"] = "corpus"
    reach: int = Field(default=1000, ge=2)


class Overlap(SpanPairs):
    """Half the positives are overlapping parts of one sentence, half are adjacent sentences."""


class Members(SpanPairs):
    """Two draws of `items` texts that share a set, or a label, are a positive pair."""

    items: int = Field(default=1, ge=1, le=256)


class Tokens(SpanTarget, PairTarget):
    """Each token's output is paired with its own static vector, and against those of random tokens."""


class Masked(Tokens):
    """As `Tokens`, for a share of the tokens that is hidden from the encoder."""

    hidden: float = Field(default=0.15, gt=0, lt=1)


class NextToken(SpanTarget):
    """Each direction picks the token that it will read next."""

    asked: float = Field(default=0.5, gt=0, le=1)
    frequent: int = Field(default=0, ge=0)


class Pos(SpanTarget):
    """A head tells each token's part of speech from its output."""

    tags: str = ""


class NextSentence(SpanTarget):
    """A decoder writes the next sentence from the vector."""

    vocabulary: int = Field(default=20_000, ge=2)


class PickSentence(SpanTarget):
    """A head tells from three vectors which of two sentences follows the first."""


class MediaTarget(TargetSettings):
    """A target that reads images or spectrograms."""

    batch: int = Field(default=64, ge=4, le=2048, multiple_of=4)
    passes: float = Field(default=100, gt=0)


class Crops(MediaTarget, PairTarget):
    """Two crops of one item are a positive pair. They are shown at `size` times the item's side.

    With `patches`, and a projection head, each cell of the last map is paired with its twin in the other.
    """

    smallest: float = Field(default=0.5, gt=0, le=1)
    largest: float = Field(default=1.0, gt=0, le=1)
    size: float = Field(default=0.75, gt=0, le=1)
    patches: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.smallest > self.largest:
            raise ValueError("the smallest crop must not be larger than the largest")
        return self


class Neighbours(MediaTarget, PairTarget):
    """A slice or frame and the next one are a positive pair."""


class Classes(MediaTarget):
    """A head tells the label from the vector."""


class Reconstruct(MediaTarget):
    """A decoder draws the item from its vector."""


class Denoise(Reconstruct):
    """As `Reconstruct`, but the encoder sees the item with noise of this spread, where 1 is white."""

    noise: float = Field(default=0.15, gt=0, le=1)


class Teacher(SpanTarget):
    """The vectors that a published `model` gives for a sample of the texts or images are predicted."""

    model: str = "auto"
    passes: float = Field(default=30, gt=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model != "auto" and not self.model.startswith("hf:"):
            raise ValueError(f"the teacher must be auto or hf:NAME, not {self.model}")
        return self


def _trained_by(class_name: str) -> Any:
    """Name a class in `gemel.neural.targets`. It is not imported, so that a recipe needs no PyTorch."""
    return Field(default=None, json_schema_extra={"class": class_name})


class Targets(Settings):
    """The table of targets: each one's name, its settings and its class."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    words: Words | None = None  # only the kernel trains it
    sentences: Sentences | None = _trained_by("sentences:Sentences")
    overlap: Overlap | None = _trained_by("sentences:Overlap")
    sets: Members | None = _trained_by("pairs:Sets")
    labels: Members | None = _trained_by("pairs:Labels")
    tokens: Tokens | None = _trained_by("tokens:Tokens")
    masked: Masked | None = _trained_by("tokens:Masked")
    next_token: NextToken | None = _trained_by("tokens:NextToken")
    pos: Pos | None = _trained_by("tokens:Pos")
    next_sentence: NextSentence | None = _trained_by("sentences:NextSentence")
    pick_sentence: PickSentence | None = _trained_by("sentences:PickSentence")
    crops: Crops | None = _trained_by("images:Crops")
    neighbours: Neighbours | None = _trained_by("images:Neighbours")
    classes: Classes | None = _trained_by("images:Classes")
    reconstruct: Reconstruct | None = _trained_by("images:Reconstruct")
    denoise: Denoise | None = _trained_by("images:Denoise")
    teacher: Teacher | None = _trained_by("teacher:Teacher")  # a table has it by least squares

    def named(self) -> dict[str, TargetSettings]:
        return {name.replace("_", "-"): target for name, target in self if target is not None}

    @classmethod
    def class_name(cls, name: str) -> str:
        """Return "module:Class" of the target that a recipe calls `name`."""
        return cast(dict[str, str], cls.model_fields[name.replace("-", "_")].json_schema_extra)["class"]
