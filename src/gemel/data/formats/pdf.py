"""The text layer of a PDF, through pypdf."""

import io
import logging
from typing import NamedTuple

from gemel.data import limits
from gemel.data.files import NotTextError
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.plain import document_table
from gemel.data.formats.zipped import SPLIT_IT
from gemel.data.streams import join_blocks
from gemel.data.table import Table, encodable
from gemel.errors import GemelError, needing

ENDINGS = (".pdf",)
SIGNATURE = b"%PDF-"
SILENCE = logging.NullHandler()  # with no handler at all, Python prints pypdf's log of every small flaw


class Page(NamedTuple):
    text: str
    label: str
    """The number that a viewer shows, or "" if the file gives its pages none."""


def is_pdf(file: InputFile) -> bool:
    return file.start.startswith(SIGNATURE)


def read_pdf(file: InputFile) -> Table:
    """Return a table of a PDF's text, in which each page is a paragraph."""
    return document_table((page.text for page in read_pages(file) if page.text), file)


def read_pages(file: InputFile) -> list[Page]:
    """Return all the pages, at least one of which has text."""
    pages = _extract_pages(join_blocks(file.blocks, limits.LARGEST_BOOK, file.name, SPLIT_IT), file.name)
    texts = [page.text for page in pages]
    if sum(map(len, texts)) > limits.LONGEST_TEXT:
        raise limits.past_limit(file.name, f"is longer than {limits.LONGEST_TEXT:,} characters", SPLIT_IT)
    if not any(texts):
        raise NotTextError(f"{file.name} has no text layer, as scans have none; add one with an OCR program.")
    if empty := texts.count(""):
        file.reading.notify(f"{file.name}: {empty} of its {len(pages)} pages have no text layer.")
    return pages


def _extract_pages(content: bytes, file: str) -> list[Page]:
    try:
        with needing("pdf"):
            from pypdf import PdfReader
    except GemelError as error:
        raise NotTextError(f"{file} is a PDF. {error}") from None
    logging.getLogger("pypdf").addHandler(SILENCE)
    texts, length = [], 0
    try:
        reader = PdfReader(io.BytesIO(content))
        for page in reader.pages:
            texts.append(encodable(page.extract_text().strip()))
            if (length := length + len(texts[-1])) > limits.LONGEST_TEXT:
                break  # and it is refused
        labels = reader.page_labels if "/PageLabels" in reader.root_object else [""] * len(texts)
    except Exception as error:  # on a damaged file pypdf raises almost anything
        cause = " ".join(str(error).split())[:100]
        raise NotTextError(
            f"{file} is a damaged or locked PDF ({cause!r}); save it without a password, or as plain text."
        ) from None
    return [Page(text, encodable(label)) for text, label in zip(texts, labels, strict=False)]
