"""Editions in EPUB, in the forms that Standard Ebooks, Project Gutenberg and publishers give them."""

import pytest

import gemel

LINE = "whose trembling fingers gathered bitter driftwood"
IMPRINT = """<section epub:type="imprint"><h2>Imprint</h2>
<p>Pebble Press volunteers typeset and proofread this edition, which anyone may copy freely.</p></section>"""
PLAY = f"""<section epub:type="chapter"><h2>Act III</h2>
<section epub:type="z3998:scene"><h3>Scene I</h3><table>
<tr><td/><td><i epub:type="z3998:stage-direction"><b epub:type="z3998:persona">Tom</b> enters.</i></td></tr>
<tr><td epub:type="z3998:persona">Prologue</td><td><p><span>Sit still.</span></p></td></tr></table></section>
<section epub:type="z3998:scene"><h3>Scene II</h3><p>A quay at dusk.</p><table>
<tr><td epub:type="z3998:persona">Mara</td>
<td><i epub:type="z3998:stage-direction">Aside.</i> {LINE}.</td></tr></table></section></section>"""


def epub(*bodies, guide="", landmarks="", auxiliary=()):
    numbers = range(len(bodies))
    items = "".join(f'<item id="d{at}" href="text/{at}.xhtml"/>' for at in numbers)
    spine = "".join(
        f'<itemref idref="d{at}" linear="{"no" if at in auxiliary else "yes"}"/>' for at in numbers
    )
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book/c.opf"/></container>',
        "book/c.opf": f"""<package><metadata><title>Harbour</title></metadata><guide>{guide}</guide>
            <manifest>{items}<item href="toc.xhtml" properties="nav"/></manifest>
            <spine>{spine}</spine></package>""",
        "book/toc.xhtml": f'<nav epub:type="landmarks">{landmarks}</nav>',
        **{f"book/text/{at}.xhtml": f"<html><body>{bodies[at]}</body></html>" for at in numbers},
    }


def section(kind, heading, content="<p>a</p>"):
    return f'<section epub:type="{kind}">{heading and f"<h2>{heading}</h2>"}{content}</section>'


def test_a_shared_imprint_is_no_reuse(opened, books, tmp_path):
    for name, text in (("a.epub", LINE), ("b.epub", "Plums fell early in that dry valley.")):
        assert opened(name, epub(IMPRINT, section("chapter", "Chapter 1", text))).texts == [text]
    assert not gemel.find_reuse(
        tmp_path / "a.epub", tmp_path / "b.epub", model=books.model, threads=1
    ).matches


def test_a_play_is_cited_by_act_scene_and_speaker(opened, books, tmp_path):
    assert opened("a.epub", epub(PLAY)).texts == ["Sit still.", f"{LINE}."]
    found = gemel.find_reuse(tmp_path / "a.epub", [f"She said: {LINE}."], model=books.model, threads=1)
    assert [match.source.reference for match in found.matches] == ["Harbour, Act III, Scene II (Mara)"]
    assert found.counts["source words"] == 8


@pytest.mark.parametrize(
    "matter",
    [
        section("colophon", "Colophon"),
        section("copyright-page", ""),
        section("backmatter", "Also from Pebble Press"),
        section("z3998:dramatis-personae", "Persons"),
        section("introduction", "Translator’s Introduction"),
        '<div role="doc-endnotes"><p>a</p></div>',
        '<aside epub:type="footnote"><p>a</p></aside>',
        '<a role="doc-noteref">1</a><span epub:type="pagebreak">7</span><span class="linenum">5</span>',
        '<section class="pg-boilerplate pgheader"><h2>Licence</h2><div>a</div></section>',
        '<div class="transnote"><p>a</div>',
        "<nav><ol><li>a</ol></nav>",
    ],
)
def test_what_is_not_the_work_is_left_out(opened, matter):
    book = opened(
        "a.epub", epub(f"<h2>Chapter 1</h2><p>It rose.</p>{matter}<p class='pagebreak'>It fell.</p>")
    )
    assert book.cited == [("Harbour, Chapter 1", "It rose."), ("Harbour, Chapter 1", "It fell.")]


def test_landmarks_and_the_spine_say_what_is_not_the_work(opened):
    pages = ["<p>Rights.</p>", "<p>Title.</p>", "<div id='c'>List.</div><p>One.</p>", "<p>Notes.</p>"]
    pages.append("<p>Half title.</p><h2>Chapter 2</h2><p>Two.</p>")
    guide = '<reference type="toc" href="text/2.xhtml#c"/>'
    guide += "".join(f'<reference type="title-page" href="text/{at}.xhtml"/>' for at in (1, 4))
    landmarks = '<a epub:type="copyright-page" href="text/0.xhtml">Rights</a>'
    book = opened("a.epub", epub(*pages, guide=guide, landmarks=landmarks, auxiliary=[3]))
    assert book.texts == ["One.", "Half title.", "Two."]
    assert opened("b.epub", epub("<p>All.</p>", auxiliary=[0])).texts == ["All."]


def test_sections_name_the_places(opened):
    titled = "<hgroup><h4>II</h4><p>The Flood</p></hgroup><p>a</p><p>I.</p><p>Chapter 9</p>"
    speech = '<table><tr><td epub:type="z3998:persona">Tom<td>a</table><p>a</p>'
    pages = [
        section("frontmatter", "", section("epigraph", "")),
        section("part", "I", ""),
        section("chapter", "", titled),
        "<p>a</p>",
        section("chapter", "III", speech),
        section("epilogue", "Afterwards"),
        section("se:short-story", "The Owl", section("chapter", "I")),
        section("chapter", "Act II", section("prologue", "Prologue") + section("z3998:scene", "Scene I")),
    ]
    assert [each.removeprefix("Harbour, ") for each in opened("a.epub", epub(*pages)).references] == [
        "Epigraph",
        *["Part I, Chapter II"] * 4,
        "Part I, Chapter III (Tom)",
        "Part I, Chapter III",
        "Afterwards",
        "The Owl, Chapter I",
        "Act II, Prologue",
        "Act II, Scene I",
    ]
