"""Word and PDF files are texts."""

import io
import sys
import zipfile

import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from gemel.data import as_texts, read_texts
from gemel.errors import GemelError
from gemel.reuse.books import read_books

PARAGRAPHS = ["The invoice is wrong.", "Please refund it."]


def pdf(*pages):
    with rc_context({"pdf.fonttype": 42}), PdfPages(content := io.BytesIO()) as document:
        for page in pages:
            (figure := Figure()).text(0.1, 0.5, page)
            document.savefig(figure)
    return content.getvalue()


def word(*paragraphs):
    deleted = "<w:del><w:r><w:t>struck out</w:t></w:r></w:del>"
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r>{deleted}</w:p><w:p/>" for text in paragraphs)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="word"><w:body>{body}</w:body></w:document>'
        )
    return content.getvalue()


@pytest.mark.parametrize(("name", "make"), [("a.pdf", pdf), ("a.docx", word)])
def test_a_document_is_a_text_wherever_a_text_file_is(write, reading, load, tmp_path, name, make):
    path, text = write(f"billing/{name}", make(*PARAGRAPHS)), "\n\n".join(PARAGRAPHS)
    write("tech/b.txt", "It crashes.")
    assert list(read_texts(path)) == as_texts([path]) == [book.text for book in read_books(path)] == [text]
    assert load(tmp_path) == [(text, "billing"), ("It crashes.", "tech")]
    assert list(read_texts(path, reading(document="paragraph"))) == PARAGRAPHS


def test_a_pdf_without_a_text_layer_is_named(write, reading, notices, tmp_path):
    with pytest.raises(GemelError, match=r"scan\.pdf has no text layer"):
        list(read_texts(write("scan.pdf", pdf(""))))
    write("half.pdf", pdf("one", ""))
    assert list(read_texts(tmp_path, reading())) == ["one"]
    assert "half.pdf: 1 of its 2 pages" in notices[0] and "scan.pdf has no text layer" in notices[1]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_a_damaged_document_is_refused(write, name):
    with pytest.raises(GemelError, match="damaged"):
        list(read_texts(write(name, b"%PDF-1.7 ..." if name == "a.pdf" else word("a")[:-30])))


def test_a_missing_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(GemelError, match=r"a\.pdf is a PDF.*gemel\[pdf\]"):
        list(read_texts(write("a.pdf", b"%PDF-1.7")))
