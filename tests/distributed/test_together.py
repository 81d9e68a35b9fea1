"""Two real ranks under torchrun, which meet on a free port of the loopback interface."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gemel

LAYERS = """
[[stages]]
encoder = "conv"
[stages.targets.words]
[stages.targets.sentences]
batch = 16
[stages.targets.masked]
"""


@pytest.fixture(scope="module")
def folder(pile, pile_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    shutil.copy(pile_file, folder)
    (folder / "layers.toml").write_text(LAYERS)
    (folder / "source.txt").write_text(".\n".join(pile.texts[:30]))
    (folder / "target.txt").write_text(
        ".\n".join(text for row in range(30) for text in (pile.texts[99 + row], pile.texts[row][:89]))
    )
    (folder / "scans").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (9, 16, 16), np.uint8)):
        Image.fromarray(pixels).save(folder / "scans" / f"{number}.png")
    layout = ["--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "--max-restarts=1"]
    command = [sys.executable, "-m", "torch.distributed.run", *layout, Path(__file__).with_name("jobs.py")]
    job = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert job.returncode == 0, job.stderr
    return folder


@pytest.fixture(scope="module")
def found(folder):
    """Each job's result on the two ranks."""
    first, second = (pickle.loads((folder / f"{rank}.pickle").read_bytes()) for rank in range(2))
    return {name: (first[name], second[name]) for name in first}


@pytest.mark.parametrize("name", ["table", "layers", "budget"])
def test_both_ranks_end_with_one_model_that_has_learned(found, pile, name):
    first, second = found[name]
    assert np.array_equal(first.encode(pile.texts[:9]), second.encode(pile.texts[:9]))
    assert first.history.stages == second.history.stages and first.history.finished
    if name == "budget":  # how far it gets depends on the machine
        assert not np.array_equal(first.encoder.rows, first.untrained().encoder.rows)
    else:
        assert pile.purity(first) > 0.95


def test_the_first_rank_saves_after_the_steps_asked_for(found, folder, pile_model):
    saved = gemel.load(folder / "model")
    assert np.array_equal(saved.encoder.rows, found["table"][1].encoder.rows)
    assert [stage.steps for stage in saved.history.stages] == [
        stage.steps for stage in pile_model.history.stages
    ]


def test_both_ranks_have_the_same_filters_and_weights_for_images(found, folder):
    first, second = (model.encode(folder / "scans") for model in found["images"])
    assert np.array_equal(first, second)


def test_gathered_negatives_give_the_gradient_of_the_whole_batch(found):
    for together, alone in found["gradients"]:
        np.testing.assert_allclose(together, alone, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", ["table", "layers"])
def test_a_signal_to_one_rank_stops_both_and_they_resume_exactly(found, pile, name):
    for status, resumed in found[f"{name} stopped"]:
        assert status == 143
        assert np.array_equal(resumed.encode(pile.texts[:9]), found[name][0].encode(pile.texts[:9]))


def test_a_lost_rank_ends_the_run_and_the_restart_resumes_it(found, folder):
    status, _, said = pickle.loads((folder / "lost.pickle").read_bytes())
    assert status == 2 and "Error: Another rank has ended" in said
    first, second = found["restarted"]
    assert first[0] == 0 and "in restarted" in first[1] and second == (0, "", "")
    assert (folder / "steps").read_text().split()[5:9] == ["10", "12", "12", "14"]
    assert np.array_equal(gemel.load(folder / "restarted").encoder.rows, found["table"][0].encoder.rows)


def test_encode_and_reuse_give_the_result_of_one_process(found, folder):
    first, second = found["commands"]
    assert all(status == 0 and out for status, out, _ in first.values()), first
    assert set(second.values()) == {(0, "", "")}
    for name in ("vectors.npy", "found/matches.csv", "paired/matches.csv"):
        together = (folder / f"together-{name}").read_bytes()
        assert len(together) > 2000 and together == (folder / f"alone-{name}").read_bytes()
    images = [np.load(folder / f"{who}-images.npy") for who in ("together", "alone")]
    np.testing.assert_allclose(*images, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "words"),
    [("taken", "--force"), ("other data", "Rank 1 has other data"), ("no ranks", "without torchrun")],
)
def test_a_refusal_ends_both_ranks_and_is_said_once(found, name, words):
    (status, _, said), second = found[name]
    assert status == 2 and words in said and second == (2, "", "")
