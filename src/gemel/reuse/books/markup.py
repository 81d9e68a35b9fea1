"""Marked-up files as trees, and collecting their text with the place in the file of each piece."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from gemel.reuse.books.book import Anchor, Cut, Level, tidy_name
from gemel.reuse.books.headings import parse_heading

LONGEST_NAME = 60  # characters of a heading in a reference
LINE_BREAKS = {"br", "lb", "l", "p"}
FINAL_HYPHEN = re.compile(r"(?<!-)[-\u2010¬⸗]$")


@dataclass(frozen=True, slots=True)
class Piece:
    """Text from one line of a file. In a file without lines of its own, it has no place."""

    text: str
    line: int | None = None
    offset: int | None = None
    width: int = 1
    """How many characters the file spends on each of this text: more than one for an entity."""


@dataclass(slots=True, eq=False)
class Node:
    """An element of HTML or XML. Unlike ElementTree's, its text knows its place in the file."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Node | Piece] = field(default_factory=list)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def add_entity(self, text: str, line: int | None, offset: int | None, width: int) -> None:
        """Each character of what an entity stands for has the place of the whole entity."""
        self.children += (Piece(character, line, offset, width) for character in text)

    def elements(self, *tags: str) -> list[Node]:
        """Return the child elements with these tags, or all."""
        return [each for each in self.children if isinstance(each, Node) and (not tags or each.tag in tags)]

    def walk(self) -> Iterator[Node | Piece]:
        """Yield everything inside, in the order of the file."""
        waiting = self.children[::-1]
        while waiting:
            yield (each := waiting.pop())
            waiting += each.children[::-1] if isinstance(each, Node) else ()

    def find(self, *tags: str) -> Iterator[Node]:
        """Yield the elements inside that have these tags."""
        return (each for each in self.walk() if isinstance(each, Node) and each.tag in tags)

    def text(self) -> str:
        """Return the text inside, on one line."""
        texts = (e.text if isinstance(e, Piece) else " " * (e.tag in LINE_BREAKS) for e in self.walk())
        return " ".join("".join(texts).split())


def shorten_name(text: str) -> str:
    """Return a heading or a speaker as it is cited."""
    return tidy_name(text if len(text) <= LONGEST_NAME else text[:LONGEST_NAME] + "…")


@dataclass
class TextBuilder:
    """Collects a book's text piece by piece, with its anchors and cuts."""

    anchors: list[Anchor] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    length: int = 0
    _texts: list[str] = field(default_factory=list)
    _paragraph: int = 1
    _gap: str = ""
    _joining: bool = False

    def text(self) -> str:
        return "".join(self._texts)

    @property
    def is_at_line_start(self) -> bool:
        return not self.length or "\n" in self._gap

    def add(self, piece: Piece) -> None:
        """White space around a piece becomes one space. A file without lines has its paragraphs counted."""
        text, words = piece.text, piece.text.strip()
        if text[:1].isspace():
            self.separate("\n" if text == "\n" and self._ends_in_hyphen() else " ")
        if not words:
            return
        if self.length and not self._joining:
            self._paragraph += self._gap == "\n\n"
            self._append(self._gap)
        self._gap, self._joining = " " if text[-1].isspace() else "", False
        if piece.offset is None:
            self.anchors.append(Anchor(self.length, self.length, self._paragraph))
        else:
            offset = piece.offset + len(text) - len(text.lstrip())
            self.anchors.append(Anchor(self.length, offset, piece.line or 1, piece.width))
        self._append(words.replace("\r", " ").replace("\n", " "))

    def separate(self, gap: str) -> None:
        """Put at least a space, a line end or a blank line before the next piece."""
        self._gap = max(self._gap, gap, key=("", " ", "\n", "\n\n").index)

    def join(self) -> None:
        """The next piece ends the word that the last one began. A hyphen keeps its line end instead."""
        self._joining = not self._ends_in_hyphen()
        self.separate("\n")

    def mark(self, level: Level, name: str) -> None:
        """Cite what follows under `name`."""
        self.cuts.append(Cut(self.length, self.length, level, name))

    def cut_since(self, start: int, level: Level | None = None, name: str = "") -> None:
        """Leave out what was added since the text had the length `start`."""
        if self.length > start:
            self.cuts.append(Cut(self._first_after(start), self.length, level, name))

    def cut_heading(self, start: int, title: str) -> None:
        """Leave out a heading. What follows is cited by the divisions that it numbers, or by its name."""
        if self.length > start:
            span = self._first_after(start), self.length
            self.cuts += parse_heading(title, *span) or [Cut(*span, Level.CHAPTER, shorten_name(title))]

    def _first_after(self, start: int) -> int:
        """Return the offset of the first piece that was added since the text had the length `start`."""
        return self.anchors[bisect_left(self.anchors, start, key=attrgetter("at"))].at

    def _ends_in_hyphen(self) -> bool:
        return bool(self._texts and FINAL_HYPHEN.search(self._texts[-1][-2:]))

    def _append(self, text: str) -> None:
        self._texts.append(text)
        self.length += len(text)
