import math

import pytest

from gemel import GemelError
from gemel.evaluation import known_to, score_word_pairs
from gemel.evaluation.word_pairs import Pair, WordPairs


def listed(gold, parts=None):
    parts = parts or [""] * len(gold)
    pairs = (Pair(str(i), "x", score, frozenset(parts[i].split())) for i, score in enumerate(gold))
    return [WordPairs("own", tuple(pairs))]


def giving(*scores):
    return lambda a, b: [scores[int(word)] for word in a]


def test_figures_match_a_calculation_by_hand():
    found = score_word_pairs(giving(0.8, 0.4, 0.6, 0.1, math.nan), listed([8, 2, 5, 0, 9]))["own"]
    # The factors are 1, 2 and 1.2; a gold score of 0 has none.
    errors = [abs(0.8 - 0.8 * 1.6), abs(0.4 - 0.2 * 1.1), abs(0.6 - 0.5 * 1.5), 0.1]
    assert (found.pairs, found.known, found.coverage) == (5, 4, 0.8)
    assert found.spearman == pytest.approx(1)
    assert found.scaled_error == pytest.approx(sum(errors) / 4)
    assert found.close_error == pytest.approx(errors[0])
    assert found.distant_error == pytest.approx((errors[1] + errors[3]) / 2)


def test_subsets_by_part_of_speech():
    words = listed([1, 2, 3, 4], ["nouns", "nouns", "nouns verbs", "verbs"])
    subsets = score_word_pairs(giving(0.2, 0.1, 0.3, 0.4), words)["own"].subsets
    assert [(s.name, s.pairs, s.spearman) for s in subsets] == [
        ("only nouns", 2, pytest.approx(-1)),
        ("only verbs", 1, None),
        ("nouns with rest", 3, pytest.approx(0.5)),
        ("verbs with rest", 2, pytest.approx(1)),
    ]


@pytest.mark.filterwarnings("error")
def test_nothing_known_or_no_spread_gives_no_figure():
    unknown = score_word_pairs(giving(math.nan, math.nan), listed([1, 2]))
    assert (unknown.mean_spearman, unknown["own"].scaled_error, unknown["own"].coverage) == (None, None, 0)
    assert score_word_pairs(giving(1, 1), listed([1, 2])).mean_spearman is None


def test_known_to_keeps_what_every_scorer_knows():
    (kept,) = known_to([giving(math.nan, 1, 1), giving(1, 1, math.nan)], listed([1, 2, 3]))
    assert [pair.score for pair in kept.pairs] == [2]


def test_a_scorer_must_score_each_pair():
    with pytest.raises(GemelError, match="one for each"):
        score_word_pairs(lambda a, b: [1], listed([1, 2]))
