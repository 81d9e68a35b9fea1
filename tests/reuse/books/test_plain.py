import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemel.reuse.books.plain import parse_plain

NOVEL = """The Project Gutenberg EBook of The Mill

Title: The Mill

*** START OF THIS PROJECT GUTENBERG EBOOK THE MILL ***

Produced by some volunteers



THE MILL



CONTENTS

CHAPTER I.

CHAPTER II.



PREFACE

A word first.



CHAPTER I.

The Wheel at Night

The café’s wheel turned
all night long.

[Illustration: The wheel]

Part two was lost.



CHAPTER II. THE FLOOD

It rained.

End of the Project Gutenberg EBook of The Mill

*** END OF THIS PROJECT GUTENBERG EBOOK THE MILL ***

Redistribution is subject to the licence.
"""
PROSE = "So it went on, and on. " * 30


@pytest.mark.filterwarnings("ignore:.*is not UTF-8")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_novel_loses_its_wrapping_and_keeps_its_places(opened, line_end, encoding):
    content = NOVEL.replace("A word first.", PROSE).replace("\n", line_end).encode(encoding)
    book = opened("mill.txt", content)
    assert book.cited == [
        ("The Mill, Preface", PROSE.strip()),
        ("The Mill, Chapter I", "The café’s wheel turned all night long."),
        ("The Mill, Chapter I", "Part two was lost."),
        ("The Mill, Chapter II", "It rained."),
    ]
    assert book.runs_on == [False, False, True, False]
    passage = book.passage("wheel turned", "all night")
    assert (passage.line, passage.end_line, passage.work) == (33, 34, "The Mill")
    original = content.decode(encoding.removesuffix("-sig"))
    assert original[passage.start : passage.end] == passage.text == f"wheel turned{line_end}all night"
    assert passage.before.endswith("The café’s ")
    assert passage.after.startswith(" long.")


def test_no_break_spaces_change_nothing(opened):
    assert opened("a.txt", NOVEL.replace(" ", "\xa0")).cited == opened("a.txt", NOVEL).cited


def test_copies_have_one_digest(opened):
    copies = [("a.txt", NOVEL), ("b.txt", "\ufeff" + NOVEL.replace("\n", "\r\n"))]
    copies.append(("c.txt.gz", gzip.compress(NOVEL.encode())))
    assert len({opened(*copy).book.digest for copy in copies}) == 1
    assert opened("d.txt", NOVEL.replace("rained", "snowed")).book.digest != opened("a.txt").book.digest


@pytest.mark.parametrize(
    ("text", "references"),
    [
        (
            "BOOK ONE\n\nChapter 1\n\n@\n\nBOOK TWO\n\nChapter 1\n\n@",
            ["Book one, Chapter 1", "Book two, Chapter 1"],
        ),
        ("PREFACE\n\n@\n\n1.\n\n@\n\n[ 2 ]\n\n@", ["Preface", "1", "2"]),
        ("Chapter 7\n\nI\n\n@\n\nII\n\n@", ["Chapter 7, I", "Chapter 7, II"]),
        ("\n\n\nTHE OWL\n\nI\n\n@\n\n\n\nTHE END OF IT\n\nI\n\n@", ["The Owl, I", "The End of It, I"]),
        ("\n\n\nI. ON WALKING.\n\n@\n\n\n\nII. ON REST.\n\n@", ["I. On Walking", "II. On Rest"]),
        ("CHAPTER IX\n\nConclusion\n\n@", ["Chapter IX"]),
        ("Chapter 3\n\nBOOK I. (Folio), being a long line that opens a mere paragraph\n@", ["Chapter 3"]),
        ("LIBER SECVNDVS\n\n@", ["Liber 2"]),
    ],
)
def test_headings_become_references(opened, text, references):
    assert opened("t.txt", text.replace("@", PROSE)).references == [f"t, {each}" for each in references]


def test_a_poem_after_its_argument_is_cited_by_its_title(opened):
    book = opened("Dawn.txt", "THE ARGUMENT\n\nIn short.\n\n\n\nDawn\n\nThe light comes up.")
    assert book.cited == [("Dawn, Argument", "In short."), ("Dawn", "The light comes up.")]


