"""Several encoders as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gemel.data.media import Kind
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats, Parts
from gemel.vectors.similarity import l2_normalise, score_pairs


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
        return Joined(tuple(member.untrained(seed) for member in self.members))

    def to_bundle(self) -> Bundle:
        return Bundle("joined", parts={str(i): member.to_bundle() for i, member in enumerate(self.members)})
