"""A book: its text, the stretches that can be matched, and the way back to the user's file."""

import hashlib
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from gemel.reuse.matches import Passage

CONTEXT_CHARACTERS = 200  # some lines of verse: enough to tell an allusion from a coincidence
LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Segment:
    """A paragraph, a speech, a verse or a row, as offsets into `Book.text`."""

    start: int
    end: int
    runs_on: bool
    """A quotation may begin in the segment before and go on here."""
    reference: str


@dataclass(frozen=True, slots=True)
class Anchor:
    """The character `at` of `Book.text` stands at `offset` and on `line` in the user's file."""

    at: int
    offset: int
    line: int
    width: int = 1
    """How many characters the file spends on this one: more than one for an entity."""


@dataclass(frozen=True)
class Book:
    file: str
    title: str
    text: str = field(repr=False)
    """Plain text as decoded, with its line ends and byte-order mark; of other formats, the text in them."""
    segments: tuple[Segment, ...] = field(repr=False)
    anchors: tuple[Anchor, ...] = field(default=(Anchor(0, 0, 1),), repr=False)
    """From each anchor to the next, the text and the file keep step."""
    rows: bool = False
    """The segments are the rows of a table, so that one is no context for another."""
    columns: tuple[str, ...] = ()
    """All the columns of a table."""

    @cached_property
    def digest(self) -> str:
        """The same for two copies of a text, whatever their names, encodings and line ends."""
        lines = LINE_END.sub("\n", self.text).strip("\ufeff\n ")
        return hashlib.sha256(lines.encode()).hexdigest()

    def passage(self, start: int, end: int) -> Passage:
        """`text[start:end]` with its context, its reference and its place in the file."""
        start, end = int(start), int(end)
        segment = self.segments[max(0, bisect_right(self.segments, start, key=attrgetter("start")) - 1)]
        low, high = (segment.start, segment.end) if self.rows else (0, len(self.text))
        before = self.text[max(low, start - CONTEXT_CHARACTERS) : start]
        after = self.text[end : min(high, end + CONTEXT_CHARACTERS)]
        if start - CONTEXT_CHARACTERS > low:
            before = "…" + re.sub(r"^\S{0,30}\s+", "", before)
        if end + CONTEXT_CHARACTERS < high:
            after = re.sub(r"\s+\S{0,30}$", "", after) + "…"
        first, last = self._in_file(start), self._in_file(max(start, end - 1))
        return Passage(
            file=self.file,
            line=first.line,
            end_line=last.line,
            start=first.offset,
            end=last.offset + (last.width if end > start else 0),
            reference=segment.reference,
            text=self.text[start:end],
            before=before.lstrip("\ufeff"),
            after=after,
            work=self.title,
        )

    def _in_file(self, at: int) -> Anchor:
        anchor = self.anchors[max(0, bisect_right(self.anchors, at, key=attrgetter("at")) - 1)]
        lines = bisect_right(self._line_starts, at) - bisect_right(self._line_starts, anchor.at)
        return Anchor(
            at, anchor.offset + at - anchor.at, anchor.line + lines, anchor.width if at == anchor.at else 1
        )

    @cached_property
    def _line_starts(self) -> list[int]:
        return [found.end() for found in LINE_END.finditer(self.text)]
