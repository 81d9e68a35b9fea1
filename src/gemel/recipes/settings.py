"""Every setting of a recipe, with its default and its limits."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Similarity = Literal["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"]
Activation = Literal["none", "tanh", "sigmoid"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, ser_json_inf_nan="strings")


class Preparation(Settings):
    """How text becomes tokens."""

    tokeniser: Literal["subwords", "words"] = "subwords"
    vocabulary: int = Field(30_000, ge=1, description="tokens at most")
    min_count: int = Field(5, ge=1, description="how often a word, or a pair to be merged, must occur")
    lowercase: bool = True
    punctuation: bool = Field(True, description="whether signs and emoji are tokens")
    boilerplate: bool = Field(True, description="leave out markup, quoted replies and signatures, if common")
    only_words: tuple[str, ...] = Field((), description="train on these words alone")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.only_words and self.tokeniser != "words":
            raise ValueError('only_words needs tokeniser = "words"')
        return self


class Table(Settings):
    """The encoder: one row a token."""

    width: int = Field(256, ge=2, le=8192)
    activation: Activation = "none"
    spread: float = Field(0.1, gt=0, description="the length of a row before training")
    ngrams: bool = Field(False, description="add the mean of character n-gram rows to each token's row")
    smoothing: float = Field(
        1e-3, ge=0, description="a token of frequency p weighs a / (a + p); 0 for all alike"
    )
    centre: bool = Field(True, description="subtract the corpus's mean vector (cosine and dot only)")
    bits: bool = Field(False, description="round the trained rows to 0 and 1 and store them packed")


class Target(Settings):
    weight: float = Field(1.0, gt=0, description="multiplies the rate")
    rate: float = Field(0.1, gt=0, description="Adagrad's rate at the start; it falls linearly to zero")
    passes: float = Field(
        10, gt=0, description="under a time budget, stop after so many passes over the corpus"
    )


class Words(Target):
    """Tokens within a window are positive pairs."""

    loss: Literal["logistic", "pair", "triplet"] = "logistic"
    window: int = Field(10, ge=1, le=31)
    context: Literal["document", "sentence"] = Field("document", description="what a window may not leave")
    sample: float = Field(
        3e-5, ge=0, description="tokens more frequent than this are thinned out; 0 keeps all"
    )
    negatives: float = Field(
        5, ge=0, allow_inf_nan=True, description="for each positive; inf for negatives only"
    )
    negative_pairs: Literal["anchor", "random"] = Field(
        "anchor", description="a random word with which other"
    )
    shared: int = Field(16, ge=4, le=96, multiple_of=4, description="random words drawn for each block")
    power: float = Field(0.75, ge=0, le=1, description="random words are drawn by their count to this power")
    scale: float = Field(1, gt=0, description="the loss sees scale * similarity - offset")
    offset: float = 2
    margin: float = Field(0.5, ge=0, description="of the triplet loss")
    prior: float = 1e-3

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.loss == "triplet" and (
            self.negative_pairs != "anchor" or not 0 < self.negatives < float("inf")
        ):
            raise ValueError('the triplet loss needs positives, negatives and negative_pairs = "anchor"')
        return self


class Sentences(Target):
    """Two spans of one document are a positive pair, and the rest of the batch are negatives."""

    loss: Literal["contrastive"] = "contrastive"
    span: int = Field(32, ge=1, le=1024, description="tokens at most")
    shortest: int = 32
    reach: int = Field(1000, ge=2, description="both spans lie within so many tokens")
    batch: int = Field(256, ge=4, le=2048, multiple_of=4)
    temperature: float = Field(0.2, ge=0.04)
    prior: float = 1e-3
    thin: float = 0
    by_document: float = 0.5
    scatter: float = 0
    exclusive: float = 0
    rescale: float = 1


class Targets(Settings):
    words: Words | None = None
    sentences: Sentences | None = None

    def named(self) -> dict[str, Target]:
        return {name: target for name, target in self if target is not None}


class Stage(Settings):
    """An encoder trained on its targets for a share of the budget or of the steps."""

    encoder: Literal["table"] = "table"
    similarity: Similarity = "dot"
    share: float = Field(1, gt=0)
    stop_on_collapse: bool = True
    targets: Targets

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.targets.named():
            raise ValueError("a stage needs a target")
        if self.targets.sentences and self.similarity not in ("cosine", "dot"):
            raise ValueError("the sentences target trains a table for cosine only")
        return self
