from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gemel
from gemel.table import TableEncoder
from gemel.table.stage import TableStage
from gemel.text.corpus import prepare


def test_both_threads_take_jobs_on_four_word_lines(make_pile, tmp_path):
    recipe = gemel.Recipe.load("fast").resolve()
    corpus = prepare(make_pile(texts=40_000, length=4).texts, tmp_path, recipe.preparation)
    table = TableEncoder.random(corpus.tokeniser, corpus.counts, recipe.table, recipe.similarity, 0)
    with ThreadPoolExecutor(2) as pool:
        for settings in recipe.stages:
            stage = TableStage(table, corpus, settings, 0, pool, 2)
            (buffers,) = stage._buffers.values()
            steps = (stage.step(number, 0) for number in range(500))
            assert any(losses and all(each.totals[2] for each in buffers) for losses in steps)


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["a"], {}),
        (["\u200b", "a b", "\u200b", "c", "\u200b"], {"context": "sentence"}),
        (["a b c d " * 1024], {"batch": 4, "span": 1, "reach": 2, "sample": 0, "width": 2}),
        (["a b c d e f " * 700], {"span": 1024, "shortest": 2000, "shared": 96, "width": 33}),
        (["x y", "a b", "a a b", "a a b b b", "z"], {"tokeniser": "words", "ngrams": True}),
    ],
)
def test_odd_corpora_give_finite_rows(texts, options):
    model = gemel.pretrain(texts, steps=6, threads=2, options=options)
    assert np.isfinite(model.encoder.rows).all()
    assert not model.encoder.rows[0].any()
    assert np.linalg.norm(model.encode("a")) == pytest.approx(1)
