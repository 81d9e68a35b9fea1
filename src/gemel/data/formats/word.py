"""Word documents: their paragraphs as shown, without deleted text."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from gemel.data import limits
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.plain import document_table
from gemel.data.formats.zipped import SPLIT_IT, open_document, read_member
from gemel.data.safe_xml import local_name, parse_xml
from gemel.data.streams import join_blocks
from gemel.data.table import Table

ENDINGS = (".docx",)
BODY = re.compile(r"word/document\d*\.xml")  # Word on the web numbers it
STYLES = "word/styles.xml"
CHARACTERS = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
HIDDEN = {"pPr", "del", "moveFrom", "Fallback", "txbxContent", "p"}  # a text box's paragraphs come in turn


def read_word(file: InputFile) -> Table:
    """Return a table of a Word document's text."""
    content = join_blocks(file.blocks, limits.LARGEST_BOOK, file.name, SPLIT_IT)
    paragraphs = ("".join(runs).strip() for _, runs in word_paragraphs(content, file.name))
    return document_table(filter(None, paragraphs), file)


def word_paragraphs(content: bytes, file: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each paragraph as the English name of its style, and its runs of text."""
    archive = open_document(content, file)
    body = next(filter(BODY.fullmatch, archive.namelist()), "")
    document = parse_xml(read_member(archive, body, file), file)
    styles = list(parse_xml(archive.read(STYLES), file)) if STYLES in archive.namelist() else []
    names = {_attribute(style, "styleId"): _value(style, "{*}name") for style in styles}
    copies = {each for spare in document.iterfind(".//{*}Fallback") for each in spare.iterfind(".//{*}p")}
    for paragraph in document.iterfind(".//{*}p"):
        if paragraph not in copies:
            style = _value(paragraph, "{*}pPr/{*}pStyle")
            yield names.get(style, style), list(_runs(paragraph))


def _runs(paragraph: Element) -> Iterator[str]:
    waiting = list(reversed(paragraph))
    while waiting:
        element = waiting.pop()
        if (tag := local_name(element.tag)) not in HIDDEN:
            yield element.text or "" if tag == "t" else CHARACTERS.get(tag, "")
            waiting += reversed(element)


def _value(element: Element, path: str) -> str:
    return next((_attribute(found, "val") for found in element.iterfind(path)), "")


def _attribute(element: Element, name: str) -> str:
    """Strict and transitional files differ in their namespace."""
    return next((value for key, value in element.items() if local_name(key) == name), "")
