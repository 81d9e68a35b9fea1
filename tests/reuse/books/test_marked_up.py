import pytest

from gemel import GemelError

TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>The Gate</title></titleStmt></fileDesc></teiHeader>
<text><front><castList><castItem>Anne</castItem></castList></front><body>
<div type="act" n="1"><head>Act One</head><div type="scene" n="2">
<stage>Enter Anne.</stage>
<sp><speaker>ANNÉ.</speaker>
<l>Who <hi>knocks</hi><note>A gloss.</note> so late &amp; loud,</l>
<l>in <choice><orig>vaine</orig><reg>vain</reg></choice> at mid<lb break="no"/>
night?</l></sp>
<sp who="#tom"><p>A friend.</p></sp>
</div></div>
<div><head>Afterword</head><p>Good night.</p></div>
</body></text></TEI>
"""
PAGE = """<html><head><title>Hidden</title><style>p {}</style></head><body>
<h2>Chapter 4. The Wheel</h2>
<p>The caf&eacute; wheel <i>turned</i><span class="pagenum">[12]</span>
all night<br/>long.</p><p>It rained.</p>
</body></html>"""
EPUB = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="OPS/b"/></rootfiles></container>',
    "OPS/b": """<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
        <metadata><dc:title>The Mill</dc:title></metadata>
        <manifest><item id="z" href="a.xhtml"/><item id="y" href="text/z%201.xhtml"/>
        <item id="n" href="nav.xhtml" properties="nav"/></manifest>
        <spine><itemref idref="n"/><itemref idref="y"/><itemref idref="z"/></spine></package>""",
    "OPS/nav.xhtml": "<p>Contents of it</p>",
    "OPS/a.xhtml": "<h1>The Flood</h1><p>It rose.</p>",
    "OPS/text/z 1.xhtml": PAGE,
}
DOCX = """<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>The Flood</w:t></w:r></w:p>
<w:p><w:r><w:t>The wa</w:t></w:r><w:r><w:t xml:space="preserve">ter </w:t></w:r>
<w:del><w:r><w:delText>fell</w:delText></w:r></w:del><w:ins><w:r><w:t>rose</w:t><w:br/><w:t>high.</w:t></w:r></w:ins></w:p>
</w:body></w:document>"""


@pytest.mark.parametrize("name", ["gate.xml", "gate.txt"])
@pytest.mark.parametrize("text", [TEI, "\ufeff" + TEI.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_tei_keeps_its_place_in_the_xml(opened, name, text):
    book = opened(name, text)
    assert book.cited == [
        ("The Gate, Act 1, Scene 2 (Anné)", "Who knocks so late & loud, in vain at midnight?"),
        ("The Gate, Act 1, Scene 2 (tom)", "A friend."),
        ("The Gate, Afterword", "Good night."),
    ]
    passage = book.passage("loud", "vain")
    assert (passage.line, passage.end_line) == (8, 9)
    assert text[passage.start : passage.end].startswith("loud,</l>")
    assert text[passage.start : passage.end].endswith("<reg>vain")


def test_numbered_verse_is_cited_by_line(opened):
    lines = '<l n="5">multa</l><l>inferret</l></div><div><l>Conticuere</l>'
    book = opened("a.xml", f'<TEI><div type="textpart" subtype="book" n="1">{lines}</div></TEI>')
    assert book.references == ["a, Book 1, line 5", "a, Book 1, line 6", "a"]
    assert book.runs_on == [False, True, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE TEI [<!ENTITY a "&b;&b;">]><TEI><p>&a;</p></TEI>', "declares an XML entity"),
        ('<!DOCTYPE TEI [<!ENTITY a SYSTEM "other.xml">]><TEI><p>&a;</p></TEI>', "from another file"),
        ("<TEI>\n<p>open</TEI>", "not well-formed.*line 2"),
        ("<shop><item>soap</item></shop>", "not TEI"),
    ],
)
def test_unfit_xml_is_refused(opened, text, words):
    with pytest.raises(GemelError, match=f"odd.xml.*{words}"):
        opened("odd.xml", text)


def test_html_keeps_its_place_in_the_page(opened):
    book = opened("mill.html", PAGE)
    assert book.cited[0] == ("mill, Chapter 4", "The café wheel turned all night long.")
    passage = book.passage("wheel turned", "all night")
    assert (passage.line, passage.end_line) == (3, 4)
    assert PAGE[passage.start : passage.end].startswith("wheel <i>")
    assert PAGE[passage.start : passage.end].endswith("\nall night")


@pytest.mark.parametrize(("name", "wrapping"), [("a.html", "<p>{}</p>"), ("a.xml", "<TEI><p>{}</p></TEI>")])
def test_a_passage_that_ends_in_an_entity_takes_all_of_it(opened, name, wrapping):
    text = wrapping.format("to the caf&#233; at last")
    passage = opened(name, text).passage("the café")
    assert text[passage.start : passage.end] == "the caf&#233;"


def test_an_epub_is_read_in_the_order_of_its_spine(opened):
    book = opened("mill.epub", EPUB)
    assert book.cited == [
        ("The Mill, Chapter 4", "The café wheel turned all night long."),
        ("The Mill, Chapter 4", "It rained."),
        ("The Mill, The Flood", "It rose."),
    ]
    assert book.passage("It rained").line == 3


def test_a_word_file_is_read_with_its_changes_accepted(opened):
    book = opened("mill.docx", {"word/document.xml": DOCX})
    assert book.cited == [("mill, The Flood", "The water rose high.")]
    assert book.passage("water").line == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.epub", {**EPUB, "META-INF/encryption.xml": "<x URI='OPS/a.xhtml'/>"}, "copy-protected"),
        ("a.epub", {"mimetype": "application/epub+zip"}, "damaged"),
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_locked_or_damaged_book_is_refused(opened, name, content, words):
    with pytest.raises(GemelError, match=f"{name} is {words}"):
        opened(name, content)


def test_a_book_that_unpacks_beyond_the_limit_is_refused(opened, monkeypatch):
    monkeypatch.setattr("gemel.data.limits.LARGEST_BOOK", 10_000)
    with pytest.raises(GemelError, match="unpacked"):
        opened("a.docx", {"word/document.xml": " " * 20_000})
