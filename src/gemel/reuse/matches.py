"""What a search for reuse gives: passages, the matches between them, and the whole result."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gemel.model import Model

# The ways in which a quotation departs from its source (Bryan 2021, table 4.14).
INSERTION = "insertion"
DELETION = "deletion"
SUBSTITUTION = "substitution"
SEMANTIC = "semantic substitution"
GRAMMATICAL = "grammatical or orthographic substitution"
REORDERING = "changed word order"
REPETITION = "repetition"
CHANGES = (INSERTION, DELETION, SUBSTITUTION, SEMANTIC, GRAMMATICAL, REORDERING, REPETITION)

SAME = "same"


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a book. Lines count from 1 and offsets from 0, in characters of the user's own file."""

    file: str
    line: int
    end_line: int
    start: int
    end: int
    reference: str
    text: str
    before: str = ""
    after: str = ""
    work: str = ""


@dataclass(frozen=True, slots=True)
class Link:
    """Two aligned words, as offsets into the `text` of the source and of the target passage."""

    source_start: int
    source_end: int
    target_start: int
    target_end: int
    kind: str = SAME
    """`SAME`, or how the two differ."""


@dataclass(frozen=True, slots=True)
class Match:
    score: float
    source: Passage
    target: Passage
    changes: tuple[str, ...] = ()
    """Some of `CHANGES`; none for a quotation word for word."""
    links: tuple[Link, ...] = ()
    background: str | None = None
    """The reference of a background passage that has the same words."""


@dataclass(frozen=True)
class Reuse:
    """The result of `find_reuse`."""

    matches: tuple[Match, ...] = field(repr=False)
    """Best first."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """What was searched, under names for people to read: `{"source books": 42, "source words": 962134}`."""
    model: Model | None = None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result, `matches.csv` and `matches.jsonl`. Decisions made in `folder` are kept."""
        from gemel.reuse.saving import save

        save(self, folder)

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> Reuse:
        from gemel.reuse.saving import load

        return load(folder)
