"""A book: its text, the segments that can be matched, their references, and the way back to the file."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

import regex

from gemel.reuse.matches import Passage

CONTEXT_CHARACTERS = 200  # some lines of verse: enough to tell an allusion from a coincidence
LINE_END = re.compile(r"\r\n|\r|\n")

LINE = re.compile(r"\S[^\n]*")
PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[^\S\n]*\S[^\n]*)*")
WORD = re.compile(r"\w")
REST_OF_WORD = regex.compile(r"(?<=[\p{Cased}\p{M}])[\p{Cased}\p{M}]{1,50}")
LONGEST_PART = 400  # characters of a title or a name; every passage repeats them
SMALL_WORDS = frozenset({"a", "and", "at", "from", "in", "of", "on", "the", "to"})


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

    @staticmethod
    def from_rows(texts: Sequence[str], name: str = "") -> "Book":
        """Return a table with one row for each text, all cited as `name`."""
        starts = accumulate((len(text) + 1 for text in texts), initial=0)
        rows = (Segment(at, at + len(text), False, name) for at, text in zip(starts, texts, strict=False))
        return Book(name, name, "\n".join(texts), tuple(rows), rows=True)

    @cached_property
    def digest(self) -> str:
        """The same for two copies of a text, whatever their names, encodings and line ends."""
        lines = LINE_END.sub("\n", self.text).strip("\ufeff\n ")
        return hashlib.sha256(lines.encode()).hexdigest()

    def passage(self, start: int, end: int) -> Passage:
        """Return `text[start:end]` with its context, its reference and its place in the file."""
        start, end = int(start), int(end)
        segment = self.segments[max(0, bisect_right(self.segments, start, key=attrgetter("start")) - 1)]
        low, high = (segment.start, segment.end) if self.rows else (0, len(self.text))
        before = self.text[max(low, start - CONTEXT_CHARACTERS) : start]
        after = self.text[end : min(high, end + CONTEXT_CHARACTERS)]
        if start - CONTEXT_CHARACTERS > low:
            before = "…" + re.sub(r"^\S{0,30}\s+", "", before)
        if end + CONTEXT_CHARACTERS < high:
            after = re.sub(r"\s+\S{0,30}$", "", after) + "…"
        first, last = self._locate(start), self._locate(max(start, end - 1))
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

    def _locate(self, at: int) -> Anchor:
        anchor = self.anchors[max(0, bisect_right(self.anchors, at, key=attrgetter("at")) - 1)]
        lines = bisect_right(self._line_starts, at) - bisect_right(self._line_starts, anchor.at)
        return Anchor(
            at, anchor.offset + at - anchor.at, anchor.line + lines, anchor.width if at == anchor.at else 1
        )

    @cached_property
    def _line_starts(self) -> list[int]:
        return [found.end() for found in LINE_END.finditer(self.text)]


class Level(IntEnum):
    """The parts of a reference, widest first. A new one ends all that are narrower."""

    VOLUME = 0
    BOOK = 1
    CHAPTER = 2
    SCENE = 3
    SPEAKER = 4
    VERSE = 5
    PAGE = 6  # which only the next page ends


@dataclass(frozen=True, slots=True)
class Cut:
    """A stretch that is not matched. With a `level`, what follows it is cited under `name`."""

    start: int
    end: int
    level: Level | None = None
    name: str = ""


def overlaps(cut: Cut, in_order: Sequence[Cut]) -> bool:
    """Return whether `cut` overlaps one of the sorted cuts, by bisection."""
    at = bisect_right(in_order, cut.start, key=lambda each: each.end)
    return at < len(in_order) and in_order[at].start < cut.end


def normalise_spaces(text: str) -> str:
    """Return `text` with one kind of line end and of space, and every character at its offset."""
    return text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ").replace("\xa0", " ")


def find_paragraphs(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return PARAGRAPH.finditer(text, start, end)


def split_segments(cuts: Iterable[Cut], text: str, title: str) -> tuple[Segment, ...]:
    """Return the paragraphs outside `cuts`, after `normalise_spaces`. They run on until a heading."""
    segments = []
    place: dict[Level, str] = {}
    position, runs_on = 0, False
    for cut in [
        *sorted((_leave_word(cut, text) for cut in cuts), key=attrgetter("start")),
        Cut(len(text), len(text)),
    ]:
        reference = _format_reference(title, place)
        for paragraph in find_paragraphs(text, position, cut.start):
            if WORD.search(paragraph[0]):
                start = paragraph.start()
                segments.append(Segment(start, start + len(paragraph[0].rstrip()), runs_on, reference))
                runs_on = True
        position = max(position, cut.end)
        if cut.level is not None:
            place = {level: name for level, name in place.items() if level < cut.level or level == Level.PAGE}
            place[cut.level] = cut.name[:LONGEST_PART]
            runs_on = runs_on and cut.level >= Level.SPEAKER
    return tuple(segments)


def _leave_word(cut: Cut, text: str) -> Cut:
    """Move a milestone that stands within a word to the word's end, so that the word lies in one segment."""
    rest = REST_OF_WORD.match(text, cut.start) if cut.start == cut.end else None
    return replace(cut, start=rest.end(), end=rest.end()) if rest else cut


def _format_reference(title: str, place: dict[Level, str]) -> str:
    divisions = [name for level, name in sorted(place.items()) if name and level != Level.SPEAKER]
    speaker = place.get(Level.SPEAKER)
    return ", ".join(filter(None, [title, *divisions])) + (f" ({speaker})" if speaker else "")


def tidy_name(name: str) -> str:
    """Return a heading or a speaker as it is cited: on one line, without closing stops, not in capitals."""
    name = " ".join(name.replace("_", " ").split()).strip(" .,:")
    if not name.replace(" and ", " ").isupper():
        return name
    return re.sub(r"[^\W\d](?:[\w'’]*\w)?", _title_case, name)


def _title_case(word: re.Match[str]) -> str:
    if re.fullmatch(r"[IVX]+", word[0]):
        return word[0]
    is_inner = word.start() > 0 and word.string[word.start() - 2].isalnum()
    return word[0].lower() if is_inner and word[0].lower() in SMALL_WORDS else word[0].capitalize()
