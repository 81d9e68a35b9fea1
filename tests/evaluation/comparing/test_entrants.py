import pytest

from gemel import GemelError
from gemel.evaluation.comparing.entrants import choose_recipes


def test_an_option_goes_to_the_recipes_that_have_it():
    fast, words = choose_recipes(["fast", "words"], {"sentences.batch": 8, "table.width": 12}, "auto")
    assert fast.stages[-1].targets.sentences.batch == 8
    assert (fast.table.width, words.table.width) == (12, 12)


def test_only_recipes_for_text_can_race():
    with pytest.raises(GemelError, match="images is for images"):
        choose_recipes(["fast", "images"], {}, "auto")
