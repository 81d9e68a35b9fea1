"""HTML, EPUB and Word files as books. What their markup leaves unsaid is inferred, as in plain text."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from gemel.data.decoding import text_blocks
from gemel.data.files import NotTextError
from gemel.data.formats.word import word_paragraphs
from gemel.data.formats.zipped import open_document, read_member
from gemel.data.reading import DEFAULT_READING
from gemel.data.safe_xml import parse_xml
from gemel.reuse.books.book import Book, normalise_spaces
from gemel.reuse.books.html import LEFT_OUT, HtmlReader, has_work
from gemel.reuse.books.html_tree import parse_tree, read_types
from gemel.reuse.books.markup import Piece, TextBuilder
from gemel.reuse.books.plain import segment_text

EPUB_LOCKS = "META-INF/encryption.xml"
# EPUB 2's guide has its own words for some of the landmarks.
GUIDE_TYPES = {"title-page": "titlepage", "acknowledgements": "acknowledgments", "notes": "endnotes"}
GUIDE_TYPES |= {"text": "bodymatter"}


def parse_html(text: str, file: str, name: str) -> Book:
    (reader := HtmlReader()).read_page(parse_tree(text, is_whole_file=True))
    return _build_book(reader.builder, file, name, reader.has_sections)


def parse_epub(content: bytes, file: str, name: str) -> Book:
    archive, reader = open_document(content, file), HtmlReader()
    container = parse_xml(read_member(archive, "META-INF/container.xml", file), file)
    home = next((root.get("full-path", "") for root in container.iterfind(".//{*}rootfile")), "")
    package = parse_xml(read_member(archive, home, file), file)
    locks = parse_xml(archive.read(EPUB_LOCKS), file).iter() if EPUB_LOCKS in archive.namelist() else ()
    spine = dict(_read_spine(package, home))
    if any(unquote(lock.get("URI", "")) in spine for lock in locks):
        raise NotTextError(f"{file} is copy-protected; take an edition without DRM.")
    left_out: defaultdict[str, set[str]] = defaultdict(set)  # the ids in each page, or "" for all of it
    landmarks = list(_read_landmarks(archive, package, home, file))
    starts = {path for types, path, _ in landmarks if "bodymatter" in types}
    for types, path, fragment in landmarks:
        if types & LEFT_OUT and (fragment or (path not in starts and len(spine) > 1)):
            left_out[path].add(fragment)
    for path, is_linear in spine.items():
        page = parse_tree(_read_html(archive, path, file), is_whole_file=False)
        is_auxiliary = not is_linear and any(spine.values())
        # A landmark only says what a page begins with, and the work may go on below.
        if is_auxiliary or ("" in left_out[path] and not has_work(page)):
            reader.leave_out(page)
        else:
            reader.read_page(page, left_out[path] - {""})
        reader.builder.separate("\n\n")
    title = package.findtext("{*}metadata//{*}title", "").strip() or name
    return _build_book(reader.builder, file, title, reader.has_sections)


def _read_spine(package: Element, home: str) -> Iterator[tuple[str, bool]]:
    """Yield the path of each of an EPUB's pages in order, and whether it belongs to the main flow."""
    items = {item.get("id"): item.attrib for item in package.iterfind("{*}manifest/{*}item")}
    for entry in package.iterfind("{*}spine/{*}itemref"):
        item = items.get(entry.get("idref"), {})
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split():
            yield _resolve(item.get("href", ""), home)[0], entry.get("linear") != "no"


def _read_landmarks(
    archive: ZipFile, package: Element, home: str, file: str
) -> Iterator[tuple[set[str], str, str]]:
    """Yield the types, the path and the fragment of each entry of EPUB 2's guide and EPUB 3's landmarks."""
    for entry in package.iterfind("{*}guide/{*}reference"):
        kind = entry.get("type", "").lower()
        yield {GUIDE_TYPES.get(kind, kind)}, *_resolve(entry.get("href", ""), home)
    for item in package.iterfind("{*}manifest/{*}item"):
        path, _ = _resolve(item.get("href", ""), home)
        if "nav" in item.get("properties", "").split() and path in archive.namelist():
            for link in parse_tree(_read_html(archive, path, file), is_whole_file=False).find("a"):
                yield read_types(link), *_resolve(link.get("href"), path)


def _resolve(link: str, base: str) -> tuple[str, str]:
    path, _, fragment = link.partition("#")
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(path))), unquote(fragment)


def _read_html(archive: ZipFile, path: str, file: str) -> str:
    return "".join(text_blocks([read_member(archive, path, file)], f"{file} ({path})", DEFAULT_READING))


def parse_docx(content: bytes, file: str, name: str) -> Book:
    builder = TextBuilder()
    for style, runs in word_paragraphs(content, file):
        start = builder.length
        for run in runs:
            builder.separate(run) if run == "\n" else builder.add(Piece(run))
        if style.lower().startswith(("heading", "title")):
            builder.cut_heading(start, " ".join("".join(runs).split()))
        builder.separate("\n\n")
    return _build_book(builder, file, name)


def _build_book(builder: TextBuilder, file: str, name: str, has_sections: bool = False) -> Book:
    text = builder.text()
    title, segments = segment_text(
        normalise_spaces(text), name, builder.cuts, infer_headings=not has_sections
    )
    return Book(file, title, text, segments, tuple(builder.anchors))
