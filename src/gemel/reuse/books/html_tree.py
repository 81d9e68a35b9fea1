"""Parsing HTML into a tree of its visible text, as forgivingly as browsers do.

A pattern finds the tags, since `html.parser` can take quadratic time.
"""

import re
from bisect import bisect_right
from html import unescape

from gemel.reuse.books.book import LINE_END
from gemel.reuse.books.markup import Node, Piece

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CONTAINERS = {"body", "div", "section", "article", "aside", "nav", "header", "footer", "hgroup", "main"}
CONTAINERS |= {"blockquote", "pre", "figure", "figcaption", "ul", "ol", "li", "dl", "dd", "table", "tr"}
BLOCKS = {"p", "dt", "hr", *HEADINGS, *CONTAINERS}
CELLS = {"td", "th"}
EMPTY = {"br", "hr", "img", "meta", "link", "input", "col", "wbr", "base", "area", "source"}
# The elements that need no end tag, by the start tags that end them.
ENDED_BY = {"li": {"li"}, "dd": {"dd"}, "dt": {"dd"}, "td": CELLS, "th": CELLS, "tr": {"tr", *CELLS}}
OUTLASTING = {*CONTAINERS, *CELLS, "thead", "tbody"}  # a block ends all else that was left open
DEEPEST = 100  # elements; any that lie deeper follow each other instead

HIDDEN = {"title", "rt", "rp"}
# Page, line and note numbers, which interrupt a sentence: as types and roles, and as classes.
MARKS = {"noteref", "pagebreak", "backlink"}
MARK_CLASSES = {*MARKS, "pagenum", "pageno", "fnanchor", "linenum", "lnum"}

# What has no end runs to the end of the page, and a tag stops at the next, so nothing is scanned twice.
MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=code)\b[^<>]*+>|\Z)"
    r"""|<(?P<closing>/)?(?P<tag>[a-z][^\s/<>]*+)(?P<rest>(?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+)>"""
    r"|<!\[CDATA\[|\]\]>|<[!?][^<>]*+>|(?P<entity>&(?:#\d{1,8}|#x[\da-f]{1,8}|[a-z][a-z\d]{1,31});?)",
    re.IGNORECASE | re.DOTALL,
)
ATTRIBUTE = re.compile(r"""\s([\w:-]++)\s*+=\s*+("[^"]*+|'[^']*+|[^\s"']++)""")
LINE = re.compile(r"([^\r\n]*+)(\r\n?|\n)?")


def parse_tree(html: str, *, is_whole_file: bool) -> Node:
    """Return a page as a tree. If the page `is_whole_file`, its text has its place in it."""
    return _TreeBuilder(html, is_whole_file).parse()


def read_types(node: Node) -> set[str]:
    """Return what an element is by `epub:type` and by its ARIA role, without prefixes such as `z3998:`."""
    names = f"{node.get('epub:type')} {node.get('role')}".lower().split()
    return {name.rpartition(":")[2].removeprefix("doc-") for name in names}


def read_classes(node: Node) -> set[str]:
    return set(node.get("class").lower().split())


class _TreeBuilder:
    def __init__(self, html: str, is_whole_file: bool) -> None:
        self._html, self._open = html, [Node("")]
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(html))] if is_whole_file else None

    def parse(self) -> Node:
        position = len(self._html) - len(self._html.lstrip("\ufeff"))
        for found in MARKUP.finditer(self._html, position):
            if found["entity"] and len(unescape(found[0])) > 2:  # a bare ampersand, as in "B&Bs"
                continue
            self._add(position, found.start())
            position = found.end()
            if found["entity"]:
                self._open[-1].add_entity(unescape(found[0]), *self._place(found.start()), len(found[0]))
            elif tag := (found["tag"] or "").lower():
                if not found["closing"]:
                    self._start(tag, found["rest"])
                if found["closing"] or found["rest"].endswith("/") or tag in EMPTY:
                    self._end(tag)
        self._add(position, len(self._html))
        return self._open[0]

    def _start(self, tag: str, rest: str) -> None:
        while len(self._open) > DEEPEST or (len(self._open) > 1 and _is_ended(self._open[-1].tag, tag)):
            self._open.pop()
        node = Node(tag, {name.lower(): value.lstrip("\"'") for name, value in ATTRIBUTE.findall(rest)})
        if not _is_hidden(node):
            self._open[-1].children.append(node)
        self._open.append(node)

    def _end(self, tag: str) -> None:
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].tag == tag:
                del self._open[depth:]
                return
        self._open[-1].children.append(Node(tag))  # a stray `</p>` still ends a paragraph

    def _add(self, start: int, end: int) -> None:
        children = self._open[-1].children
        is_preformatted = end > start and any(node.tag == "pre" for node in self._open)
        for line in LINE.finditer(self._html, start, end):
            if line[1]:
                children.append(Piece(line[1], *self._place(line.start())))
            if line[2]:
                is_blank = line.start() > start and not line[1].strip()
                children.append(Node("p" if is_blank else "br") if is_preformatted else Piece("\n"))

    def _place(self, offset: int) -> tuple[int | None, int | None]:
        return (bisect_right(self._line_starts, offset), offset) if self._line_starts else (None, None)


def _is_ended(open_tag: str, by: str) -> bool:
    return open_tag in ENDED_BY.get(by, ()) or ((by in BLOCKS or by in CELLS) and open_tag not in OUTLASTING)


def _is_hidden(node: Node) -> bool:
    """On a block, a class such as `pagebreak` only sets a style."""
    is_mark = read_types(node) & MARKS or (
        node.tag in ("span", "a", "sup") and read_classes(node) & MARK_CLASSES
    )
    return node.tag in HIDDEN or bool(is_mark)
