"""A stage: an encoder, a similarity and targets, and which engine trains them."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from gemel.recipes.settings import OPEN, Activation, Settings, Similarity
from gemel.recipes.targets import Sentences, SpanPairs, Targets, TargetSettings

# Each one's layers in `gemel.neural`. They are named, not imported, so that a recipe needs no PyTorch.
ENCODERS = {
    "table": "text.layers:Layers",
    "gru": "text.layers:Gru",
    "lstm": "text.layers:Lstm",
    "conv": "text.layers:Convolution",
    "attention": "text.layers:Attention",
    "resnet": "vision.resnet:Residual",
}
PUBLISHED = "hf:"
Output = Literal["last", "first", "sum", "max", "mean", "early-rms", "mean-var", "minmax", "all"]
_SIGMOID = ("sigmoid", OPEN)


class Network(Settings):
    """The layers of a stage that PyTorch trains, and their optimiser."""

    width: int = Field(default=256, ge=2, le=8192)
    layers: int = Field(default=1, ge=1, le=48)
    bottleneck: int = Field(default=0, ge=0, le=8192)
    bidirectional: bool = False
    reverse: bool = False
    window: int = Field(default=3, ge=1, le=31)
    heads: int = Field(default=4, ge=1)
    attend: bool = False
    dense: int = Field(default=0, ge=0, le=8192)
    activation: Activation = OPEN
    output: Output = OPEN
    beside: float = Field(default=0, ge=0, lt=1)
    whiten: int = Field(default=0, ge=0, le=8192)
    distance: bool = False
    frozen: bool = False
    dropout: float = Field(default=0, ge=0, lt=1)
    optimiser: Literal["adamw", "muon"] = "adamw"
    rate: float = Field(default=OPEN, gt=0)
    table_rate: float = Field(default=0.1, gt=0)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    @property
    def whitens(self) -> bool:
        """Whether there is a table's vector beside the layers, and it is whitened."""
        return self.whiten > 0 and self.beside > 0


class Resnet(Settings):
    """The residual CNN. Its widest block has the network's `width`."""

    filters: int = Field(default=0, ge=0, le=2048)
    growth: int = Field(default=3, ge=1, le=32)
    patch: int = Field(default=0, ge=0, le=16)
    stride: int = Field(default=0, ge=0, le=16)
    levels: int = Field(default=1, ge=1, le=8)
    grid: int = Field(default=2, ge=1, le=8)
    components: int = Field(default=0, ge=0, le=4096)
    mirror: float = Field(default=0, ge=0, le=0.5)
    projection: int = Field(default=0, ge=0, le=4096)

    def suited_to(self, side: int, channels: int) -> Self:
        """Return a copy with `stride` and `patch` set: at most 64 patches a side, of about 30 values each."""
        stride = self.stride or math.ceil(side / 64)
        patch = self.patch or stride + (4 if channels == 1 else 2)
        return self.model_copy(update={"stride": stride, "patch": patch})


class Views(Settings):
    """How an item is changed before the encoder sees it."""

    flips: bool = True
    colour: bool = True


class Shape(Settings):
    """What an encoder is, apart from its weights."""

    encoder: str = "table"
    similarity: Similarity | Literal["learned"] = "dot"
    network: Network | None = None
    resnet: Resnet | None = None

    @property
    def settings(self) -> Network:
        return self.network or Network()

    @property
    def published(self) -> bool:
        return self.encoder.startswith(PUBLISHED)

    @property
    def scored_by(self) -> Similarity:
        """The formula for the trained vectors."""
        return "cosine" if self.similarity in ("dot", "learned") else self.similarity

    @property
    def gives_table(self) -> bool:
        """Whether the result is a plain table, which needs no PyTorch."""
        network = self.settings
        plain = network.output in (OPEN, "mean") and network.activation in (OPEN, "none")
        extras = network.bottleneck or network.dense or network.attend or network.beside
        return self.encoder == "table" and plain and not extras and self.similarity != "learned"

    @property
    def takes_taught_columns(self) -> bool:
        """Whether a teacher adds columns to its table. Else its layers predict the teacher's vectors."""
        return self.gives_table or self.settings.whitens


