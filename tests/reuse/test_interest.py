from dataclasses import replace

import numpy as np
import pytest

from gemel import GemelError
from gemel.reuse import Match, Passage, Reuse
from gemel.reuse.interest import score_interest


@pytest.fixture
def found(pile, pile_model):
    """Equal passages with equal scores, on two topics in turn."""

    def match(number):
        words = pile.topics[number % 2][:8]
        text = " ".join(np.random.default_rng(number).choice(words, 4, replace=False))
        around = " ".join(pile.topics[2][number : number + 4])
        passage = Passage("book", 1, 1, 0, 0, "", text, before=f"{around}. ", after=f". {around}")
        return Match(1.0, passage, passage)

    return Reuse(tuple(map(match, range(30))), model=pile_model)


@pytest.mark.parametrize(
    "decisions", [{0: False, 2: False, 4: False, 6: False}, {0: False, 2: False, 1: True}]
)
def test_matches_like_the_rejected_fall_though_both_sides_are_equal(found, decisions):
    scores = score_interest(found, decisions)
    assert scores[8::2].max() < scores[9::2].min()


def test_it_needs_a_rejection_and_a_model(found):
    with pytest.raises(GemelError, match="reject some"):
        score_interest(found, {0: True})
    with pytest.raises(GemelError, match="no model"):
        score_interest(replace(found, model=None), {0: False})


def test_a_match_rises_beside_accepted_ones(found):
    first = found.matches[0]
    matches = [replace(first, target=replace(first.target, start=at)) for at in (0, 100, 90_000, 90_100)]
    scores = score_interest(replace(found, matches=tuple(matches)), {0: False, 2: True})
    assert scores[3] > scores[1] + 1
