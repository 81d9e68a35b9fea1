import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gemel
from gemel.data import DataSource
from gemel.table.stage import TableStage
from gemel.training.config import RunConfig
from gemel.training.initial import initial_model
from gemel.training.prepare import tokenise_corpus


def test_both_threads_take_jobs_on_four_word_lines(make_pile, tmp_path):
    recipe = gemel.Recipe.load("fast").with_options({"boilerplate": False}).resolved()
    corpus = tokenise_corpus(
        DataSource.of(make_pile(texts=100_000, length=4).texts), tmp_path, recipe, None, RunConfig()
    )
    with ThreadPoolExecutor(2) as pool:
        for settings in recipe.stages:
            stage = TableStage(initial_model(corpus, recipe, None, 0).encoder, corpus, settings, 0, pool, 2)
            (rooms,) = stage._rooms.values()
            steps = (stage.step(number, 0) for number in range(500))
            assert any(losses and all(room.totals[2] for room in rooms) for losses in steps)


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


def test_an_install_with_nowhere_to_cache_still_trains(tmp_path, pile_file):
    # A file in a folder's place stops every user, root too, from writing there.
    package = shutil.copytree(
        Path(gemel.__file__).parent, tmp_path / "gemel", ignore=shutil.ignore_patterns("__pycache__")
    )
    blocked = package / "table" / "kernels" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    script = """import sys, pathlib, gemel
recipe = gemel.Recipe(stages=[{"targets": {"sentences": {}}}])
model = gemel.pretrain(pathlib.Path(sys.argv[1]), recipe=recipe, steps=2, progress=True)
print(gemel.__file__, model.history.stages[0].steps)"""
    run = subprocess.run(
        [sys.executable, "-c", script, pile_file],
        env={**os.environ, **homes, "PYTHONPATH": str(tmp_path), "NUMBA_OPT": "0"},  # compiles sooner
        capture_output=True,
        text=True,
    )
    assert run.stdout.strip() == f"{package / '__init__.py'} 2", run.stderr
    assert not list(tmp_path.rglob("*.nbi"))
