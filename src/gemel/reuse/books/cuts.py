"""What is left out of a text, and the segments that remain, each with its reference."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gemel.reuse.books.book import Segment

LINE = re.compile(r"\S[^\n]*")
PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[^\S\n]*\S[^\n]*)*")
WORD = re.compile(r"\w")
LONGEST_PART = 400  # characters of a title or a name; every passage repeats them
SMALL_WORDS = frozenset({"a", "and", "at", "from", "in", "of", "on", "the", "to"})


class Level(IntEnum):
    """The parts of a reference, widest first. A new one ends all that are narrower."""

    VOLUME = 0
    BOOK = 1
    CHAPTER = 2
    SCENE = 3
    SPEAKER = 4
    VERSE = 5


@dataclass(frozen=True, slots=True)
class Cut:
    """A stretch that is not matched. With a `level`, what follows it is cited under `name`."""

    start: int
    end: int
    level: Level | None = None
    name: str = ""


def overlaps(cut: Cut, in_order: Sequence[Cut]) -> bool:
    at = bisect_right(in_order, cut.start, key=lambda each: each.end)
    return at < len(in_order) and in_order[at].start < cut.end


def levelled(text: str) -> str:
    """`text` with one kind of line end and of space, and every character still in its place."""
    return text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ").replace("\xa0", " ")


def paragraphs(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return PARAGRAPH.finditer(text, start, end)


def segments_between(cuts: Iterable[Cut], text: str, title: str) -> tuple[Segment, ...]:
    """The paragraphs of a levelled text outside `cuts`. They run on until a heading stops them."""
    segments = []
    place: dict[Level, str] = {}
    position, runs_on = 0, False
    for cut in [*sorted(cuts, key=lambda cut: cut.start), Cut(len(text), len(text))]:
        reference = _reference(title, place)
        for paragraph in paragraphs(text, position, cut.start):
            if WORD.search(paragraph[0]):
                start = paragraph.start()
                segments.append(Segment(start, start + len(paragraph[0].rstrip()), runs_on, reference))
                runs_on = True
        position = max(position, cut.end)
        if cut.level is not None:
            place = {level: name for level, name in place.items() if level < cut.level}
            place[cut.level] = cut.name[:LONGEST_PART]
            runs_on = runs_on and cut.level >= Level.SPEAKER
    return tuple(segments)


def _reference(title: str, place: dict[Level, str]) -> str:
    divisions = [name for level, name in place.items() if name and level != Level.SPEAKER]
    speaker = place.get(Level.SPEAKER)
    return ", ".join(filter(None, [title, *divisions])) + (f" ({speaker})" if speaker else "")


def tidy_name(name: str) -> str:
    """A heading or a speaker as it is cited: on one line, without closing stops, and not in capitals."""
    name = " ".join(name.replace("_", " ").split()).strip(" .,:")
    if not name.replace(" and ", " ").isupper():
        return name
    return re.sub(r"[^\W\d](?:[\w'’]*\w)?", _cased, name)


def _cased(word: re.Match[str]) -> str:
    if re.fullmatch(r"[IVX]+", word[0]):
        return word[0]
    is_inner = word.start() > 0 and word.string[word.start() - 2].isalnum()
    return word[0].lower() if is_inner and word[0].lower() in SMALL_WORDS else word[0].capitalize()
