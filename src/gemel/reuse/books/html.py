"""An HTML page's structure, by EPUB's structural semantics, ARIA roles and Project Gutenberg's classes."""

import re
from collections.abc import Sequence, Set

from gemel.reuse.books.book import Level
from gemel.reuse.books.headings import EDITORIAL, parse_heading
from gemel.reuse.books.html_tree import BLOCKS, CELLS, HEADINGS, read_classes, read_types
from gemel.reuse.books.markup import Node, Piece, TextBuilder, shorten_name

GAPS = {"br": "\n", **dict.fromkeys(CELLS, " "), **dict.fromkeys(BLOCKS, "\n\n")}
NAMING_HEADINGS = HEADINGS[:3]  # smaller ones name a place only as the heading of a section
ORDINAL = re.compile(r"(\d+|[IVXLC]+)\.?")

# The publisher's and the editor's matter, and what is not spoken in a play.
LEFT_OUT = {
    *("cover", "titlepage", "halftitlepage", "seriespage", "copyright-page", "imprint", "imprimatur"),
    *("colophon", "credits", "other-credits", "contributors", "acknowledgments", "revision-history"),
    *("errata", "foreword", "editorial-note", "translator-note", "biographical-note", "published-works"),
    *("promotional-copy", "publisher-address", "toc", "landmarks", "page-list", "pagelist", "loi", "lot"),
    *("index", "bibliography", "pageheader", "pagefooter", "dramatis-personae"),
    *("footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes", "stage-direction"),
}
LEFT_OUT_CLASSES = {"pg-boilerplate", "transnote", "tnote", "footnote", "footnotes", "toc"}
LEFT_OUT_CLASSES |= {"stage-direction", "scenedesc"}

# A volume or a part outlasts its element, since its chapters often have files of their own.
PARTS = {"volume": Level.VOLUME, "division": Level.VOLUME, "part": Level.BOOK}
CHAPTERS = ("chapter", "scene", "subchapter", "short-story", "novella", "poem")
# These are cited by their type where they have no heading.
OUTER = (
    *("preface", "preamble", "introduction", "prologue", "epigraph", "dedication"),
    *("epilogue", "conclusion", "afterword", "appendix"),
)
SECTION_TAGS = {"body", "section", "article", "div"}
SPEECH_ENDS = {"table", "blockquote"}


