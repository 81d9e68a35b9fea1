"""What a teacher has made of a sample of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gemel.vectors.encoder import Floats


@dataclass(frozen=True, eq=False)
class TeacherVectors:
    items: Sequence[Any]  # passages of text, or the numbers of a corpus's images
    vectors: Floats  # (items, the teacher's width), centred and at unit length
