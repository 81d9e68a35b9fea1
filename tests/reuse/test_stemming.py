import pytest

import gemel
from gemel.reuse.books import read_books
from gemel.reuse.tokens import TokenisedBooks

# Stop words, by which each language is known.
ENGLISH, LATIN = "the and of to that. ", "et nec cum sed atque. "
FRENCH, GERMAN, SPANISH = "et les dans pas pour. ", "und der die nicht. ", "y el los las por. "
ITALIAN, RUSSIAN = "e il che di gli. ", "и не на что. "
GREEK, ANCIENT_GREEK = "και να για στο. ", "καὶ δὲ γὰρ μὲν. "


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
        ("as @gemel_2 says at https://example.org/a?b=c", "as says at", ENGLISH),
        ("Love is in sorrows", "loue is in sorrowe", ""),
        ("Arma virumque canō", "armis uiri canit", LATIN),
        ("rex tulit voce monte", "regemque ferunt vox mons", LATIN),
        ("les yeux aimaient l’amour qu'il veut", "les œil aimé l'amours qu’il voulait", FRENCH),
        ("die Häuser gingen über große Flüsse", "die Haus geht über grossen Fluss", GERMAN),
        ("Ha\u0364uſer Bäu\xadme ﬁelen", "Haus Baum fallen", GERMAN),
        ("los niños dijeron canciones viejas", "los niño dice canción viejo", SPANISH),
        ("gli uomini dell'anima cantavano", "gli uomo dell’anime cantò", ITALIAN),
        ("люди шли тёмными доро́гами", "человек идёт темная дорога", RUSSIAN),
        ("οι άνθρωποι έγραψαν ΘΑΛΑΣΣΕΣ", "οἱ ἀνθρώπων γράφει θάλασσα", GREEK),
        ("ἄνδρα ἔλεγεν θεοῦ λόγοις", "ἀνδρὸς λέγει θεὸν λόγος", ANCIENT_GREEK),
        ("ἐν ἀρχῇ ἦν ὁ λόγος", "εν αρχη ην ο λογος", ANCIENT_GREEK),
        ("kirjastossa", "kirjastoon", ""),
    ],
)
def test_the_forms_of_a_word_share_a_stem(one, other, language):
    left, right = stems_of(one, other, language)
    assert left == right


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("note", "not", ENGLISH),
        ("hate", "hat", ENGLISH),
        ("king", "kin", ENGLISH),
        ("ม้า", "มา", ""),
        ("contrainte", "contraire", FRENCH),
        ("Versprechen", "Verspätung", GERMAN),
        ("compañero", "comparar", SPANISH),
        ("contadino", "contatto", ITALIAN),
        ("переписка", "перепись", RUSSIAN),
        ("καταστροφή", "κατάστημα", GREEK),
    ],
)
def test_other_words_stay_apart(one, other, language):
    left, right = stems_of(one, other, language)
    assert left != right


@pytest.mark.parametrize("language", [FRENCH, ANCIENT_GREEK, LATIN])
def test_a_word_of_marks_alone_does_no_harm(language):
    left, right = stems_of("a \xad ʼ \u0301 b", "a \xad ʼ \u0301 b", language)
    assert left == right


@pytest.mark.parametrize(
    ("source", "target", "shared"),
    [
        (
            "Arma virumque cano, Troiae qui primus ab oris Italiam fato profugus venit.",
            "Et scripsit poeta in libro: arma virumque cano, sed non legi.",
            "arma virumque cano",
        ),
        ("学而时习之，不亦说乎？", "他常说学而时习之的道理。", "学而时习之"),
        ("ในน้ำมีปลาในนามีข้าวเจ้าเมือง", "ครูสอนว่าในน้ำมีปลาในนามีข้าวทุกวัน", "ในน้ำมีปลาในนามีข้าว"),
        (
            "Et il dit que l’amour est un oiseau rebelle que nul ne peut apprivoiser.",
            "Pour elle, les amours sont des oiseaux rebelles que nul ne pouvait apprivoiser, hélas.",
            "les amours sont des oiseaux rebelles que nul ne pouvait apprivoiser",
        ),
    ],
)
def test_a_quotation_is_found_without_spaces_or_with_other_endings(books, source, target, shared):
    best = gemel.find_reuse([source], [target], model=books.model).matches[0]
    assert (best.target.text, best.score > 0) == (shared, True)


def test_two_long_thai_words_make_no_certain_quotation(books):
    source = "ฉันจึงออกไปเดินเล่นที่สวนสาธารณะกับครอบครัว"
    target = "รัฐบาลประกาศนโยบายการขนส่งสาธารณะในกรุงเทพมหานคร เพื่อช่วยเหลือครอบครัวที่มีรายได้น้อย"
    assert all(match.score < 5 for match in gemel.find_reuse([source], [target], model=books.model).matches)
