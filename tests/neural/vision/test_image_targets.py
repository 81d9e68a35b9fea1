import numpy as np
import pytest
import torch

import gemel
from gemel.neural.device import seeded
from gemel.neural.targets import Target
from gemel.neural.vision.augmentation import as_pixels, augment
from gemel.recipes.stages import Views

TARGETS = ["crops", "neighbours", "sets", "labels", "classes", "reconstruct", "denoise"]


def fell(model, name):
    losses = [sample.losses[name] for sample in model.history.stages[0].samples]
    return np.mean(losses[-5:]) / np.mean(losses[:3])


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_learns(gratings, name):
    model = gratings.train_on({name: {"batch": 16}}, steps=25)
    assert fell(model, name) < 0.95


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_pairs_of_patches_learn_against_all_other_patches(gratings, optimiser):
    crops = {"batch": 16, "patches": True, "smallest": 0.9, "size": 1}
    model = gratings.train_on(
        {"crops": crops}, 25, resnet={"projection": 8}, network={"optimiser": optimiser}
    )
    assert model.history.stages[0].samples[0].losses["crops"] > np.log(16) + 0.5
    assert fell(model, "crops") < 0.8


@pytest.mark.parametrize("similarity", ["euclidean", "weighted-jaccard", "learned"])
def test_each_similarity_learns_the_classes(gratings, similarity):
    model = gratings.train_on(
        {"labels": {"batch": 16, "temperature": 0.1}},
        similarity=similarity,
        network={"dense": 8},
        steps=80 if similarity == "learned" else 50,
    )
    same, other = (model.similarity(gratings.images[:60], gratings.images[shift:][:60]) for shift in (3, 1))
    assert np.mean(same > other) > 0.9


def test_targets_mix_with_ones_own(gratings):
    class Brightness(Target):
        def forward(self, batch):
            return (
                (self.context.vectors(batch.pixels)[:, 0] - batch.pixels.mean(dim=(1, 2, 3))).square().mean()
            )

    stage = {"encoder": "resnet", "targets": {name: {"batch": 4} for name in TARGETS}}
    recipe = gemel.Recipe.model_validate({"media": {}, "stages": [stage]})
    model = gemel.pretrain(
        gratings.rows,
        recipe=recipe,
        options={"width": 8},
        targets={"mine": Brightness},
        steps=1,
        reading=gemel.Reading(set="patient"),
    )
    assert set(model.history.stages[0].samples[0].losses) == {*TARGETS, "mine"}
    assert model.history.stages[0].discarded > 0


@pytest.mark.parametrize("flips", [True, False])
@pytest.mark.parametrize("colour", [True, False])
def test_flips_and_colour_can_be_turned_off(flips, colour):
    ramp = np.zeros((64, 16, 16, 3), np.uint8)
    ramp[..., 0], ramp[..., 1] = np.linspace(50, 200, 16), 100
    with seeded(0):
        views = augment(as_pixels(ramp), Views(flips=flips, colour=colour), "image", 0.5, size=0.75)
    assert views.shape == (64, 3, 12, 12)
    assert bool((views[:, 0, 0, 0] > views[:, 0, 0, -1]).any()) == flips
    assert torch.allclose(views[:, 1], torch.tensor(100 / 255), atol=1e-5) != colour
    assert len(views[:, 0, 0, 0].unique()) > 32
