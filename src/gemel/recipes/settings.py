"""The settings of preparation and of the table, with defaults and limits. docs/recipes.md explains them.

A setting whose default is `OPEN` depends on the similarity and the loss; `Recipe.resolved` fills it in.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Similarity = Literal["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"]
Activation = Literal["none", "tanh", "sigmoid"]
OPEN: Any = None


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


class Table(Settings):
    """The encoder: one row a token."""

    width: int = Field(default=256, ge=2, le=8192)
    activation: Activation = OPEN
    spread: float = Field(default=OPEN, gt=0)
    ngrams: bool = False
    smoothing: float = Field(default=5e-3, ge=0)
    centre: bool = True
    bits: bool = False
