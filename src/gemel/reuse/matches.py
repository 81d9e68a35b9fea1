"""The records of a match: two passages, their aligned words, and how they differ."""

from dataclasses import dataclass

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
    """A passage of a target that may quote a passage of a source."""

    score: float
    source: Passage
    target: Passage
    changes: tuple[str, ...] = ()
    """Some of `CHANGES`; none for a quotation word for word."""
    links: tuple[Link, ...] = ()
    background: str | None = None
    """The reference of a background passage that has the same words."""
