"""HTML, EPUB and Word files as books. Their text is drawn out and then read like plain text."""

import posixpath
import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from gemel.read.encodings import NotTextError
from gemel.read.reading import DEFAULT_READING
from gemel.reuse.books.book import Book
from gemel.reuse.books.contents import decoded, unpacked
from gemel.reuse.books.cuts import Level, levelled
from gemel.reuse.books.draft import Draft
from gemel.reuse.books.plain import laid_out
from gemel.reuse.books.safe_xml import local, tree_of

HEADINGS = {"h1": Level.CHAPTER, "h2": Level.CHAPTER, "h3": Level.CHAPTER, "h4": None, "h5": None, "h6": None}
BLOCKS = {"p", "div", "blockquote", "li", "tr", "section", "pre", "dd", "dt", "hr", "body", *HEADINGS}
GAPS = {"br": "\n", "td": " ", "th": " ", **dict.fromkeys(BLOCKS, "\n\n")}
UNSEEN = {"title", "script", "style", "nav", "rt"}
UNSEEN_CLASSES = {"pagenum", "pageno", "noteref", "fnanchor", "pagebreak"}  # these interrupt a sentence
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORD_GAPS = {"br": "\n", "cr": "\n", "tab": " "}
WORD_UNSEEN = {"pPr", "del", "moveFrom", "Fallback", "txbxContent"}  # a text box's paragraphs come in turn


def html_book(text: str, file: str, name: str) -> Book:
    page = _Page(Draft(), [0, *(end.end() for end in re.finditer("\n", text))])
    page.feed(text)
    page.close()
    return _book(page.draft, file, name)


def epub_book(content: bytes, file: str, name: str) -> Book:
    draft = Draft()
    with unpacked(content, file) as archive:
        container = tree_of(archive.read("META-INF/container.xml"), file)
        home = next((root.get("full-path", "") for root in container.iterfind(".//{*}rootfile")), "")
        package = tree_of(archive.read(home), file)
        items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
        locks = [archive.read(lock) for lock in archive.namelist() if lock == "META-INF/encryption.xml"]
        for entry in package.iterfind("{*}spine/{*}itemref"):
            item = items[entry.get("idref")]
            link = item.get("href", "")
            if any(posixpath.basename(link).encode() in lock for lock in locks):
                raise NotTextError(f"{file} is copy-protected; take an edition without DRM.")
            if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split():
                member = posixpath.normpath(posixpath.join(posixpath.dirname(home), unquote(link)))
                page = _Page(draft)
                page.feed(decoded(archive.read(member), file, DEFAULT_READING).lstrip("\ufeff"))
                page.close()
    return _book(draft, file, package.findtext("{*}metadata//{*}title", "").strip() or name)


def docx_book(content: bytes, file: str, name: str) -> Book:
    with unpacked(content, file) as archive:
        document = tree_of(archive.read("word/document.xml"), file)
        has_styles = "word/styles.xml" in archive.namelist()
        styles = list(tree_of(archive.read("word/styles.xml"), file)) if has_styles else []
    names = {style.get(f"{WORD}styleId"): _value(style, "{*}name") for style in styles}  # always in English
    draft = Draft()
    for paragraph in document.iterfind(".//{*}p"):
        count, style = len(draft.pieces), _value(paragraph, "{*}pPr/{*}pStyle")
        for element in _seen(paragraph):
            if (tag := local(element.tag)) == "t":
                draft.add(element.text or "")
            elif tag == "noBreakHyphen":
                draft.add("-")
            draft.part(WORD_GAPS.get(tag, ""))
        if names.get(style, style).lower().startswith(("heading", "title")):
            draft.cut_since(count, Level.CHAPTER)
        draft.part("\n\n")
    return _book(draft, file, name)


def _value(element: Element, path: str) -> str:
    return next((found.get(f"{WORD}val", "") for found in element.iterfind(path)), "")


def _seen(paragraph: Element) -> Iterator[Element]:
    waiting = list(reversed(paragraph))
    while waiting:
        if local((element := waiting.pop()).tag) not in WORD_UNSEEN:
            yield element
            waiting += reversed(element)


def _book(draft: Draft, file: str, name: str) -> Book:
    text = "".join(draft.pieces)
    title, segments = laid_out(levelled(text), name, draft.cuts)
    return Book(file, title, text, segments, tuple(draft.anchors))


class _Page(HTMLParser):
    """Adds a page's text to a draft. Given where its lines start, it anchors the text in the file."""

    def __init__(self, draft: Draft, line_starts: list[int] | None = None) -> None:
        super().__init__(convert_charrefs=False)
        self.draft, self._line_starts = draft, line_starts
        self._unseen: list[str] = []
        self._heading, self._preformatted = 0, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes = {
            word for key, value in attrs if key in ("class", "epub:type") for word in (value or "").split()
        }
        if tag in self._unseen or tag in UNSEEN or (tag in ("span", "a") and classes & UNSEEN_CLASSES):
            self._unseen.append(tag)
        if tag in HEADINGS:
            self._heading = len(self.draft.pieces)
        self._preformatted = self._preformatted or tag == "pre"
        self.draft.part(GAPS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if self._unseen[-1:] == [tag]:
            self._unseen.pop()
        if tag in HEADINGS:
            self.draft.cut_since(self._heading, HEADINGS[tag])
        self._preformatted = self._preformatted and tag != "pre"
        self.draft.part(GAPS.get(tag, ""))

    def handle_data(self, data: str, width: int = 1) -> None:
        line, column = self.getpos()
        for number, text in enumerate([] if self._unseen else data.split("\n")):
            if number:
                self.draft.part(("\n" if text.strip() else "\n\n") if self._preformatted else " ")
            if self._line_starts:
                offset = self._line_starts[line + number - 1] + (0 if number else column)
                self.draft.add(text, line + number, offset, width)
            else:
                self.draft.add(text)

    def handle_entityref(self, name: str) -> None:
        if len(character := unescape(f"&{name};")) == 1:
            self.handle_data(character.replace("\n", " "), len(name) + 2)
        else:  # a bare ampersand, as in "&c."
            self.handle_data(f"&{name}")

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name}")
