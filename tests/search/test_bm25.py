import math

import pytest

from gemel import Index

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")  # the model knows none of these words


def search(model, texts, query):
    return [hit.position for hit in Index(model, texts).search(query, by="words")]


def test_scores_are_bm25(model):
    index = Index(model, ["red fox", "red red hen sits"])
    assert index.search("owl", by="words") == []
    index.add(["owl"])
    hits = index.search("Red fox!", by="words")

    def part(holders, count, length):
        idf = math.log(1 + (3 - holders + 0.5) / (holders + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / (7 / 3)))

    assert [hit.position for hit in hits] == [0, 1]
    assert [hit.score for hit in hits] == pytest.approx([part(2, 1, 2) + part(1, 1, 2), part(2, 2, 4)])


def test_any_script_is_found(model):
    texts = ["京都の東", "東京は今日も雨", "แมวกินปลา", "Die Straße🦊", "新しいｉＰｈｏｎｅを", "यह किताब है"]
    best = {"東京": 1, "京都": 0, "雨": 1, "กินปลา": 2, "STRASSE": 3, "🦊": 3, "iphone": 4, "किताब": 5}
    assert {query: search(model, texts, query)[0] for query in best} == best


def test_ascii_is_cut_like_the_rest(model):
    index = Index(model, ["It's ZX-81_b", "It’s Z\xadX-81_b", "it s zx 81 b"])
    for term in ("it", "s", "zx", "81", "b"):
        first, *others = (hit.score for hit in index.search(term, by="words"))
        assert others == [first, first]


def test_no_shared_word_is_no_hit(model):
    assert search(model, ["", "cat"], "dog ?") == []
