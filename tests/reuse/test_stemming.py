import pytest

from gemel.reuse.books import read_books
from gemel.reuse.tokens import TokenisedBooks

ENGLISH, LATIN = "the and of to that. ", "et nec cum sed atque. "


def stems_of(one, other, language):
    words = TokenisedBooks.from_books(read_books([language + one]), read_books([language + other]))
    return words.stems[: words.source_words].tolist(), words.stems[words.source_words :].tolist()


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("i' th' adage", "in the adage", ENGLISH),
        ("’Tis o’er, we’ll be banish’d", "it is over we will be banished", ENGLISH),
        ("vpon my loue and ioy", "upon my love and joy", ENGLISH),
        ("To-morrow thou speakest of honour", "tomorrow you spoke of honor", ENGLISH),
        ("o'erleaps the blessèd warre", "overleaps the blessed war", ENGLISH),
        ("Arma virumque canō", "armis uiri canit", LATIN),
        ("ἐν ἀρχῇ ἦν ὁ λόγος", "εν αρχη ην ο λογος", ""),
    ],
)
def test_spellings_meet(one, other, language):
    left, right = stems_of(one, other, language)
    assert left == right


@pytest.mark.parametrize(("one", "other"), [("note", "not"), ("hate", "hat"), ("king", "kin"), ("ม้า", "มา")])
def test_other_words_stay_apart(one, other):
    left, right = stems_of(one, other, ENGLISH)
    assert left != right
