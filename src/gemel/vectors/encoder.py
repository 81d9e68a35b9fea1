"""The `Encoder` protocol, whichever engine trained it, and several encoders joined as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Kind
from gemel.recipes.stages import Shape
from gemel.storage.bundle import Bundle
from gemel.vectors.similarity import l2_normalise, score_pairs

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Parts:
    """The tokens of one text. `text[starts[i]:ends[i]]` became token `i`, whose vector is `vectors[i]`."""

    tokens: tuple[str, ...]
    vectors: Floats  # (tokens, width); a table's are already weighted, and zero for an unknown token
    starts: Ints
    ends: Ints


class Encoder(Protocol):
    """Maps items to vectors. An encoder never changes, so threads can share it."""

    @property
    def kind(self) -> Kind:
        """What its items are: "text", "image" or "sound"."""

    @property
    def width(self) -> int: ...

    @property
    def parameters(self) -> int: ...

    @property
    def similarity(self) -> str:
        """The formula of `vectors.similarity` that scores its vectors, or stands in for a learned one."""

    @property
    def has_learned_similarity(self) -> bool: ...

    @property
    def is_published(self) -> bool:
        """Whether its layers are those of a downloaded model."""

    @property
    def shape(self) -> Shape | None:
        """The architecture of its PyTorch network, or None if it is no such network."""

    @property
    def table(self) -> Encoder | None:
        """The `TableEncoder` that it is, or that lies under its layers."""

    @property
    def members(self) -> tuple[Encoder, ...]:
        """The encoders that it joins, or else itself alone."""

    def encode(self, items: Sequence[Any], *, sublinear_tf: bool = False) -> Floats:
        """Return (items, width). With `sublinear_tf`, a table counts n repeats of a token as 1 + log n."""

    def parts(self, item: Any) -> Parts:
        """Return the vector and the place of each token or patch of one item."""

    def score(self, a: Floats, b: Floats) -> Floats:
        """Return the similarity of vectors that it made, pair by pair. They broadcast."""

    def untrained(self, seed: int, *, keep_table: bool = False) -> Encoder:
        """Return the same architecture with random weights, or with `keep_table` only above the table."""

    def to_bundle(self) -> Bundle: ...


@dataclass(frozen=True, eq=False)
class Joined:
    """The members' vectors side by side, at equal length, so that a cosine is the mean of theirs."""

    members: tuple[Encoder, ...]
    similarity = "cosine"
    has_learned_similarity = is_published = False
    shape = table = None

    @property
    def kind(self) -> Kind:
        return self.members[0].kind

    @property
    def width(self) -> int:
        return sum(member.width for member in self.members)

    @property
    def parameters(self) -> int:
        return sum(member.parameters for member in self.members)

    def encode(self, items: Sequence[Any], *, sublinear_tf: bool = False) -> Floats:
        each = [l2_normalise(member.encode(items, sublinear_tf=sublinear_tf)) for member in self.members]
        vectors: Floats = l2_normalise(np.hstack(each))
        return vectors

    def parts(self, item: Any) -> Parts:
        """Return those of the first member, since each cuts an item in its own way."""
        return self.members[0].parts(item)

    def score(self, a: Floats, b: Floats) -> Floats:
        return np.asarray(score_pairs(self.similarity, a, b))

    def untrained(self, seed: int, *, keep_table: bool = False) -> Joined:
        return Joined(tuple(member.untrained(seed, keep_table=keep_table) for member in self.members))

    def to_bundle(self) -> Bundle:
        return Bundle("joined", parts={str(i): member.to_bundle() for i, member in enumerate(self.members)})
