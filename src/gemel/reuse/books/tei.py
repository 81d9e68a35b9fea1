"""TEI as a book: the author's text, cited by the edition's divisions, milestones and line numbers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from gemel.data.files import NotTextError
from gemel.reuse.books.book import LONGEST_PART, Book, Cut, Level, split_segments
from gemel.reuse.books.headings import EDITORIAL
from gemel.reuse.books.markup import Node, Piece, TextBuilder, shorten_name
from gemel.reuse.books.tei_tree import parse_tree

ROOT = re.compile(r"<(?:\w+:)?(?:TEI|teiCorpus)\b")
COUNT = re.compile(r"\d{1,9}")
GAPS = dict.fromkeys(("p", "sp", "lg", "div", "head", "item", "front", "body", "back"), "\n\n")
GAPS |= {"ab": "\n", "l": "\n", "lb": "\n", "speaker": "\n", "row": "\n", "stage": " ", "cell": " "}

UNMATCHED = {"head", "speaker", "label", "stage", "set", "trailer", "bibl", "listBibl", "listPerson"}
UNMATCHED |= {"listWit", "titlePage", "docTitle", "docAuthor", "docImprint", "byline", "imprimatur"}
# Types of division, in lower case and without spaces.
EDITORS_MATTER = {"apparatus", "bibliography", "notes", "footnotes", "endnotes", "index", "contents", "toc"}
EDITORS_MATTER |= {"titlepage", "imprint", "colophon", "errata", "editorial", "dramatispersonae", "castlist"}
# What counts as the author's in `front` and `back`, as an element or as the type of a division.
AUTHORS_MATTER = {"prologue", "epilogue", "induction", "epigraph", "dedication", "preface", "argument"}
AUTHORS_MATTER |= {"liminal", "tothereader", "poem"}

WRAPPERS = {"edition", "translation", "commentary", "text", "play"}  # types that hold the whole work
# The milestones that are cited, widest first, beside those that the header declares.
UNITS = ("volume", "book", "poem", "canto", "act", "scene", "chapter", "card", "section", "verse")
# Divisions that may begin in mid-sentence, so that a quotation runs on into them.
RUNNING = {"section", "subsection", "verse", "card", "page", "paragraph", "line", "stanza"}
RUNNING |= {"strophe", "antistrophe", "epode"}


def is_tei(text: str) -> bool:
    return text.lstrip("\ufeff \r\n").startswith("<") and ROOT.search(text, 0, 5000) is not None


def parse_tei(text: str, file: str, name: str) -> Book:
    if not is_tei(text):
        raise NotTextError(f"{file} is XML but not TEI; save it as TEI or as plain text.")
    root = parse_tree(text, file)
    titles = (title.text() for statement in root.find("titleStmt") for title in statement.elements("title"))
    title = next(filter(None, titles), name)[:LONGEST_PART]
    reader = _TeiReader(root)
    reader.read(root)
    running = reader.builder.text()
    segments = split_segments([*reader.builder.cuts, *reader.citations()], running, title)
    return Book(file, title, running, segments, tuple(reader.builder.anchors))


class _TeiReader:
    """Walks the tree, and keeps track of where in the work it is."""

    def __init__(self, root: Node) -> None:
        self.builder = TextBuilder()
        self._declared = _read_declared_units(root)
        self._has_verses = any(line.get("n") for line in root.find("l"))
        self._has_pages = any(page.get("n") for page in root.find("pb"))
        self._has_sections = any(each.get("unit") == "section" for each in root.find("milestone"))
        self._divisions: list[tuple[str, str]] = []  # the unit and the name of each that is open
        self._milestones: dict[str, str] = {}
        self._speaker = self._page = self._printed_page = self._line = self._last_line = ""
        self._places: dict[int, tuple[str, str]] = {}  # the speaker and the reference from each offset on
        self._run_ends: set[int] = set()

    def citations(self) -> Iterator[Cut]:
        """Yield the cuts that end a run, or that change the reference."""
        last = ("", "")
        for at, place in self._places.items():
            if at in self._run_ends:
                yield Cut(at, at, Level.CHAPTER)
            if at in self._run_ends or place != last:
                yield from (Cut(at, at, Level.SPEAKER, place[0]), Cut(at, at, Level.VERSE, place[1]))
            last = place

    def read(self, node: Node) -> None:
        has_edition = any(each.get("type") in ("edition", "translation") for each in node.elements("div"))
        for child in node.children:
            if isinstance(child, Piece):
                self.builder.add(child)
            elif child.tag != "teiHeader":
                start = self.builder.length
                if child.get("break") == "no" or child.get("type") == "inWord":
                    self.builder.join()
                self.builder.separate(GAPS.get(child.tag, ""))
                with self._enter(child):
                    self.read(child)
                if child.tag in UNMATCHED or _is_editors(child, node, has_edition):
                    self.builder.cut_since(start)
                self.builder.separate(GAPS.get(child.tag, ""))

    @contextmanager
    def _enter(self, node: Node) -> Iterator[None]:
        """Cite what is inside `node` as its tag says."""
        if _is_division(node):
            self._open_division(node)
            yield
            self._bound_division(*self._divisions.pop())
        elif node.tag == "sp" or (node.tag == "said" and node.elements("label")):
            labels = (each.text() for each in node.elements("speaker", "label"))
            outer = self._speaker
            self._speaker = shorten_name(next(labels, "") or node.get("who").replace("#", ""))
            self._cite()
            yield
            self._speaker = outer
        elif node.tag == "l":
            self._count_line(node)
            yield
            self._line = ""
        else:
            self._pass_milestone(node)
            yield
            return
        self._cite()

    def _open_division(self, node: Node) -> None:
        unit, number = (node.get("subtype") or node.get("type") or node.tag).lower(), node.get("n")
        if unit in ("textpart", "div"):
            depth = sum(bool(name) for _, name in self._divisions)
            unit = next(iter(self._declared[depth:]), "")
        if node.get("type") in WRAPPERS or number.startswith("urn:") or self._is_redundant(unit):
            name = ""
        elif number:
            name = f"{unit.title()} {number}".strip()[:LONGEST_PART]
        else:
            own = node.tag.title() if node.tag in AUTHORS_MATTER else ""
            name = next((shorten_name(head.text()) for head in node.elements("head")), own)
        self._divisions.append((unit, name))
        self._bound_division(unit, name)
        if self._has_verses and not self._last_line:
            self._last_line = _count_back(node)
        self._cite()

    def _bound_division(self, unit: str, name: str) -> None:
        """End what reaches neither into a division nor out of it."""
        if unit not in RUNNING:
            self._run_ends.add(self.builder.length)
        if name:
            self._drop_milestones(unit)
        if name and unit not in RUNNING:
            self._line = self._last_line = ""

    def _pass_milestone(self, node: Node) -> None:
        unit, number = node.get("unit").lower(), node.get("n")[:LONGEST_PART]
        if node.tag == "lb" and not (self._has_verses or self._has_pages or node.get("ed")):
            self._count_line(node)  # else it counts the lines of one printing
        if node.tag not in ("pb", "milestone") or not number or self._is_redundant(unit):
            return
        if node.tag == "pb":
            self._printed_page = f"page {number}"
        elif unit == "page":
            self._page = f"page {number}"
        elif unit == "line":
            self._line = f"line {number}"
        elif unit in (*UNITS, *self._declared):
            self._drop_milestones(unit)
            self._milestones[unit] = f"{unit.title()} {number}"
        self._cite()

    def _is_redundant(self, unit: str) -> bool:
        """Perseus' cards only cut verse into screens, and Stephanus' sections hold their page's number."""
        return self._has_verses if unit in ("card", "line") else unit == "page" and self._has_sections

    def _drop_milestones(self, unit: str) -> None:
        """Keep only those that are wider than `unit`."""
        order = list(dict.fromkeys((*UNITS, *self._declared)))
        wider = order[: order.index(unit)] if unit in order else []
        self._milestones = {each: name for each, name in self._milestones.items() if each in wider}

    def _count_line(self, line: Node) -> None:
        """Editions often number only every fifth line."""
        self._last_line = line.get("n")[:LONGEST_PART] or _add_to(self._last_line, _begins_line(line))
        self._line = self._last_line and f"line {self._last_line}"
        self._cite()

    def _cite(self) -> None:
        divisions = [name for unit, name in self._divisions if unit not in self._milestones]
        parts = filter(None, [*divisions, *self._milestones.values(), self._page, self._line])
        self._places[self.builder.length] = self._speaker, ", ".join(parts) or self._printed_page


