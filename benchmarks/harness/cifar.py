"""The transfer task on CIFAR-100: pretrain on the even classes without labels, then probe the odd ones."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

import gemel
from benchmarks.harness.baselines import probe
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import draw_per_class, unpack

LABELS_PER_CLASS = 20


@dataclass(frozen=True)
class Split:
    images: np.ndarray
    labels: np.ndarray


def read_cifar(args):
    """Return the even classes' training images, then the odd classes' training and test images."""
    rows = unpack(args, "cifar100_subset")
    classes = {name: number for number, name in enumerate(sorted({row["label"] for row in rows}))}

    def read(parity, split):
        chosen = [row for row in rows if classes[row["label"]] % 2 == parity and row["split"] == split]
        images = np.stack([np.asarray(Image.open(row["path"]).convert("RGB")) for row in chosen])
        return Split(images, np.array([classes[row["label"]] // 2 for row in chosen]))

    return read(0, "train"), read(1, "train"), read(1, "test")


def probe_draws(encode, train, test, draws=5):
    """Return the probe's accuracy for each draw of labels. Only the images that are drawn are encoded."""
    chosen = draw_per_class(train.labels, LABELS_PER_CLASS, draws)
    needed = np.unique(chosen)
    known, new = encode(train.images[needed]), encode(test.images)
    return [probe(known[np.searchsorted(needed, r)], train.labels[r], new, test.labels) for r in chosen]


def probe_sample(encode, train, test):
    """For slow models: the first draw of labels, and every fifth test image."""
    return probe_draws(encode, train, Split(test.images[::5], test.labels[::5]), draws=1)


def probe_published(args, name, train, test):
    path = args.cache / f"{name.rpartition('/')[2]}.json"
    return cached_json(path, lambda: probe_sample(gemel.load(name).encode, train, test))
