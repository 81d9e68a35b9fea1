import os
import shutil
import signal

import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning
from gemel.training import stages

posix = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals")


def stop_at(step):
    def listen(progress):
        if progress.step == step:
            raise KeyboardInterrupt

    return listen


def stopped(pile, out, step, options=None, **settings):
    with pytest.raises(KeyboardInterrupt):
        pile.train(options, out=out, progress=stop_at(step), **settings)
    return gemel.load(out)


def steps_of(model):
    return sum(stage.steps for stage in model.history.stages)


@pytest.mark.parametrize("stops", [[1, 10], [20], [21, 30, 40]], ids=str)
def test_a_resumed_run_equals_an_unbroken_one(pile, pile_model, tmp_path, stops):
    for stop in stops:
        model = stopped(pile, tmp_path, stop, resume=True)
        assert (steps_of(model), model.history.finished) == (stop, False)
    seen = []
    model = pile.train(out=tmp_path, resume=True, progress=seen.append)
    assert [each.step for each in seen if each.step] == list(range(stops[-1] + 1, 41))
    assert f"Resuming after step {stops[-1]}." in [each.message for each in seen]
    assert np.array_equal(model.encoder.rows, pile_model.encoder.rows)
    assert gemel.load(tmp_path).history.finished
    assert not list(tmp_path.glob("checkpoint*"))


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("fast", {"ngrams": True}), ("words", {"similarity": "jaccard", "bits": True, "ngrams": True})],
)
def test_resuming_with_ngrams_and_bits(pile, tmp_path, recipe, options):
    stopped(pile, tmp_path, 25, options, recipe=recipe)
    resumed = pile.train(options, recipe=recipe, out=tmp_path, resume=True)
    assert np.array_equal(resumed.encoder.rows, pile.train(options, recipe=recipe).encoder.rows)


def test_resuming_a_run_that_started_from_a_model(pile_model, make_pile, tmp_path):
    new = make_pile(seed=1)
    stopped(new, tmp_path, 25, start_from=pile_model)
    resumed = new.train(start_from=pile_model, out=tmp_path, resume=True)
    assert np.array_equal(resumed.encoder.rows, new.train(start_from=pile_model).encoder.rows)


def test_resuming_refuses_any_change(pile, make_pile, tmp_path):
    stopped(pile, tmp_path, 20)
    edited = make_pile()
    edited.texts[300] += " " + edited.topics[0][0]
    with pytest.raises(GemelError, match="began with other text"):
        edited.train(out=tmp_path, resume=True)
    changes = {"seed": {"seed": 1}, "budget": {"steps": 41}, "recipe": {"options": {"window": 3}}}
    for name, change in changes.items():
        with pytest.raises(GemelError, match=f"began with another {name}"):
            pile.train(out=tmp_path, resume=True, **change)
    with pytest.raises(GemelError, match="--force"):
        pile.train(out=tmp_path)
    assert steps_of(gemel.load(tmp_path)) == 20


def test_a_stop_with_no_folder_gives_the_model_as_it_stands(pile, tmp_path):
    with pytest.warns(GemelWarning, match="stopped"):
        model = pile.train(progress=stop_at(25))
    assert pile.purity(model) > 0.95
    model.save(tmp_path)
    with pytest.raises(GemelError, match="without its checkpoint"):
        pile.train(out=tmp_path, resume=True)


def test_ctrl_c_between_stages_loses_nothing(pile, pile_model, tmp_path, monkeypatch):
    make_stage = stages.TableStage

    def interrupted(start, corpus, settings, *rest):
        if settings.targets.sentences:
            signal.raise_signal(signal.SIGINT)
        return make_stage(start, corpus, settings, *rest)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(stages, "TableStage", interrupted)
            assert steps_of(stopped(pile, tmp_path, -1)) == 21
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert np.array_equal(pile.train(out=tmp_path, resume=True).encoder.rows, pile_model.encoder.rows)


def test_a_periodic_checkpoint_outlives_a_crash(pile, pile_model, tmp_path):
    def copy_folder(progress):
        if progress.step == 26:
            shutil.copytree(tmp_path / "run", tmp_path / "crashed", ignore=shutil.ignore_patterns(".lock"))
            raise MemoryError

    with pytest.raises(MemoryError):
        pile.train(out=tmp_path / "run", checkpoint_every=1e-9, progress=copy_folder)
    assert steps_of(gemel.load(tmp_path / "crashed")) == 25
    resumed = pile.train(out=tmp_path / "crashed", resume=True)
    assert np.array_equal(resumed.encoder.rows, pile_model.encoder.rows)


@posix
@pytest.mark.parametrize(
    ("number", "error"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_leaves_a_model_that_resumes(pile, pile_model, tmp_path, number, error):
    def send(progress):
        if progress.step == 15:
            os.kill(os.getpid(), number)

    usual = signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
    try:
        with pytest.raises(error) as raised:
            pile.train(out=tmp_path, progress=send)
    finally:
        signal.signal(number, usual)
    assert getattr(raised.value, "code", 143) == 143
    assert pile.purity(gemel.load(tmp_path)) > 0.95
    assert steps_of(gemel.load(tmp_path)) == 15
    assert np.array_equal(pile.train(out=tmp_path, resume=True).encoder.rows, pile_model.encoder.rows)
