"""HTML, EPUB and Word files as books. Their text is extracted, and then read like plain text."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from gemel.data.decoding import text_blocks
from gemel.data.files import NotTextError
from gemel.data.formats.word import word_paragraphs
from gemel.data.formats.zipped import open_document, read_member
from gemel.data.reading import DEFAULT_READING
from gemel.data.safe_xml import tree_of
from gemel.reuse.books.book import Book, Level, normalise_spaces
from gemel.reuse.books.markup import HtmlReader, TextBuilder
from gemel.reuse.books.plain import segment_text

EPUB_LOCKS = "META-INF/encryption.xml"


def parse_html(text: str, file: str, name: str) -> Book:
    HtmlReader(builder := TextBuilder(), text, is_whole_file=True).read()
    return _build_book(builder, file, name)


def parse_epub(content: bytes, file: str, name: str) -> Book:
    archive, builder = open_document(content, file), TextBuilder()
    container = tree_of(read_member(archive, "META-INF/container.xml", file), file)
    home = next((root.get("full-path", "") for root in container.iterfind(".//{*}rootfile")), "")
    package = tree_of(read_member(archive, home, file), file)
    locks = tree_of(archive.read(EPUB_LOCKS), file).iter() if EPUB_LOCKS in archive.namelist() else ()
    locked = {unquote(lock.get("URI", "")) for lock in locks}
    for link in dict.fromkeys(_spine(package, posixpath.dirname(home))):
        if link in locked:
            raise NotTextError(f"{file} is copy-protected; take an edition without DRM.")
        html = "".join(text_blocks([read_member(archive, link, file)], f"{file} ({link})", DEFAULT_READING))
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
    builder = TextBuilder()
    for style, runs in word_paragraphs(content, file):
        count = len(builder.pieces)
        for run in runs:
            if run == "\n":
                builder.separate(run)
            else:
                builder.add(run)
        if style.lower().startswith(("heading", "title")):
            builder.cut_since(count, Level.CHAPTER)
        builder.separate("\n\n")
    return _build_book(builder, file, name)


def _build_book(builder: TextBuilder, file: str, name: str) -> Book:
    text = "".join(builder.pieces)
    title, segments = segment_text(normalise_spaces(text), name, builder.cuts)
    return Book(file, title, text, segments, tuple(builder.anchors))