class HtmlReader:
    """Adds the text of a book's pages to `builder`, with the cuts that their markup gives."""

    def __init__(self) -> None:
        self.builder = TextBuilder()
        self.has_sections = False
        """The markup has said what its chapters are, so that no other line need be taken for a heading."""
        self._sections: list[str] = []  # the names of those that are open
        self._titles: set[Node] = set()  # the headings that have named a section
        self._left_out: Set[str] = frozenset()

    def read_page(self, page: Node, left_out: Set[str] = frozenset()) -> None:
        """The elements whose ids are `left_out` are no part of the work."""
        self._left_out = left_out
        self._read(page)

    def leave_out(self, node: Node, level: Level | None = None, name: str = "") -> None:
        """Add the text of `node`, but not for matching. With a `level`, what follows is cited as `name`."""
        start = self.builder.length
        self._copy(node)
        self.builder.cut_since(start, level, name)

    def _copy(self, node: Node) -> None:
        self.builder.separate(GAPS.get(node.tag, ""))
        for child in node.children:
            self.builder.add(child) if isinstance(child, Piece) else self._copy(child)
        self.builder.separate(GAPS.get(node.tag, ""))

    def _read(self, node: Node) -> None:
        self.builder.separate(GAPS.get(node.tag, ""))
        types = read_types(node)
        if _is_left_out(node, types) or node.get("id") in self._left_out:
            self.leave_out(node)
        elif "persona" in types and (node.tag in CELLS or self.builder.is_at_line_start):
            self.leave_out(node, Level.SPEAKER, shorten_name(node.text()))
        elif node.tag in HEADINGS or (node.tag == "hgroup" and any(node.find(*HEADINGS))):
            self._read_heading(node)
        elif kind := self._choose_kind(node, types):
            self._read_section(node, kind)
        else:
            self._read_children(node)
        if node.tag in SPEECH_ENDS and any(map(_is_persona, node.walk())):
            self.builder.mark(Level.SPEAKER, "")
        self.builder.separate(GAPS.get(node.tag, ""))

    def _read_children(self, node: Node, setting: Sequence[Node] = ()) -> None:
        for child in node.children:
            if isinstance(child, Piece):
                self.builder.add(child)
            elif child in setting:
                self.leave_out(child)
            else:
                self._read(child)

    def _choose_kind(self, node: Node, types: Set[str]) -> str:
        """Return the type of a section that belongs in a reference, or "" for any other element."""
        if node.tag not in SECTION_TAGS or (node.tag == "div" and types & {"epigraph", "poem"}):
            return ""
        kinds = (kind for kind in (*PARTS, *CHAPTERS, *OUTER) if kind in types)
        return next(kinds, "section" if node.tag in ("section", "article") and self._sections else "")

    def _read_section(self, node: Node, kind: str) -> None:
        heading = _find_heading(node)
        title = next(heading.find(*HEADINGS), heading).text() if heading else ""
        if EDITORIAL.match(title):
            self.leave_out(node)
            return
        if heading:
            self._titles.add(heading)
            self.has_sections = self.has_sections or kind not in OUTER
        if kind in OUTER and not self._sections and not node.get("data-parent"):
            self.builder.mark(Level.VOLUME, "")  # an epilogue is not in the last part
        name = _name_section(kind, title) if title or not self._sections else ""
        if kind in PARTS and name:
            self.builder.mark(PARTS[kind], name)
        self._sections.append("" if kind in PARTS else name)
        self.builder.mark(Level.CHAPTER, ", ".join(filter(None, self._sections)))
        self._read_children(node, _find_setting(node))
        self._sections.pop()
        if self._sections:  # else the next file may go on with a chapter that was split for its length
            self.builder.mark(Level.CHAPTER, ", ".join(filter(None, self._sections)))

    def _read_heading(self, node: Node) -> None:
        first = next(node.find(*HEADINGS), node)
        start, title = self.builder.length, first.text()
        self._copy(node)
        if node in self._titles or first.tag not in NAMING_HEADINGS:
            self.builder.cut_since(start)
        elif any(self._sections):
            self.builder.cut_since(start, Level.SCENE, _name_section("section", title))
        else:
            self.builder.cut_heading(start, title)


def has_work(node: Node) -> bool:
    """Whether a type or a heading shows that some of the work is inside, be it only its preface."""
    types = {name for each in (node, *node.find("blockquote", *SECTION_TAGS)) for name in read_types(each)}
    headings = (cut.name for each in node.find(*HEADINGS) for cut in parse_heading(each.text(), 0, 0))
    return bool(
        types & {"bodymatter", *CHAPTERS, *OUTER} or set(headings) - {"Contents", "Notes", "Footnotes"}
    )


def _is_left_out(node: Node, types: Set[str]) -> bool:
    if node.tag == "nav" or types & LEFT_OUT or read_classes(node) & LEFT_OUT_CLASSES:
        return True
    return bool(types & {"frontmatter", "backmatter"}) and not has_work(node)


def _is_persona(each: Node | Piece) -> bool:
    return isinstance(each, Node) and "persona" in read_types(each)


def _find_setting(section: Node) -> list[Node]:
    """Return the paragraphs that say where a scene is: they stand before its table of speeches."""
    blocks = section.elements("p", "table")
    table = next((each for each in blocks if each.tag == "table"), None)
    if table and "scene" in read_types(section) and any(map(_is_persona, table.walk())):
        return blocks[: blocks.index(table)]
    return []


def _find_heading(section: Node) -> Node | None:
    """Return the heading with which a section opens, if it has one of its own."""
    for each in section.walk():
        if isinstance(each, Piece) and each.text.strip():
            return None
        if isinstance(each, Node) and each.tag in (*HEADINGS, "hgroup"):
            return each
        if isinstance(each, Node) and each.tag in ("section", "article") and read_types(each):
            return None
    return None


def _name_section(kind: str, title: str) -> str:
    if (number := ORDINAL.fullmatch(title)) and kind in ("volume", "part", "chapter", "scene"):
        return f"{kind.title()} {number[1]}"
    if numbered := parse_heading(title, 0, 0):
        return ", ".join(cut.name for cut in numbered)
    return shorten_name(title) or (kind.title() if kind in OUTER else "")
