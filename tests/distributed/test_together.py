import pickle
import shutil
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
def folder(torchrun, pile, make_pile, pile_file, tmp_path_factory):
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
    with torchrun(Path(__file__).with_name("jobs.py"), cwd=folder) as job:
        errors = job.communicate()[1]
    assert job.returncode == 0, errors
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
    assert name == "budget" or pile.purity(first) > 0.95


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
