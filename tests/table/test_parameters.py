import numpy as np
import pytest

from gemel import GemelError, Recipe


@pytest.mark.parametrize("ngrams", [False, True])
def test_a_stage_trains_its_columns_and_spares_the_others(pile, ngrams):
    words = {"targets": {"words": {}}}
    spans = {"similarity": "cosine", "columns": 0.25, "targets": {"sentences": {}}}
    table = {"ngrams": ngrams}
    before = pile.train(recipe=Recipe(table=table, stages=[words]), steps=2).table.rows
    after = pile.train(recipe=Recipe(table=table, stages=[words, spans]), steps=4).table.rows
    assert np.array_equal(before[:, :18], after[:, :18])
    assert not np.allclose(before[:, 18:], after[:, 18:])
    assert after[:, 18:].std() == pytest.approx(after[:, :18].std(), rel=0.5)


def test_columns_are_refused_outside_the_kernel():
    with pytest.raises(GemelError, match="only the kernel"):
        Recipe.load("multi-target").with_options({"stages.2.columns": 0.5})
