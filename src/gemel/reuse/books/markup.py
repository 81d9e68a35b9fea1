"""Extracting the text of marked-up files, with the place in the file of each piece.

A pattern finds the tags of HTML, since `html.parser` can take quadratic time.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from html import unescape

from gemel.reuse.books.book import LINE_END, Anchor, Cut, Level, tidy_name
from gemel.reuse.books.headings import parse_heading

LONGEST_NAME = 60  # characters of a heading in a reference

HEADINGS = {"h1": Level.CHAPTER, "h2": Level.CHAPTER, "h3": Level.CHAPTER, "h4": None, "h5": None, "h6": None}
BLOCKS = {"p", "div", "blockquote", "li", "tr", "section", "pre", "dd", "dt", "hr", "body", *HEADINGS}
GAPS = {"br": "\n", "td": " ", "th": " ", **dict.fromkeys(BLOCKS, "\n\n")}
HIDDEN = {"title", "nav", "rt", "rp"}
HIDDEN_CLASSES = {"pagenum", "pageno", "noteref", "fnanchor", "pagebreak"}  # these interrupt a sentence
# What has no end runs to the end of the page, and a tag stops at the next, so nothing is scanned twice.
MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=code)\b[^<>]*+>|\Z)"
    r"""|<(?P<closing>/)?(?P<tag>[a-z][^\s/<>]*+)(?P<rest>(?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+)>"""
    r"|<!\[CDATA\[|\]\]>|<[!?][^<>]*+>|(?P<entity>&(?:#\d{1,8}|#x[\da-f]{1,8}|[a-z][a-z\d]{1,31});?)",
    re.IGNORECASE | re.DOTALL,
)
CLASSES = re.compile(r"""\s(?:class|epub:type)\s*+=\s*+("[^"]*+|'[^']*+|[\w-]++)""", re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*+)(\r\n?|\n)?")


@dataclass
class TextBuilder:
    """Collects a book's text piece by piece, with its anchors and cuts."""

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
            self.separate(" ")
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

    def separate(self, gap: str) -> None:
        """Put at least a space, a line end or a blank line before the next piece."""
        self._gap = max(self._gap, gap, key=("", " ", "\n", "\n\n").index)

    def join(self) -> None:
        """The next piece ends the word that the last one began."""
        self._joining = True

    def name_since(self, count: int) -> str:
        """Return the text after the first `count` pieces, as it would be cited."""
        line = " ".join("".join(self.pieces[count:]).split())
        return tidy_name(line if len(line) <= LONGEST_NAME else line[:LONGEST_NAME] + "…")

    def cut_since(self, count: int, level: Level | None = None) -> None:
        """Leave out the text after the first `count` pieces. With a `level`, it names what follows."""
        if text := "".join(self.pieces[count:]).lstrip():
            span = (self.length - len(text), self.length)
            named = parse_heading(" ".join(text.split()), *span) if level == Level.CHAPTER else []
            self.cuts += named or [Cut(*span, level, self.name_since(count))]

    def _append(self, piece: str) -> None:
        self.pieces.append(piece)
        self.length += len(piece)


class HtmlReader:
    """Adds a page's visible text to a builder. If the page `is_whole_file`, the text is anchored in it."""

    def __init__(self, builder: TextBuilder, html: str, *, is_whole_file: bool) -> None:
        self._builder, self._html = builder, html
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(html))] if is_whole_file else None
        self._hidden: list[str] = []
        self._heading: int | None = None
        self._preformatted = False

    def read(self) -> None:
        position = len(self._html) - len(self._html.lstrip("\ufeff"))
        for found in MARKUP.finditer(self._html, position):
            if found["entity"] and len(unescape(found[0])) > 2:  # a bare ampersand, as in "B&Bs"
                continue
            self._add(position, found.start())
            position = found.end()
            if found["entity"] and not self._hidden:
                self._builder.add_entity(unescape(found[0]), *self._place(found.start()), len(found[0]))
            elif tag := (found["tag"] or "").lower():
                if not found["closing"]:
                    self._open(tag, found["rest"])
                if found["closing"] or found["rest"].endswith("/"):
                    self._close(tag)
        self._add(position, len(self._html))

    def _open(self, tag: str, attributes: str) -> None:
        if tag in BLOCKS and self._hidden[:1] != ["nav"]:  # only that holds blocks: the rest was left open
            self._hidden.clear()
        classes = {word for names in CLASSES.findall(attributes) for word in names.strip("\"'").split()}
        is_mark = tag in ("span", "a") and classes & HIDDEN_CLASSES
        if tag in HIDDEN or is_mark or self._hidden[-1:] == [tag]:
            self._hidden.append(tag)
        if tag in HEADINGS:
            self._heading = len(self._builder.pieces)
        self._preformatted = self._preformatted or tag == "pre"
        self._builder.separate(GAPS.get(tag, ""))

    def _close(self, tag: str) -> None:
        while self._hidden[-1:] == [tag] or (tag == "ruby" and self._hidden[-1:] in (["rt"], ["rp"])):
            if self._hidden.pop() == tag:
                break
        if tag in HEADINGS and self._heading is not None:
            self._builder.cut_since(self._heading, HEADINGS[tag])
            self._heading = None
        self._preformatted = self._preformatted and tag != "pre"
        self._builder.separate(GAPS.get(tag, ""))

    def _add(self, start: int, end: int) -> None:
        for line in () if self._hidden or start == end else LINE.finditer(self._html, start, end):
            self._builder.add(line[1], *self._place(line.start()))
            if line[2]:
                is_blank = line.start() > start and not line[1].strip()
                self._builder.separate(("\n\n" if is_blank else "\n") if self._preformatted else " ")

    def _place(self, offset: int) -> tuple[int | None, int | None]:
        return (bisect_right(self._line_starts, offset), offset) if self._line_starts else (None, None)
