"""Editions in TEI, in the forms that Perseus and the Guidelines give them."""

import pytest

import gemel

LINE = "whose trembling fingers gathered bitter driftwood"
CTS = """<encodingDesc><refsDecl n="CTS"><cRefPattern n="letter" matchPattern="(.+).(.+)"/>
<cRefPattern n="Book" matchPattern="(.+)"/></refsDecl></encodingDesc>"""


def edition(body, front="", back="", header=""):
    return f"""<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>Harbour</title></titleStmt></fileDesc>{header}</teiHeader>
<text><front>{front}</front><body>{body}</body><back>{back}</back></text></TEI>"""


@pytest.mark.parametrize(
    ("wrapper", "line"),
    [('type="edition"', f"<del>{LINE}</del>"), ('type="edition" subtype="book" n="urn:cts:a:b.c"', LINE)],
    ids=["bracketed line", "urn"],
)
def test_a_quoted_line_is_found_under_its_book_and_number(books, tmp_path, wrapper, line):
    lines = ("The lantern keeper counted wanderers", line, "beneath the northern lighthouse all November")
    verse = "\n".join(f'<l n="{number}">{text}</l>' for number, text in enumerate(lines, 1))
    body = f'<div {wrapper}><div type="textpart" subtype="book" n="1">{verse}</div></div>'
    (path := tmp_path / "source.xml").write_text(edition(body))
    target = f"My aunt used to say: {LINE}. Then she shut the shop."
    (match,) = gemel.find_reuse(path, [target], model=books.model, threads=1).matches
    assert (match.source.reference, match.source.text) == ("Harbour, Book 1, line 2", LINE)


@pytest.mark.parametrize(
    "marked",
    [
        "the <choice>\n<sic>slat</sic>\n<corr>salt</corr>\n</choice> tide",
        "the s<choice> <unclear>a</unclear> <unclear>i</unclear> </choice>lt tide",
        "the <choice><abbr>s.</abbr><expan><abbr>s<am>.</am></abbr><ex>alt</ex></expan></choice> tide",
        "the <sic>slat</sic> <corr>salt</corr> <sic>tide</sic>",
        "the <app><rdg>sweet</rdg><lem>salt</lem><note>So A.</note></app> tide",
        "the <app><rdgGrp><rdg>salt</rdg><wit>A</wit></rdgGrp><rdg>sweet</rdg></app> tide",
        "the <app><lem/><rdg>old</rdg></app> salt<app from='#a'><lem>salt</lem></app> tide",
        "the <subst><add>salt</add> <del>sweet</del></subst> tide",
        "the <del>sweet</del> <add>salt</add> <del rend='strikethrough'>old</del> tide",
        "<surplus>the</surplus> sa<supplied>lt</supplied> <del>tide</del>",
        "the sa\n<pb n='2' break='no'/><fw>Harbour</fw>\n<lb break='no'/>lt tide<ref type='note'>1</ref>",
        "the <name type='place'> <reg>Sel [2,48] (sea)</reg> <placeName>salt</placeName></name> tide",
        "<name type='place'><reg>the</reg></name> <name type='place'><reg>Sel (sea)</reg>salt</name> tide",
        "the sa<milestone unit='section' n='2'/>lt tide",
    ],
)
def test_the_reading_text_is_matched(opened, marked):
    assert " ".join(opened("a.xml", edition(f"<p>{marked}</p>")).texts) == "the salt tide"


@pytest.mark.parametrize("broken", ["<lb/>", "<lb break='no'/>", "\n  "])
def test_a_hyphen_keeps_its_line_end(opened, broken):
    assert opened("a.xml", edition(f"<p>remem-{broken}ber</p>")).book.text == "remem-\nber"


def test_the_editors_matter_is_left_out_and_the_authors_is_not(opened):
    front = """<titlePage><docTitle>Harbour</docTitle></titlePage><p>Printed by Pebble.</p>
    <div type="introduction"><p>Its date.</p></div>
    <div type="preface"><head>Editor's Preface</head><p>Thanks.</p></div>
    <div type="dedication"><p>To Mara.</p></div><set><p>A quay.</p></set>
    <prologue><l>Sit still.</l></prologue>"""
    body = """<div type="edition"><head>Harbour</head><p>It rose.</p></div>
    <div type="apparatus"><p>rose B</p></div><div type="commentary"><p>A tide.</p></div>"""
    back = "<div type='appendix'><p>Sources.</p></div><epilogue><l>Go home.</l></epilogue>"
    assert opened("a.xml", edition(body, front, back)).cited == [
        ("Harbour", "To Mara."),
        ("Harbour, Prologue", "Sit still."),
        ("Harbour", "It rose."),
        ("Harbour, Epilogue", "Go home."),
    ]
    assert opened("b.xml", edition('<div type="commentary"><p>A tide.</p></div>')).texts == ["A tide."]


@pytest.mark.parametrize(
    ("body", "references"),
    [
        ('<div type="textpart" n="2"><div type="textpart" n="7"><p>a</p></div></div>', ["Book 2, Letter 7"]),
        (
            '<div1 type="book" n="1"><div2 type="poem" n="5"><l n="3">a</l></div2></div1>',
            ["Book 1, Poem 5, line 3"],
        ),
        (
            '<div type="ode" n="1"><l>a</l><l n="2" part="I">b</l><l part="F">c</l><l>d</l></div>',
            [f"Ode 1, line {number}" for number in (1, 2, 3)],
        ),
        (
            '<div subtype="card" n="1"><l n="1">a</l></div><div subtype="card" n="2"><l>b</l></div>',
            ["line 1", "line 2"],
        ),
        ('<milestone unit="card" n="8"/><l>a</l>', ["Card 8"]),
        ('<p><lb n="5"/>a <lb/>b</p>', ["line 5", "line 6"]),
        (
            '<div type="section" n="2"><milestone unit="page" n="2"/><p><said who="#M"><label>Mara.</label>'
            ' a <milestone unit="section" n="2b"/>b</said></p></div>',
            ["Section 2 (Mara)", "Section 2b (Mara)"],
        ),
        (
            '<p><milestone unit="chapter" n="1"/><milestone unit="section" n="4"/>a '
            '<milestone unit="para" n="9"/>b <milestone unit="chapter" n="2"/>c</p>',
            ["Chapter 1, Section 4", "Chapter 2"],
        ),
        ('<milestone unit="page" n="9a"/><p><milestone unit="line" n="5"/>a</p>', ["page 9a, line 5"]),
        ('<div type="chapter" n="3"><ab type="verse" n="16">a</ab></div>', ["Chapter 3, Verse 16"]),
        ('<pb n="4"/><p><lb n="1"/>a <quote><l n="70">b</l></quote></p>', ["page 4"]),
    ],
)
def test_references_are_the_editions_own(opened, body, references):
    book = opened("a.xml", edition(body, header=CTS))
    assert book.references == [f"Harbour, {each}" for each in references]


def test_a_quotation_runs_on_across_sections_but_not_across_books(opened):
    sections = "".join(f'<div subtype="section" n="{number}"><p>a</p></div>' for number in (1, 2))
    book = opened("a.xml", edition(f'<div subtype="book" n="1">{sections}</div>' * 2))
    assert book.runs_on == [False, True, False, True]
