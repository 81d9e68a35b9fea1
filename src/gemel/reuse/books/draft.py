"""Collecting the text of a marked-up file, piece by piece, with the place that each piece came from."""

from dataclasses import dataclass, field

from gemel.reuse.books.book import Anchor
from gemel.reuse.books.cuts import Cut, Level, tidy_name
from gemel.reuse.books.headings import heading_cuts

LONGEST_NAME = 60  # characters of a heading in a reference


@dataclass
class Draft:
    pieces: list[str] = field(default_factory=list)
    anchors: list[Anchor] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    length: int = 0
    paragraph: int = 1
    _gap: str = ""
    _joining: bool = False

    def add(self, text: str, line: int | None = None, offset: int | None = None, width: int = 1) -> None:
        """Runs of white space become one space. A file without lines has its paragraphs counted instead."""
        words = text.strip()
        if text[:1].isspace():
            self.part(" ")
        if not words:
            return
        if self.length and not self._joining:
            self.paragraph += self._gap == "\n\n"
            self._append(self._gap)
        self._gap, self._joining = " " if text[-1].isspace() else "", False
        place = self.length if offset is None else offset + len(text) - len(text.lstrip())
        self.anchors.append(
            Anchor(self.length, place, line or self.paragraph, 1 if offset is None else width)
        )
        self._append(words.replace("\r", " ").replace("\n", " "))

    def add_entity(self, text: str, line: int | None, offset: int | None, width: int) -> None:
        """Each character of what an entity stands for has the place of the whole entity."""
        for character in text:
            self.add(character, line, offset, width)

    def part(self, gap: str) -> None:
        """Put at least a space, a line end or a blank line before the next piece."""
        self._gap = max(self._gap, gap, key=("", " ", "\n", "\n\n").index)

    def join(self) -> None:
        """The next piece ends the word that the last one began."""
        self._joining = True

    def name_since(self, count: int) -> str:
        """The text after the first `count` pieces, as it would be cited."""
        line = " ".join("".join(self.pieces[count:]).split())
        return tidy_name(line if len(line) <= LONGEST_NAME else line[:LONGEST_NAME] + "…")

    def cut_since(self, count: int, level: Level | None = None) -> None:
        """Leave out the text after the first `count` pieces. With a `level`, it names what follows."""
        if text := "".join(self.pieces[count:]).lstrip():
            span = (self.length - len(text), self.length)
            named = heading_cuts(" ".join(text.split()), *span) if level == Level.CHAPTER else []
            self.cuts += named or [Cut(*span, level, self.name_since(count))]

    def _append(self, piece: str) -> None:
        self.pieces.append(piece)
        self.length += len(piece)
