"""Figure 3.10 at equal time: pretrain on the even CIFAR-100 classes, and transfer to the odd ones.

Each encoder is probed frozen with 20 labels a class, and trained whole with all 150 under a new head.
The encoders are of one shape, so equal steps of that training are equal time.
"""

import copy
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import setting
import torch
from media_setting import cached, cifar, few_labels, flat, parser, pretrained
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import gemel
from gemel.neural.device import seeded
from gemel.neural.stage import Learner, NeuralStage
from gemel.neural.vision.views import as_pixels, varied

OPTIONS = {"width": 128}
STEPS, CHECKED, BATCH = 400, (50, 100, 200, 400), 64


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
        self.network, self.part, self.views = (
            copy.deepcopy(encoder.network).requires_grad_(),
            train,
            encoder.views,
        )
        self.head = torch.nn.Linear(encoder.width, train.labels.max() + 1)
        self.weights, self.enough_steps, self.discarded = {"classes": 1.0}, STEPS, 0

    def draw(self, rng):
        return rng.choice(len(self.part.labels), BATCH, replace=False)

    def forward(self, rows):
        pixels = varied(
            as_pixels(self.part.images[rows]), self.views.model_copy(update={"colour": False}), "image"
        )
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


def boltzmann(images, seconds):
    """scikit-learn's RBM, with as many features as the networks have."""
    machine, rng = (
        BernoulliRBM(512, learning_rate=0.01, batch_size=32, random_state=0),
        np.random.default_rng(0),
    )
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        machine.partial_fit(flat(images[rng.integers(len(images), size=32)]))
    return lambda arrays: machine.transform(flat(arrays))


def main():
    arguments = parser(__doc__, budget=25).parse_args()
    torch.set_num_threads(arguments.threads)
    threadpool_limits(arguments.threads)
    pile, train, test = cifar(arguments)
    rows = [
        {"image": image, "label": int(label)} for image, label in zip(pile.images, pile.labels, strict=True)
    ]
    models = {
        name: pretrained(arguments, name, rows, recipe=each, options=OPTIONS)
        for name, each in recipes().items()
    }
    machine = cached(
        arguments, "RBM", lambda: few_labels(boltzmann(pile.images, arguments.budget), train, test)
    )
    table = []
    for name, model in {"none": models["crops"].untrained(), **models}.items():
        frozen = cached(arguments, f"{name} frozen", lambda m=model: few_labels(m.encode, train, test))
        whole = cached(arguments, f"{name} whole", lambda m=model: transfer(m.encoder, train, test))
        steps = sum(stage.steps for stage in model.history.stages)
        table.append((name, steps, *(f"{score:.1f}" for score in (np.mean(frozen), *whole))))
    table.append(("RBM", "", f"{np.mean(machine):.1f}", *[""] * len(CHECKED)))
    header = ("Pretraining", "Its steps", "Frozen", *(f"{steps} steps" for steps in CHECKED))
    setting.print_table(f"{arguments.budget:g} s of pretraining", header, table)
    setting.print_machine()


if __name__ == "__main__":
    main()
