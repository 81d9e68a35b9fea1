import json
import re

from gemel.report.reuse import mark_words, render
from gemel.reuse import Match, Passage, Reuse
from gemel.reuse.matches import GRAMMATICAL, SAME


def passage(text, before="", after="", file="a.txt"):
    return Passage(file, 1, 1, 0, 0, "", text, before, after, "Poems")


def test_words_are_marked_by_their_partners():
    spans = [(22, 27, GRAMMATICAL), (0, 2, SAME), (3, 5, SAME)]
    assert mark_words(passage("to be, my dear,\r\n  or seems", "ANNE\r\n", ".\x1b\r\n\r\nSo."), spans) == [
        ("ANNE ", "context"),
        ("to be", "same"),
        (", ", "plain"),
        ("my dear, / or", "alone"),
        (" ", "plain"),
        ("seems", "altered"),
        (".\ufffd\nSo.", "context"),
    ]


def test_wrapped_prose_is_joined_and_the_verse_in_it_is_not():
    line = "word " * 13 + "word"
    before, text, _ = mark_words(passage("one line\nand another", f"{line}\nmore:\n\n"), [])
    assert (before[0], text) == (f"{line} more:\n", ("one line / and another", "plain"))


def test_words_that_were_broken_at_a_line_end_are_shown_in_one_piece():
    runs = mark_words(passage("remem-\r\n  ber", "a gear-\ncase to "), [(0, 13, SAME)])
    assert runs[:2] == [("a gear-case to ", "context"), ("remember", "same")]


def test_books_with_one_title_are_told_apart():
    match = Match(1, passage("x", file="old/a.txt"), passage("x", file="new/b.txt"))
    page = render(Reuse((match,)), "matches.html").decode()
    (shown,) = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert (shown["source"]["work"], shown["target"]["work"]) == ("Poems (a.txt)", "Poems (b.txt)")
