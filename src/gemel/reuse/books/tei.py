"""TEI as a book. Its markup says what is spoken and where, and passages keep their place in the XML."""

import re
from dataclasses import dataclass

from gemel.data.files import NotTextError
from gemel.data.safe_xml import Parser, local
from gemel.reuse.books.book import LONGEST_PART, Book, Cut, Level, split_segments, tidy_name
from gemel.reuse.books.markup import TextBuilder

ROOT = re.compile(r"<(?:\w+:)?(?:TEI|teiCorpus)\b")
COUNT = re.compile(r"\d{1,9}")
ENTITY = re.compile(rb"&[^\s&;<]++;")
# Not the author's running text. `sic`, `orig` and `abbr` are dropped only beside their other reading.
DROPPED = {"teiHeader", "note", "fw", "del", "rdg", "figDesc", "desc", "castList", "facsimile", "standOff"}
DROPPED_IN_CHOICE = {"sic", "orig", "abbr"}
UNMATCHED = {"stage", "head", "speaker", "titlePage", "trailer", "bibl"}
GAPS = {"p": "\n\n", "sp": "\n\n", "lg": "\n\n", "div": "\n\n", "head": "\n\n", "item": "\n\n", "ab": "\n"}
GAPS |= {"l": "\n", "lb": "\n", "speaker": "\n", "stage": " ", "cell": " "}
WRAPPERS = {"edition", "translation", "text", "play"}  # divisions that hold the whole work


def is_tei(text: str) -> bool:
    return text.lstrip("\ufeff \r\n").startswith("<") and ROOT.search(text, 0, 5000) is not None


def parse_tei(text: str, file: str, name: str) -> Book:
    if not is_tei(text):
        raise NotTextError(f"{file} is XML but not TEI; save it as TEI or as plain text.")
    reader = _TeiReader(text, file)
    reader.parser.parse(reader.content)
    title = " ".join(reader.title.split()) or name
    running = "".join(reader.builder.pieces)
    segments = split_segments(reader.builder.cuts, running, title)
    return Book(file, title, running, segments, tuple(reader.builder.anchors))


@dataclass
class _Element:
    """An element that has begun. A division holds its part of the reference, once that is known."""

    tag: str
    pieces: int
    dropped: bool
    name: str = ""


class _TeiReader:
    """The target of the XML parser, which calls `start`, `data` and `end`."""

    def __init__(self, text: str, file: str) -> None:
        self.content, self.builder, self.title = text.encode(errors="replace"), TextBuilder(), ""
        self.parser = Parser(self, file, "utf-8")
        self.parser.expat.buffer_text = False  # so that each piece comes with its own place
        self._open = [_Element("", 0, False)]
        self._bytes = self._characters = 0
        self._titled, self._verse = False, ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, parent = re.sub(r"^div\d$", "div", local(tag)), self._open[-1]
        dropped = parent.dropped or tag in DROPPED or (tag in DROPPED_IN_CHOICE and parent.tag == "choice")
        self._open.append(element := _Element(tag, len(self.builder.pieces), dropped))
        if dropped:
            return
        if attributes.get("break") == "no":
            self.builder.join()
        else:
            self.builder.separate(GAPS.get(tag, ""))
        kind, number = attributes.get("subtype") or attributes.get("type", ""), attributes.get("n", "")
        if tag == "div":
            name = f"{kind.title()} {number}".strip()[:LONGEST_PART]
            element.name = name if number and kind not in WRAPPERS else ""
            self._cite()
        elif tag == "l" and (number or self._verse):  # editions often number only every fifth line
            self._verse = number or (str(int(self._verse) + 1) if COUNT.fullmatch(self._verse) else "")
            self._mark(Level.VERSE, self._verse and f"line {self._verse}")
        elif tag == "sp":
            self._mark(Level.SPEAKER, tidy_name(attributes.get("who", "").replace("#", "")))

    def data(self, text: str) -> None:
        if not self._open[-1].dropped:
            expat = self.parser.expat
            self._characters += len(self.content[self._bytes : expat.CurrentByteIndex].decode())
            self._bytes = expat.CurrentByteIndex
            entity = ENTITY.match(self.content, self._bytes)
            if entity and not text.encode().startswith(entity[0]):  # as it would in a CDATA section
                self.builder.add_entity(
                    text, expat.CurrentLineNumber, self._characters, len(entity[0].decode())
                )
            else:
                self.builder.add(text, expat.CurrentLineNumber, self._characters)
        elif not self._titled and [element.tag for element in self._open[-2:]] == ["titleStmt", "title"]:
            self.title = (self.title + text).lstrip()[:LONGEST_PART]

    def end(self, tag: str) -> None:
        element = self._open.pop()
        parent = self._open[-1]
        self._titled = self._titled or (element.tag == "title" and bool(self.title.strip()))
        if element.dropped:
            return
        if element.tag in UNMATCHED:
            self.builder.cut_since(element.pieces, Level.SPEAKER if element.tag == "speaker" else None)
        if element.tag == "head" and parent.tag == "div" and not parent.name:
            parent.name = self.builder.name_since(element.pieces)
            self._cite()
        if element.tag == "div":
            self._cite()
        if element.tag != "lb":
            self.builder.separate(GAPS.get(element.tag, ""))

    def _cite(self) -> None:
        self._verse = ""
        self._mark(Level.CHAPTER, ", ".join(element.name for element in self._open if element.name))

    def _mark(self, level: Level, name: str) -> None:
        self.builder.cuts.append(Cut(self.builder.length, self.builder.length, level, name))