class Stage(Shape):
    """An encoder trained on its targets for a share of the budget or of the steps."""

    share: float = Field(default=1, gt=0)
    columns: float = Field(default=1, gt=0, le=1)
    stop_on_collapse: bool = True
    views: Views | None = None
    targets: Targets

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.encoder not in ENCODERS and not self.published:
            raise ValueError(f"the encoder must be {', '.join(ENCODERS)} or {PUBLISHED}NAME")
        if not self.targets.named():
            raise ValueError("a stage needs a target")
        if self.targets.words and (self.published or self.similarity == "learned"):
            raise ValueError("the words target needs a table of gemel's and a similarity that is not learned")
        if list(self.targets.named()) == ["words"] and not self.gives_table:
            raise ValueError("the words target trains the table alone, so layers need another")
        if list(self.targets.named()) == ["teacher"] and self.takes_taught_columns:
            raise ValueError("a teacher adds columns to a table, whose own columns need another target")
        sentences = self.targets.sentences
        if sentences and sentences.negatives == "document" and sentences.positives != "adjacent":
            raise ValueError('negatives from the document need positives = "adjacent"')
        if self.columns < 1 and not self.in_kernel:
            raise ValueError("only the kernel trains some columns alone, so set columns = 1")
        if self.targets.next_token and not self._reads_one_way:
            raise ValueError("the next-token target needs a gru or lstm whose directions have not been mixed")
        if self.network:
            self._check_network(self.network)
        return self

    def _check_network(self, network: Network) -> None:
        if (self.encoder == "attention" or network.attend) and network.width % network.heads:
            raise ValueError("the network's width must be a multiple of its heads")
        if network.attend and network.output == "last":
            raise ValueError("self-attention on top has no last state, so choose another output")
        if network.bidirectional and network.width % 2:
            raise ValueError("two directions need an even width")
        if "jaccard" in self.similarity and self.encoder != "table" and network.activation not in _SIGMOID:
            raise ValueError(f'{self.similarity} needs activation = "sigmoid"')
        if network.beside and (self.published or self.similarity not in ("cosine", "dot")):
            raise ValueError("beside needs a table of gemel's and the similarity cosine")
        if network.bottleneck and self.published:
            raise ValueError("a bottleneck needs a table of gemel's")
        if network.frozen and self.targets.words:
            raise ValueError("the words target cannot train a frozen table")
        if network.frozen and not network.dense and (self.published or self.encoder in ("table", "resnet")):
            raise ValueError("a frozen encoder needs a dense layer on top, or nothing is trained")

    @property
    def in_kernel(self) -> bool:
        return self.gives_table and all(self._kernel_trains(*each) for each in self.targets.named().items())

    @property
    def needs_sentences(self) -> bool:
        words = self.targets.words
        return (
            self.network is not None
            or self.targets.overlap is not None
            or (words is not None and words.context == "sentence")
        )

    @property
    def _reads_one_way(self) -> bool:
        """Whether each output has seen only the tokens on one side."""
        network = self.settings
        mixed = network.attend or (network.bidirectional and (network.layers > 1 or network.dense))
        return self.encoder in ("gru", "lstm") and not mixed

    @property
    def sentences_a_text(self) -> int:
        """How many sentences some text must have for the targets to find examples."""
        targets = self.targets
        if targets.sentences and targets.sentences.positives != "spans":
            return 3 if targets.sentences.negatives == "document" else 2
        return 2 if targets.next_sentence or targets.pick_sentence else 1

    def _kernel_trains(self, name: str, target: TargetSettings) -> bool:
        if not isinstance(target, SpanPairs):
            return name in ("words", "teacher")
        if isinstance(target, Sentences) and (target.positives, target.negatives) != ("spans", "corpus"):
            return False
        return name != "labels" and target.loss == "contrastive" and self.similarity in ("cosine", "dot")