def test_an_epigraph_and_a_shout_are_text(opened):
    book = opened("t.txt", "CHAPTER V\n\n  The rest is silence.\n  --Hamlet\n\nHe cried:\n\nNEVER AGAIN")
    assert book.texts == ["The rest is silence. --Hamlet", "He cried:", "NEVER AGAIN"]


@pytest.mark.parametrize(
    ("text", "references"),
    [
        ("Job 1:1\tThere was\n1 Kings 2:10 a man\nGe3:4 in Uz", ["Job 1:1", "1 Kings 2:10", "Ge3:4"]),
        (
            "The Book of Job\n\n1:1 There\nwas 1:2 a man\n\n1:3 in Uz",
            [f"The Book of Job, 1:{n}" for n in "123"],
        ),
    ],
)
def test_scripture_is_cited_by_verse(opened, text, references):
    book = opened("t.txt", text)
    assert book.texts == ["There was", "a man", "in Uz"]
    assert book.references == [f"t, {each}" for each in references]
    assert book.runs_on == [False, True, True]


def test_tess_lines_run_on_and_are_cited_by_their_tags(opened):
    text = "<verg. aen. 1.1>\tArma virumque cano,\r\n\r\n<verg. aen. 1.2> Ītaliam\r\nfātō\r\n"
    book = opened("vergil.tess", text)
    assert book.cited == [("verg. aen. 1.1", "Arma virumque cano,"), ("verg. aen. 1.2", "Ītaliam fātō")]
    assert book.runs_on == [False, True]
    passage = book.passage("fātō")
    assert (passage.line, text[passage.start : passage.end]) == (4, "fātō")


PIECES = [
    "\n",
    "\n\n\n",
    "\r\n",
    " ",
    "ACT I",
    "Scene 2",
    "ANNE",
    "Bob.",
    "[",
    "]",
    "I",
    "Contents",
    "so é",
    ":",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_segments_are_in_order_and_their_offsets_exact(text):
    book, last = parse_plain(text, "file", "name"), 0
    for segment in book.segments:
        assert last <= segment.start < (last := segment.end)
        passage = book.passage(segment.start, segment.end)
        assert text[passage.start : passage.end] == passage.text
        assert passage.line == text.count("\n", 0, passage.start) + 1


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_verses_under_a_title_are_cited_and_none_is_a_heading(opened, gap):
    verses = [
        ("Psalm 23:1", "The LORD is my shepherd."),
        ("Psalm 23:2", "Selah."),
        ("John 11:35", "He wept."),
    ]
    book = opened("Bible.txt", "The Bible\n\n" + gap.join(map(" ".join, verses)))
    assert book.cited == [(f"Bible, {number}", text) for number, text in verses]


@pytest.mark.parametrize(
    ("line", "reference", "kept"),
    [
        ("Sonnet 18: Shall I compare thee?", "Sonnet 18", ["Shall I compare thee?"]),
        ("## Act 3, Scene 1: To be or not to be", "Act 3, Scene 1", ["To be or not to be"]),
        ("Chapter 2: The Wheel of the Mill", "Chapter 2", []),
        ("SCENE II. A room of state in the castle.", "Scene II", []),
    ],
)
def test_a_sentence_after_a_label_is_text_and_a_title_is_not(opened, line, reference, kept):
    book = opened("t.txt", f"{line}\n\nIt goes on.")
    assert book.cited == [(f"t, {reference}", text) for text in [*kept, "It goes on."]]


def test_an_i_that_is_written_in_the_sand_is_no_heading(opened):
    book = opened("t.txt", f"[ 13 ]\n\nHe wrote. What?\n\nI.\n\nIt faded.\n\n\n\n[ 14 ]\n\n{PROSE}")
    assert book.cited[:3] == [("t, 13", text) for text in ("He wrote. What?", "I.", "It faded.")]
    assert opened("t.txt", "A word first.\n\nI.\n\nOne.\n\nII.\n\nTwo.").references == ["t", "t, I", "t, II"]
