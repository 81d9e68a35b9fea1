"""HTML, EPUB and Word files as books. Their text is extracted, and then read like plain text."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from gemel.data import limits
from gemel.data.archives import checked_zip
from gemel.data.decoding import text_blocks
from gemel.data.files import NotTextError
from gemel.data.reading import DEFAULT_READING
from gemel.data.safe_xml import local, tree_of
from gemel.reuse.books.book import Book, Level, normalise_spaces
from gemel.reuse.books.markup import HtmlReader, TextBuilder
from gemel.reuse.books.plain import segment_text

SPLIT_IT = "split it into several"
EPUB_LOCKS = "META-INF/encryption.xml"
WORD_BODY = re.compile(r"word/document\d*\.xml")  # Word on the web numbers it
WORD_STYLES = "word/styles.xml"
WORD_GAPS = {"br": "\n", "cr": "\n", "tab": " "}
# The paragraphs of a text box come in their turn.
WORD_HIDDEN = {"pPr", "del", "moveFrom", "Fallback", "txbxContent", "p"}


def parse_html(text: str, file: str, name: str) -> Book:
    HtmlReader(builder := TextBuilder(), text, is_whole_file=True).read()
    return _build_book(builder, file, name)


def parse_epub(content: bytes, file: str, name: str) -> Book:
    archive, builder = _open_zip(content, file), TextBuilder()
    container = tree_of(_member(archive, "META-INF/container.xml", file), file)
    home = next((root.get("full-path", "") for root in container.iterfind(".//{*}rootfile")), "")
    package = tree_of(_member(archive, home, file), file)
    locks = tree_of(archive.read(EPUB_LOCKS), file).iter() if EPUB_LOCKS in archive.namelist() else ()
    locked = {unquote(lock.get("URI", "")) for lock in locks}
    for link in dict.fromkeys(_spine(package, posixpath.dirname(home))):
        if link in locked:
            raise NotTextError(f"{file} is copy-protected; take an edition without DRM.")
        html = "".join(text_blocks([_member(archive, link, file)], f"{file} ({link})", DEFAULT_READING))
        HtmlReader(builder, html, is_whole_file=False).read()
    return _build_book(builder, file, package.findtext("{*}metadata//{*}title", "").strip() or name)


def _spine(package: Element, folder: str) -> Iterator[str]:
    """Yield the paths of an EPUB's pages in reading order."""
    items = {item.get("id"): item.attrib for item in package.iterfind("{*}manifest/{*}item")}
    for entry in package.iterfind("{*}spine/{*}itemref"):
        item = items.get(entry.get("idref"), {})
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split():
            yield posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))


def parse_docx(content: bytes, file: str, name: str) -> Book:
    archive = _open_zip(content, file)
    body = next(filter(WORD_BODY.fullmatch, archive.namelist()), "")
    document = tree_of(_member(archive, body, file), file)
    styles = list(tree_of(archive.read(WORD_STYLES), file)) if WORD_STYLES in archive.namelist() else []
    names = {_attribute(style, "styleId"): _value(style, "{*}name") for style in styles}  # always in English
    builder = TextBuilder()
    copies = {each for spare in document.iterfind(".//{*}Fallback") for each in spare.iterfind(".//{*}p")}
    for paragraph in (each for each in document.iterfind(".//{*}p") if each not in copies):
        count, style = len(builder.pieces), _value(paragraph, "{*}pPr/{*}pStyle")
        for element in _visible_elements(paragraph):
            if (tag := local(element.tag)) == "t":
                builder.add(element.text or "")
            elif tag == "noBreakHyphen":
                builder.add("-")
            builder.separate(WORD_GAPS.get(tag, ""))
        if names.get(style, style).lower().startswith(("heading", "title")):
            builder.cut_since(count, Level.CHAPTER)
        builder.separate("\n\n")
    return _build_book(builder, file, name)


def _value(element: Element, path: str) -> str:
    return next((_attribute(found, "val") for found in element.iterfind(path)), "")


def _attribute(element: Element, name: str) -> str:
    """Strict and transitional files differ in their namespace."""
    return next((value for key, value in element.items() if local(key) == name), "")


def _visible_elements(paragraph: Element) -> Iterator[Element]:
    waiting = list(reversed(paragraph))
    while waiting:
        if local((element := waiting.pop()).tag) not in WORD_HIDDEN:
            yield element
            waiting += reversed(element)


def _open_zip(content: bytes, file: str) -> ZipFile:
    if archive := checked_zip(content, limits.LARGEST_BOOK, file, SPLIT_IT):
        return archive
    raise _damaged(file)


def _member(archive: ZipFile, name: str, file: str) -> bytes:
    try:
        return archive.read(name)
    except KeyError:
        raise _damaged(file) from None


def _damaged(file: str) -> NotTextError:
    return NotTextError(f"{file} is damaged or locked with a password; save it anew, or as plain text.")


def _build_book(builder: TextBuilder, file: str, name: str) -> Book:
    text = "".join(builder.pieces)
    title, segments = segment_text(normalise_spaces(text), name, builder.cuts)
    return Book(file, title, text, segments, tuple(builder.anchors))
