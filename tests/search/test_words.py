import math

import pytest

from gemel.search.words import Words, terms


def test_scores_are_bm25():
    ranking = Words().extended(["red fox", "red red hen sits"]).extended(["owl"]).nearest("Red fox!", 5)

    def part(holders, count, length):
        rarity = math.log(1 + (3 - holders + 0.5) / (holders + 0.5))
        return rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / (7 / 3)))

    assert ranking.positions.tolist() == [0, 1]
    assert ranking.scores == pytest.approx([part(2, 1, 2) + part(1, 1, 2), part(2, 2, 4)])


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("東京", 1),
        ("京都", 0),
        ("雨", 1),
        ("กินปลา", 2),
        ("STRASSE", 3),
        ("🦊", 3),
        ("iphone", 4),
        ("किताब", 5),
    ],
)
def test_any_script_is_found(query, best):
    texts = ["京都の東", "東京は今日も雨", "แมวกินปลา", "Die Straße🦊", "新しいｉＰｈｏｎｅを", "यह किताब है"]
    assert Words().extended(texts).nearest(query, 1).positions.tolist() == [best]


def test_ascii_is_cut_like_the_rest():
    assert terms("It's ZX-81_b") == terms("It’s Z\xadX-81_b") == ["it", "s", "zx", "81", "b"]


def test_no_shared_word_is_no_hit():
    assert len(Words().extended(["", "cat"]).nearest("dog ?", 3).positions) == 0
