"""What every encoder offers, whichever engine trained it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gemel.storage.folder import Bundle

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Parts:
    """The tokens of one text. `text[starts[i]:ends[i]]` became token `i`, whose vector is `vectors[i]`."""

    tokens: tuple[str, ...]
    vectors: Floats  # (tokens, width); a table's are already weighted, and zero for an unknown token
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


class Encoder(Protocol):
    """Items -> vectors. An encoder never changes, so threads can share it."""

    @property
    def kind(self) -> str:
        """What its items are: "text", "image" or "sound"."""

    @property
    def width(self) -> int: ...

    @property
    def similarity(self) -> str:
        """The formula of `vectors.similarity` that scores its vectors."""

    @property
    def parameters(self) -> int: ...

    def encode(self, items: Sequence[Any], *, damped: bool = False) -> Floats:
        """(items, width). With `damped`, a table counts a token that a text has n times as 1 + log n."""

    def parts(self, item: Any) -> Parts: ...

    def untrained(self, seed: int) -> "Encoder":
        """The same shape with nothing learned."""

    def to_bundle(self) -> Bundle: ...
