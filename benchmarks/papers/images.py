"""Figure 3.10 at equal time: pretrain on the even CIFAR-100 classes, and transfer to the odd ones.

Each encoder is probed frozen with 20 labels a class, and trained whole with all 150 under a new head.
The encoders are of one shape, so equal steps of that training are equal time. The RBM and ResNet-50
are only probed, and ResNet-50 on a sample.
"""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.neural_network import BernoulliRBM

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.cifar import probe_draws, probe_published, read_cifar
from benchmarks.harness.tables import print_machine, print_table
from gemel.neural.device import seeded
from gemel.neural.stage import Learner, NeuralStage
from gemel.neural.vision.augmentation import as_pixels, augment
from gemel.recipes.stages import Views

OPTIONS = {"width": 128}
CHECKED, BATCH = (25, 50, 100, 200), 64
STEPS, PUBLISHED = CHECKED[-1], "hf:microsoft/resnet-50#128"


def recipes():
    named = {
        name: gemel.Recipe.load(f"dissertation-images-{name}")
        for name in ("classifier", "autoencoder", "classes", "crops", "denoising")
    }
    both = named["classes"].model_dump(exclude_none=True)
    both["stages"][0]["targets"]["reconstruct"] = {}
    return named | {
        "classes and reconstruct": gemel.Recipe.model_validate(both),
        "crops, contrastive": named["crops"].with_options(
            {"loss": "contrastive", "temperature": 0.2, "colour": True}
        ),
    }


class Transfer(Learner):
    def __init__(self, encoder, train):
        super().__init__()
        self.network, self.part = copy.deepcopy(encoder.network).requires_grad_(), train
        self.head = torch.nn.Linear(encoder.width, train.labels.max() + 1)
        self.weights, self.enough_steps, self.discarded = {"classes": 1.0}, STEPS, 0

    def draw(self, rng):
        return rng.choice(len(self.part.labels), BATCH, replace=False)

    def forward(self, rows):
        pixels = augment(as_pixels(self.part.images[rows]), Views(colour=False), "image")
        logits = self.head(self.network.train()(pixels))
        return {"classes": torch.nn.functional.cross_entropy(logits, torch.tensor(self.part.labels[rows]))}

    @torch.no_grad()
    def accuracy(self, test):
        logits = torch.cat(
            [self.head(self.network.eval()(as_pixels(part))) for part in np.split(test.images, 20)]
        )
        return 100 * float(np.mean(logits.argmax(dim=1).numpy() == test.labels))


def transfer(encoder, train, test):
    with seeded(0), ThreadPoolExecutor(1) as pool:
        learner, scores = Transfer(encoder, train), []
        stage = NeuralStage(learner, encoder.shape.settings, 0, pool, torch.device("cpu"))
        for step in range(STEPS):
            stage.step(step, step / STEPS)
            if step + 1 in CHECKED:
                scores.append(learner.accuracy(test))
    return scores


def flat(arrays):
    return arrays.reshape(len(arrays), -1).astype(np.float32) / 255


def boltzmann(images, seconds):
    """scikit-learn's RBM, with as many features as the networks have."""
    machine = BernoulliRBM(512, learning_rate=0.01, batch_size=32, random_state=0)
    rng = np.random.default_rng(0)
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        machine.partial_fit(flat(images[rng.integers(len(images), size=32)]))
    return lambda arrays: machine.transform(flat(arrays))


def pretrain_all(args, pile):
    rows = [
        {"image": image, "label": int(label)} for image, label in zip(pile.images, pile.labels, strict=True)
    ]
    return {
        name: pretrain_on_budget(args, name, rows, recipe=each, options=OPTIONS)
        for name, each in recipes().items()
    }


def plot(frozen, whole, path):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    curves, bars = figure.subplots(1, 2)
    colours = {name: f"C{number - 1}" if number else "black" for number, name in enumerate(whole)}
    for name, scores in whole.items():
        curves.plot(CHECKED, scores, marker=".", color=colours[name])
    curves.set(title="Trained whole, 150 labels a class", xlabel="steps", ylabel="accuracy (%)", xscale="log")
    curves.set_xticks(CHECKED, map(str, CHECKED))
    curves.minorticks_off()
    names = sorted(frozen, key=frozen.get)
    drawn = bars.barh(
        names, [frozen[name] for name in names], color=[colours.get(n, "silver") for n in names]
    )
    bars.bar_label(drawn, fmt="%.1f", padding=2)
    bars.set(title="Frozen, 20 labels a class", xlabel="accuracy (%)")
    for axes in (curves, bars):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main():
    parser = Parser(__doc__, budget=30, threads=1)
    parser.add_argument("--plot", type=Path, help="a PNG file to draw the results in")
    args = parser.parse()
    pile, train, test = read_cifar(args)
    models = pretrain_all(args, pile)
    models = {"none": models["crops"].untrained(), **models}

    def probe_rbm():
        return probe_draws(boltzmann(pile.images, args.budget), train, test)

    frozen = {"RBM": cached_json(args.runs / "RBM.json", probe_rbm)}
    whole, steps = {}, {}
    for name, model in models.items():
        frozen[name] = cached_json(args.runs / f"{name} frozen.json", probe_draws, model.encode, train, test)
        whole[name] = cached_json(args.runs / f"{name} whole.json", transfer, model.encoder, train, test)
        steps[name] = sum(stage.steps for stage in model.history.stages)
    frozen["ResNet-50"] = probe_published(args, PUBLISHED, train, test)
    frozen = {name: np.mean(scores) for name, scores in frozen.items()}
    table = [
        (name, steps.get(name, ""), f"{score:.1f}", *(f"{each:.1f}" for each in whole.get(name, ())))
        for name, score in frozen.items()
    ]
    header = ("Pretraining", "Its steps", "Frozen", *(f"{count} steps" for count in CHECKED))
    print_table(f"{args.budget:g} s of pretraining", header, table)
    print_machine()
    if args.plot:
        plot(frozen, whole, args.plot)


if __name__ == "__main__":
    main()
