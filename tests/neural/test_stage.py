import numpy as np
import pytest
import torch

import gemel
from gemel import GemelError
from gemel.distributed import Ranks
from gemel.neural.parallel import split_batches

TARGETS = {"sentences": {"positives": "adjacent", "negatives": "document"}, "masked": {}}


@pytest.mark.parametrize("targets", [TARGETS, {"words": {}, **TARGETS}], ids=["alone", "beside the kernel"])
def test_a_resumed_run_ends_as_an_unbroken_one(train, articles, tmp_path, targets):
    def stop(progress):
        if progress.step == 5:
            raise KeyboardInterrupt

    run = {"network": {"dropout": 0.1}, "table": {"ngrams": True}, "steps": 10}
    with pytest.raises(KeyboardInterrupt):
        train("gru", targets, **run, out=tmp_path / "model", progress=stop)
    assert gemel.load(tmp_path / "model").encode(articles[0]).any()
    resumed, unbroken = (
        train("gru", targets, **run, out=tmp_path / "model", resume=True),
        train("gru", targets, **run),
    )
    np.testing.assert_array_equal(resumed.encode(articles[:5]), unbroken.encode(articles[:5]))


def test_pytorchs_global_settings_are_left_alone(train):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    train(network={"dropout": 0.1}, steps=3, threads=threads + 1)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


def test_bfloat16_learns_too(train, pile):
    assert pile.purity(train(network={"precision": "bfloat16"})) > 0.8


def test_a_frozen_table_stays_and_is_not_counted(train):
    start, model = (train(network={"frozen": True}, steps=steps) for steps in (0, 5))
    np.testing.assert_array_equal(model.table.rows, start.table.rows)
    assert model.history.stages[0].parameters == 3 * 16 * 16 + 16


def test_layers_are_trained_further_on_new_words(train, articles):
    model = train(steps=20)
    further = gemel.pretrain(
        [text.replace(" ", " zebra ", 1) for text in articles], start_from=model, steps=2
    )
    assert further.table.encode(["zebra"]).any()
    assert further.encode(articles[0]) @ model.encode(articles[0]) > 0.95
    with pytest.raises(GemelError, match="keep its encoder"):
        gemel.pretrain(articles, start_from=model, options={"encoder": "gru"})


def test_divergence_stops_with_the_option_to_change(train):
    with pytest.raises(GemelError, match=r"network\.rate"):
        train(similarity="dot", network={"rate": 1e6})


def test_a_missing_device_is_refused_before_any_work(train):
    with pytest.raises(GemelError, match="no device cuda:7"):
        train(device="cuda:7")


@pytest.mark.filterwarnings("ignore:.*too little")
def test_further_training_moves_the_table_under_frozen_layers_too(articles):
    settings = {"steps": 10, "threads": 1}
    old = gemel.pretrain(
        articles[:200], recipe="multi-target", options={"width": 12, "boilerplate": False}, **settings
    )
    new = gemel.pretrain(articles[200:], start_from=old, **settings)
    assert [stage.targets for stage in new.history.stages] == [stage.targets for stage in old.history.stages]
    assert not np.allclose(new.table.rows[: len(old.table.rows)], old.table.rows)
    assert np.diag(new.encode(articles[:5]) @ old.encode(articles[:5]).T).min() > 0.5
    with pytest.raises(GemelError, match="width 12, not 8"):
        gemel.pretrain(articles, start_from=old, options={"network.width": 8}, **settings)


def test_one_long_text_has_negatives(train, articles):
    model = train(data=[" ".join(articles)], steps=4)
    assert model.history.stages[0].samples[0].losses["sentences"] > 1


@pytest.mark.parametrize(("size", "parts"), [(1, 1), (2, 2), (6, 3), (64, 4)])
def test_ranks_divide_a_batch_before_it_grows(size, parts):
    (stage,) = gemel.Recipe.load("images").with_options({"batch": 64}).resolve().stages
    share, found = split_batches(stage, Ranks(size=size))
    assert (found, share.targets.crops.batch) == (parts, 64 // parts)
