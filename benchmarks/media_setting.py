"""What the benchmarks of images and sounds share: their data, the probe, and a cache of finished rows."""

import csv
import tarfile
from dataclasses import dataclass

import kept
import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import gemel


def parser(description, budget):
    arguments = kept.parser(description)
    arguments.add_argument("--budget", type=float, default=budget, help="seconds of pretraining")
    arguments.add_argument("--threads", type=int, default=1)
    return arguments


def started(arguments):
    """The parsed arguments, with every library held to their threads."""
    arguments = arguments.parse_args()
    torch.set_num_threads(arguments.threads)
    threadpool_limits(arguments.threads)
    return arguments


def unpacked(arguments, name):
    """The rows of an archive's index, with whole paths."""
    folder = arguments.cache / name
    if not (folder / "index.csv").exists():
        with tarfile.open(arguments.data / "images" / f"{name}.tar") as archive:
            archive.extractall(folder, filter="data")
    with (folder / "index.csv").open(encoding="utf-8") as file:
        return [row | {"path": folder / row["path"]} for row in csv.DictReader(file)]


def cached(arguments, name, work):
    return kept.kept_row(
        arguments.cache / f"{name} {arguments.budget:g} s {arguments.threads} threads.json", work
    )


def pretrained(arguments, name, data, **settings):
    folder = arguments.cache / f"{name} {arguments.budget:g} s {arguments.threads} threads"
    limit = {} if "steps" in settings else {"budget": arguments.budget}
    return kept.kept_model(folder, data, threads=arguments.threads, **limit, **settings)


@dataclass(frozen=True)
class Part:
    images: np.ndarray
    labels: np.ndarray


def cifar(arguments):
    """The even classes' training images, then the odd classes' training and test images."""
    rows = unpacked(arguments, "cifar100_subset")
    classes = {name: number for number, name in enumerate(sorted({row["label"] for row in rows}))}

    def part(parity, split):
        chosen = [row for row in rows if classes[row["label"]] % 2 == parity and row["split"] == split]
        images = np.stack([np.asarray(Image.open(row["path"]).convert("RGB")) for row in chosen])
        return Part(images, np.array([classes[row["label"]] // 2 for row in chosen]))

    return part(0, "train"), part(1, "train"), part(1, "test")


def drawn(labels, k, seed):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(np.flatnonzero(labels == each))[:k] for each in np.unique(labels)])


def probe(train, labels, test, truth):
    """Per cent right, by logistic regression at C = 0.01 on standardised features."""
    scaler = StandardScaler().fit(train)
    head = LogisticRegression(C=0.01, max_iter=500).fit(scaler.transform(train), labels)
    return 100 * head.score(scaler.transform(test), truth)


def few_labels(encode, train, test, draws=5, k=20):
    """The score of each draw. Only the images that are drawn are encoded."""
    chosen = [drawn(train.labels, k, seed) for seed in range(draws)]
    needed = np.unique(chosen)
    known, unknown = encode(train.images[needed]), encode(test.images)
    return [
        probe(known[np.searchsorted(needed, rows)], train.labels[rows], unknown, test.labels)
        for rows in chosen
    ]


def on_a_sample(encode, train, test):
    """For slow models: the first draw of labels, and every fifth test image."""
    return few_labels(encode, train, Part(test.images[::5], test.labels[::5]), draws=1)


def published(arguments, name, train, test):
    path = arguments.cache / f"{name.rpartition('/')[2]}.json"
    return kept.kept_row(path, lambda: on_a_sample(gemel.load(name).encode, train, test))


def flat(arrays):
    return arrays.reshape(len(arrays), -1).astype(np.float32) / 255
