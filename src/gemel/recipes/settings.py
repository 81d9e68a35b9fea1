"""Every setting of a recipe, with its default and its limits. docs/recipes.md explains them.

A setting whose default is `OPEN` depends on the similarity and the loss; `Recipe.resolved` fills it in.
"""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Similarity = Literal["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"]
Activation = Literal["none", "tanh", "sigmoid"]
OPEN: Any = None


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, ser_json_inf_nan="strings")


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


class Table(Settings):
    """The encoder: one row a token."""

    width: int = Field(default=256, ge=2, le=8192)
    activation: Activation = OPEN
    spread: float = Field(default=OPEN, gt=0)
    ngrams: bool = False
    smoothing: float = Field(default=5e-3, ge=0)
    centre: bool = True
    bits: bool = False


class Target(Settings):
    weight: float = Field(default=1.0, gt=0)
    rate: float = Field(default=OPEN, gt=0)
    passes: float = Field(default=10, gt=0)


class Words(Target):
    """Tokens within a window are positive pairs."""

    loss: Literal["logistic", "pair", "triplet"] = "logistic"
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


class Sentences(Target):
    """Two spans of one document are a positive pair, and the rest of the batch are negatives."""

    loss: Literal["contrastive"] = "contrastive"
    rate: float = Field(default=0.3, gt=0)
    passes: float = Field(default=30, gt=0)
    span: int = Field(default=64, ge=1, le=1024)
    shortest: int = Field(default=8, ge=1)
    reach: int = Field(default=1000, ge=2)
    batch: int = Field(default=64, ge=4, le=2048, multiple_of=4)
    temperature: float = Field(default=0.3, ge=0.04)


class Targets(Settings):
    words: Words | None = None
    sentences: Sentences | None = None

    def named(self) -> dict[str, Target]:
        return {name: target for name, target in self if target is not None}


class Stage(Settings):
    """An encoder trained on its targets for a share of the budget or of the steps."""

    encoder: Literal["table"] = "table"
    similarity: Similarity = "dot"
    share: float = Field(default=1, gt=0)
    stop_on_collapse: bool = True
    targets: Targets

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.targets.named():
            raise ValueError("a stage needs a target")
        if self.targets.sentences and self.similarity not in ("cosine", "dot"):
            raise ValueError("the sentences target trains for cosine only, so choose the recipe words")
        return self
