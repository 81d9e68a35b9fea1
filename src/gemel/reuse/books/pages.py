"""The visible text of an HTML page. A pattern finds the tags: `html.parser` can take quadratic time."""

import re
from bisect import bisect_right
from html import unescape

from gemel.reuse.books.book import LINE_END
from gemel.reuse.books.cuts import Level
from gemel.reuse.books.draft import Draft

HEADINGS = {"h1": Level.CHAPTER, "h2": Level.CHAPTER, "h3": Level.CHAPTER, "h4": None, "h5": None, "h6": None}
BLOCKS = {"p", "div", "blockquote", "li", "tr", "section", "pre", "dd", "dt", "hr", "body", *HEADINGS}
GAPS = {"br": "\n", "td": " ", "th": " ", **dict.fromkeys(BLOCKS, "\n\n")}
UNSEEN = {"title", "nav", "rt", "rp"}
UNSEEN_CLASSES = {"pagenum", "pageno", "noteref", "fnanchor", "pagebreak"}  # these interrupt a sentence
# What has no end runs to the end of the page, and a tag stops at the next, so nothing is scanned twice.
MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<code>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=code)\b[^<>]*+>|\Z)"
    r"""|<(?P<closing>/)?(?P<tag>[a-z][^\s/<>]*+)(?P<rest>(?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+)>"""
    r"|<!\[CDATA\[|\]\]>|<[!?][^<>]*+>|(?P<entity>&(?:#\d{1,8}|#x[\da-f]{1,8}|[a-z][a-z\d]{1,31});?)",
    re.IGNORECASE | re.DOTALL,
)
CLASSES = re.compile(r"""\s(?:class|epub:type)\s*+=\s*+("[^"]*+|'[^']*+|[\w-]++)""", re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*+)(\r\n?|\n)?")


class Page:
    """Adds a page's text to a draft. If the page is `the_file`, the text is anchored in it."""

    def __init__(self, draft: Draft, html: str, *, the_file: bool) -> None:
        self._draft, self._html = draft, html
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(html))] if the_file else None
        self._unseen: list[str] = []
        self._heading: int | None = None
        self._preformatted = False

    def read(self) -> None:
        position = len(self._html) - len(self._html.lstrip("\ufeff"))
        for found in MARKUP.finditer(self._html, position):
            if found["entity"] and len(unescape(found[0])) > 2:  # a bare ampersand, as in "B&Bs"
                continue
            self._add(position, found.start())
            position = found.end()
            if found["entity"] and not self._unseen:
                self._draft.add_entity(unescape(found[0]), *self._place(found.start()), len(found[0]))
            elif tag := (found["tag"] or "").lower():
                if not found["closing"]:
                    self._open(tag, found["rest"])
                if found["closing"] or found["rest"].endswith("/"):
                    self._close(tag)
        self._add(position, len(self._html))

    def _open(self, tag: str, attributes: str) -> None:
        if tag in BLOCKS and self._unseen[:1] != ["nav"]:  # only that holds blocks: the rest was left open
            self._unseen.clear()
        classes = {word for names in CLASSES.findall(attributes) for word in names.strip("\"'").split()}
        is_mark = tag in ("span", "a") and classes & UNSEEN_CLASSES
        if tag in UNSEEN or is_mark or self._unseen[-1:] == [tag]:
            self._unseen.append(tag)
        if tag in HEADINGS:
            self._heading = len(self._draft.pieces)
        self._preformatted = self._preformatted or tag == "pre"
        self._draft.part(GAPS.get(tag, ""))

    def _close(self, tag: str) -> None:
        while self._unseen[-1:] == [tag] or (tag == "ruby" and self._unseen[-1:] in (["rt"], ["rp"])):
            if self._unseen.pop() == tag:
                break
        if tag in HEADINGS and self._heading is not None:
            self._draft.cut_since(self._heading, HEADINGS[tag])
            self._heading = None
        self._preformatted = self._preformatted and tag != "pre"
        self._draft.part(GAPS.get(tag, ""))

    def _add(self, start: int, end: int) -> None:
        for line in () if self._unseen or start == end else LINE.finditer(self._html, start, end):
            self._draft.add(line[1], *self._place(line.start()))
            if line[2]:
                is_blank = line.start() > start and not line[1].strip()
                self._draft.part(("\n\n" if is_blank else "\n") if self._preformatted else " ")

    def _place(self, offset: int) -> tuple[int | None, int | None]:
        return (bisect_right(self._line_starts, offset), offset) if self._line_starts else (None, None)
