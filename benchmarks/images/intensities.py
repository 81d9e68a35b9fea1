"""Invented micrographs whose classes differ only in their channels or their brightness.

The default classifier pretrains on the labelled files, and is scored on new ones. It uses only what the first
release has too, so that it can be run on that.

The classes differ in two swapped stains, in brightness at 8 or 16 bits, or in one channel's cells or speck.
"""

import tempfile
from pathlib import Path

import numpy as np
import tifffile

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_table

SIDE, LABELS, TESTS, DARK = 64, 16, 100, 100  # the labels and tests are of both classes together


def cells(rng, radius, count=6):
    """Return discs at random places, of random sizes and brightness, from 0 to about 1."""
    down, across = np.mgrid[:SIDE, :SIDE]
    places, sizes = rng.uniform(0, SIDE, (2, count, 1, 1)), radius * rng.uniform(0.7, 1.3, (count, 1, 1))
    inside = (sizes - np.hypot(down - places[0], across - places[1])).clip(0, 1)
    return (inside * rng.uniform(0.8, 1.2, (count, 1, 1))).max(axis=0)


def swapped(rng, label):
    return 2000 * np.stack([cells(rng, 3), cells(rng, 8)][:: 1 if label else -1])


def brighter(rng, label):
    return (1 + cells(rng, 7)[None]) * 1000 * (1.3 if label else 1) * rng.uniform(0.95, 1.05)


def in_last(channels, rng, last):
    return np.stack([*(rng.uniform(1000, 8000) * cells(rng, 6) for _ in range(channels - 1)), last])


def speck(rng):
    """Return one spot of 2 by 2 pixels, which is 0.1% of the image."""
    return np.roll(np.pad(np.ones((2, 2)), (0, SIDE - 2)), rng.integers(SIDE - 1, size=2), (0, 1))


TASKS = {
    "two stains swapped": swapped,
    "30% brighter, 16 bits": brighter,
    "30% brighter, 8 bits": brighter,
    "cells of two sizes in channel 5": lambda rng, label: in_last(
        5, rng, 500 * cells(rng, 3 if label else 6)
    ),
    "a speck of 0.1% in channel 5": lambda rng, label: in_last(5, rng, 500 * label * speck(rng)),
}


def write(folder, name, count, rng):
    """Return the paths and labels of ImageJ files, with a camera's offset and noise."""
    paths, labels = [folder / f"{number}.tif" for number in range(count)], np.arange(count) % 2
    for path, label in zip(paths, labels, strict=True):
        counts = rng.poisson(DARK + TASKS[name](rng, label))
        pixels = (counts // 16).astype(np.uint8) if "8 bits" in name else counts.astype(np.uint16)
        tifffile.imwrite(path, pixels, imagej=True, metadata={"axes": "CYX"})
    return paths, labels


def score(name, seed, steps, threads):
    with tempfile.TemporaryDirectory() as folder:
        paths, labels = write(Path(folder), name, LABELS + TESTS, np.random.default_rng(seed))
        classifier = gemel.Classifier(steps=steps, seed=seed, threads=threads)
        classifier.fit(paths[:LABELS], labels[:LABELS])
        return 100 * np.mean(classifier.predict(paths[LABELS:]) == labels[LABELS:])


def main():
    parser = Parser(__doc__, threads=1, data=False)
    parser.add_argument("--steps", type=int, default=10, help="of pretraining")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse()
    scores = {name: [score(name, seed, args.steps, args.threads) for seed in args.seeds] for name in TASKS}
    rows = [(name, f"{np.mean(each):.1f}", f"{min(each):.0f}") for name, each in scores.items()]
    print_table(f"{LABELS // 2} labels a class", ("The classes", "Accuracy", "Worst seed"), rows)


if __name__ == "__main__":
    main()
