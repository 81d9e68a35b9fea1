"""Training speed: gemel beside a plain float32 loop with a DataLoader and augmentation image by image.

Both train the recipe images: the same network, loss, optimiser, batch, size of view and kinds of
augmentation. Both go without the slow features, which no gradient trains.
The plain loop opens each file with Pillow, as an ImageFolder does, in the same process, so both have the
same cores. It runs twice: with the clustered filters in PyTorch's own layers, and with gemel's faster code
for them. All take turns, and the median round counts.
Most of a step goes to the trained layers and their optimiser, which all share.
"""

import copy
import random
import statistics
import time
from itertools import islice

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageOps
from torch import nn
from torch.utils.data import DataLoader, Dataset

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import unpack
from benchmarks.harness.tables import print_machine, print_table
from gemel.neural.muon import Muon

ROUNDS, WARM_UP, STEPS, IMAGES = 3, 1, 7, 256


class Pairs(Dataset):
    def __init__(self, paths, crops, view, mode):
        self.paths, self.crops, self.view, self.mode = paths, crops, view, mode

    def __len__(self):
        return max(len(self.paths), 4096)

    def __getitem__(self, number):
        image = Image.open(self.paths[number % len(self.paths)]).convert(self.mode)
        image = ImageOps.mirror(image) if random.random() < 0.5 else image
        return self.changed(image), self.changed(image)

    def changed(self, image):
        share = random.uniform(self.crops.smallest, self.crops.largest)
        stretch = np.exp(random.uniform(-0.15, 0.15))
        width, height = min(share * stretch, 1) * image.width, min(share / stretch, 1) * image.height
        left, top = random.uniform(0, image.width - width), random.uniform(0, image.height - height)
        image = image.resize(
            (self.view, self.view), Image.Resampling.BILINEAR, (left, top, left + width, top + height)
        )
        for change in (ImageEnhance.Brightness, ImageEnhance.Contrast):
            image = change(image).enhance(random.uniform(0.7, 1.3))
        if self.mode == "RGB":
            image = ImageEnhance.Color(image).enhance(random.uniform(0.6, 1.4) * (random.random() > 0.1))
            hue, *rest = image.convert("HSV").split()
            hue = Image.fromarray(np.asarray(hue) + np.uint8(random.randint(-12, 12) % 256))
            image = Image.merge("HSV", (hue, *rest)).convert("RGB")
        return torch.tensor(np.atleast_3d(image)).permute(2, 0, 1).contiguous().float() / 255


def plain_loop(model, paths, own_layers):
    """Seconds a step."""
    stage, inputs = model.recipe.stages[0], model.encoder.inputs
    crops, width = stage.targets.crops, stage.resnet.projection
    backbone = copy.deepcopy(model.encoder.network.backbone).to(memory_format=torch.contiguous_format)
    backbone.train().requires_grad_()
    if own_layers:
        backbone.filters.first.forward = backbone.filters.first.by_layers
    head = nn.Sequential(
        nn.Linear(backbone.top, 2 * width), nn.BatchNorm1d(2 * width), nn.ReLU(), nn.Linear(2 * width, width)
    )
    optimiser = Muon([*backbone.parameters(), *head.parameters()])
    pairs = Pairs(paths, crops, round(inputs.side * crops.size), "RGB" if inputs.channels == 3 else "L")
    times = []
    for views in islice(DataLoader(pairs, crops.batch, shuffle=True), WARM_UP + STEPS):
        cells = backbone.last(torch.cat(views)).permute(0, 2, 3, 1).flatten(0, 2)
        a, b = nn.functional.normalize(head(cells)).chunk(2)
        logits, right = a @ b.T / crops.temperature, torch.arange(len(a))
        loss = nn.functional.cross_entropy(logits, right) + nn.functional.cross_entropy(logits.T, right)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        times.append(time.perf_counter())
    return statistics.median(np.diff(times[WARM_UP:]))


def our_loop(paths, threads):
    """The model, and seconds a step."""
    times = []
    model = gemel.pretrain(
        paths,
        steps=WARM_UP + STEPS,
        threads=threads,
        options={"components": 0},
        progress=lambda each: each.step and times.append(time.perf_counter()),
    )
    return model, statistics.median(np.diff(times[WARM_UP:]))


def main():
    args = Parser(__doc__, threads=1).parse()
    originals = sorted((args.data / "images" / "oct_original_size").rglob("*.jp*g"))
    data = {
        "CIFAR-100, 32 pixels": [row["path"] for row in unpack(args, "cifar100_subset")[:IMAGES]],
        "OCT scans as exported, read at 128 pixels": originals * 16,
    }
    table = []
    for name, paths in data.items():
        rounds = []
        for _ in range(ROUNDS):
            model, seconds = our_loop(paths, args.threads)
            rounds.append([seconds, plain_loop(model, paths, True), plain_loop(model, paths, False)])
        ours, *plain = 2 * model.recipe.stages[0].targets.crops.batch / np.median(rounds, axis=0)
        table.append((name, f"{ours:,.0f}", *(f"{each:,.0f} ({ours / each:.2f})" for each in plain)))
    header = ("Images", "gemel", "Plain loop (ratio)", "Plain loop on gemel's filter code (ratio)")
    print_table("Views a second", header, table)
    print_machine()


if __name__ == "__main__":
    main()
