import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

import gemel

BODIES = [f"The {word} came in\nover the {word} flats" for word in ("tide", "fog", "rain", "dark", "cold")]


@pytest.fixture
def printed(tmp_path, opened):
    def write(pages, first_label=None):
        writer = PdfWriter()
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
        fonts = {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
        for text in pages:
            page, stream = writer.add_blank_page(400, 600), StreamObject()
            lines = " ".join(f"({line}) Tj T*" for line in text.split("\n"))
            stream.set_data(f"BT /F 10 Tf 12 TL 40 560 Td {lines} ET".encode())
            page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
            page.replace_contents(stream)
        if first_label:
            writer.set_page_label(0, len(pages) - 1, "/D", start=first_label)
        writer.write(tmp_path / "harbour.pdf")
        return opened("harbour.pdf")

    return write


@pytest.mark.parametrize(
    ("layouts", "first"),
    [
        (["{body}"], 1),
        (["THE HARBOUR\n{body}\n- {page} -"], 41),
        (["{page} A. WRITER\n{body}", "The Harbour {page}\n{body}"], 41),
        (["{body}\nPebble Press\nPage {page} of 90"], 41),
    ],
)
def test_pages_are_cited_without_their_heads_and_numbers(printed, layouts, first):
    book = printed(
        [layouts[at % len(layouts)].format(body=body, page=41 + at) for at, body in enumerate(BODIES)]
    )
    expected = [(f"harbour, page {first + at}", body.replace("\n", " ")) for at, body in enumerate(BODIES)]
    assert book.cited == expected
    assert book.runs_on == [False, True, True, True, True]


def test_headings_and_the_files_own_page_labels(printed):
    pages = [f"Chapter {number}\n{body}" for number, body in zip((1, 2, 3, 3, 3), BODIES, strict=True)]
    assert printed(pages, first_label=7).references == [
        f"harbour, Chapter {chapter}, page {page}" for page, chapter in enumerate((1, 2, 3, 3, 3), 7)
    ]


def test_a_play_keeps_the_speaker_at_the_top_of_a_page(printed):
    book = printed(["ACT 1\nMARA\nWho knocks?\nTOM\nA friend.\n1", "MARA\nCome in.\n2"])
    assert book.cited[1:] == [
        ("harbour, Act 1, page 1 (Tom)", "A friend."),
        ("harbour, Act 1, page 2 (Mara)", "Come in."),
    ]


def test_a_word_is_joined_across_a_running_head(printed, books, tmp_path):
    printed(["HARBOUR\nThe old lanterns remem-\n1", "HARBOUR\nber shipwrecked wanderers.\n2"])
    target = "She said that lanterns remember shipwrecked wanderers."
    (match,) = gemel.find_reuse(tmp_path / "harbour.pdf", [target], model=books.model, threads=1).matches
    assert (match.source.reference, len(match.links), match.changes) == ("harbour, page 1", 4, ())
