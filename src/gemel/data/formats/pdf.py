"""The text layer of a PDF, through pypdf."""

import io
import logging

from gemel.data import limits
from gemel.data.files import NotTextError
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.plain import document_table
from gemel.data.formats.zipped import SPLIT_IT
from gemel.data.streams import whole
from gemel.data.table import Table, encodable
from gemel.errors import GemelError, needing

ENDINGS = (".pdf",)
SIGNATURE = b"%PDF-"
SILENCE = logging.NullHandler()  # with no handler at all, Python prints pypdf's log of every small flaw


def is_pdf(file: InputFile) -> bool:
    return file.start.startswith(SIGNATURE)


def read_pdf(file: InputFile) -> Table:
    """Each page is a paragraph."""
    pages = _extract_pages(whole(file.blocks, limits.LARGEST_BOOK, file.name, SPLIT_IT), file.name)
    if not any(pages):
        raise NotTextError(f"{file.name} has no text layer, as scans have none; add one with an OCR program.")
    if empty := pages.count(""):
        file.reading.notify(f"{file.name}: {empty} of its {len(pages)} pages have no text layer.")
    return document_table(filter(None, pages), file)


def _extract_pages(content: bytes, file: str) -> list[str]:
    try:
        with needing("pdf"):
            from pypdf import PdfReader
    except GemelError as error:
        raise NotTextError(f"{file} is a PDF. {error}") from None
    logging.getLogger("pypdf").addHandler(SILENCE)
    pages, length = [], 0
    try:
        for page in PdfReader(io.BytesIO(content)).pages:
            pages.append(encodable(page.extract_text().strip()))
            if (length := length + len(pages[-1])) > limits.LONGEST_TEXT:
                break  # and the table refuses it
    except Exception as error:  # on a damaged file pypdf raises almost anything
        cause = " ".join(str(error).split())[:100]
        raise NotTextError(
            f"{file} is a damaged or locked PDF ({cause!r}); save it without a password, or as plain text."
        ) from None
    return pages
