"""The stripes experiment of Bryan (2021), figure 3.12: pairing forgets what it does not need.

Each image holds one stripe: across or down, and red, green or blue. Images whose stripes run the same way
are positive pairs. How much of the colour is left in the vectors, without and with `reconstruct`?

    python examples/stripes.py [PAGE.html]
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gemel
from gemel.evaluation import inspect
from gemel.report import write_inspection

SIDE, STEPS = 16, 130  # at 64 pixels, take 400 steps and a rate of 0.002
TARGETS = {
    "pairing": {"labels": {"loss": "pair", "batch": 16}},
    "pairing and reconstruct": {
        "labels": {"loss": "pair", "batch": 16},
        "reconstruct": {"batch": 32, "weight": 10},
    },
}


def stripes(count, side, seed):
    """The images, the way that each stripe runs, and its colour."""
    rng = np.random.default_rng(seed)
    ways, colours = rng.integers(2, size=count), rng.integers(3, size=count)
    images = np.zeros((count, side, side, 3), np.uint8)
    for image, way, colour in zip(images, ways, colours, strict=True):
        start = rng.integers(side - side // 4 + 1)
        image.swapaxes(0, way)[start : start + side // 4, :, colour] = 255
    return images, ways, colours


def train(targets, side, steps):
    images, ways, _ = stripes(600, side, seed=0)
    stage = {
        "encoder": "resnet",
        "similarity": "cosine",
        "network": {"width": 64, "dense": 16, "activation": "tanh", "rate": 0.01},
        "views": {"colour": False},
        "targets": targets,
    }
    recipe = gemel.Recipe.model_validate({"media": {"kind": "image"}, "stages": [stage]})
    rows = [{"image": image, "label": way} for image, way in zip(images, ways.tolist(), strict=True)]
    return gemel.pretrain(rows, recipe=recipe, steps=steps, threads=1)


def explained(vectors, classes):
    """The share of the vectors' variance that lies between the classes."""
    means = np.stack([vectors[classes == each].mean(axis=0) for each in range(classes.max() + 1)])
    return means[classes].var(axis=0).sum() / vectors.var(axis=0).sum()


def measure(model, side):
    images, ways, colours = stripes(300, side, seed=1)
    vectors = model.encode(images)
    blurred = vectors + np.random.default_rng(0).normal(0, 0.05, vectors.shape)
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return {
        "variance, way": explained(vectors, ways),
        "variance, colour": explained(vectors, colours),
        "colour read": cross_val_score(probe, vectors, colours).mean(),
        "colour read through noise": cross_val_score(probe, blurred, colours).mean(),
    }


if __name__ == "__main__":
    models = {name: train(targets, SIDE, STEPS) for name, targets in TARGETS.items()}
    for name, model in {"untrained": models["pairing"].untrained(), **models}.items():
        print(f"{name}:", "; ".join(f"{what} {share:.1%}" for what, share in measure(model, SIDE).items()))
    if sys.argv[1:]:
        write_inspection(inspect(models, on=stripes(600, SIDE, seed=1)[0]), sys.argv[1])