def _read_declared_units(root: Node) -> list[str]:
    """Return the units of the first scheme of references in the header, widest first."""
    for scheme in root.find("refsDecl"):
        patterns = sorted(scheme.find("cRefPattern"), key=lambda each: each.get("matchPattern").count("("))
        units = [each.get("unit") for each in scheme.find("citeStructure", "refState")]
        if units := [unit.lower() for unit in (*(each.get("n") for each in patterns), *units) if unit]:
            return units
    return []


def _is_division(node: Node) -> bool:
    is_numbered_block = node.tag in ("lg", "ab", "p", "seg") and node.get("n") and node.get("type")
    return node.tag in ("div", "prologue", "epilogue") or bool(is_numbered_block)


def _is_editors(node: Node, parent: Node, is_beside_edition: bool) -> bool:
    """Whether an element is the editor's or the publisher's, and no part of the work."""
    if node.tag != "div" and parent.tag not in ("front", "back"):
        return False
    kinds = {re.sub(r"[\W_]", "", kind).lower() for kind in (node.tag, node.get("type"), node.get("subtype"))}
    if kinds & EDITORS_MATTER or any(EDITORIAL.match(head.text()) for head in node.elements("head")):
        return True
    if parent.tag in ("front", "back"):
        return bool(node.get("resp")) or not kinds & AUTHORS_MATTER
    return is_beside_edition and bool(kinds & {"commentary", "introduction"})  # alone, it is the work


def _begins_line(line: Node) -> bool:
    """A line that speakers share comes in parts: initial, medial and final."""
    return line.get("part") not in ("M", "F")


def _add_to(number: str, step: int) -> str:
    return str(int(number) + step) if COUNT.fullmatch(number) and int(number) + step >= 0 else ""


def _count_back(division: Node) -> str:
    """Return the number of the line before a division's first, counted back from its first numbered one."""
    count = 0
    for line in division.find("l"):
        count += _begins_line(line)
        if line.get("n"):
            return _add_to(line.get("n"), -count)
    return ""
