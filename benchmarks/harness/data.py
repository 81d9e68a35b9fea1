"""The data sets under --data, and seeded draws of labelled rows."""

import csv
import gzip
import json
import tarfile
from dataclasses import dataclass

import numpy as np

from gemel.evaluation import read_tasks, read_word_pairs

LARGE_CORPORA = ("wikipedia-en", "news-en", "imdb-unlabelled-en")
WORD_LISTS = ("ws353-sim", "ws353-rel", "rg65", "men", "simlex999")
TEST_ROWS = 3000


def _read_jsonl(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def corpus_path(data, name):
    return data / "text" / "corpora" / f"{name}.jsonl.gz"


def read_corpus(data, name):
    return [row["text"] for row in _read_jsonl(corpus_path(data, name))]


def read_labelled(data, name):
    """Return the rows of a labelled file, as dictionaries."""
    return _read_jsonl(data / "labelled" / f"{name}.jsonl.gz")


def read_senteval(data):
    return read_tasks(data / "text" / "senteval")


def read_word_lists(data):
    return [read_word_pairs(data / "text" / "wordsim" / f"{name}.tsv")[0] for name in WORD_LISTS]


def pos_options(data, recipe):
    """Return the option that gives the recipe of this name its part-of-speech tags, if it needs any."""
    return {"pos.tags": str(data / "text" / "pos" / "en_ewt-ud-train.conllu.gz")} if "-pos" in recipe else {}


@dataclass(frozen=True)
class Task:
    """A task of classifying texts. Labels are class numbers."""

    name: str
    train: list[str]
    labels: np.ndarray
    test: list[str]
    truth: np.ndarray
    unlabelled: list[str]

    def take(self, rows):
        """Return the texts and labels of these training rows."""
        return [self.train[row] for row in rows], self.labels[rows]


def read_task(data, name):
    train, test = read_labelled(data, f"{name}-train"), read_labelled(data, f"{name}-test")[:TEST_ROWS]
    classes = sorted({row["label"] for row in train})
    texts = [[row["text"] for row in rows] for rows in (train, test)]
    labels = [np.array([classes.index(row["label"]) for row in rows]) for rows in (train, test)]
    unlabelled = texts[0] + (read_corpus(data, "imdb-unlabelled-en") if name == "imdb" else [])
    return Task(name, texts[0], labels[0], texts[1], labels[1], unlabelled)


def unpack(args, name):
    """Unpack an archive of images or sounds into the cache. Return its index's rows, with whole paths."""
    folder = args.cache / name
    if not (folder / "index.csv").exists():
        with tarfile.open(args.data / "images" / f"{name}.tar") as archive:
            archive.extractall(folder, filter="data")
    with (folder / "index.csv").open(encoding="utf-8") as file:
        return [row | {"path": folder / row["path"]} for row in csv.DictReader(file)]


def draw_per_class(labels, size, draws=5):
    """Return, for each seed from 0, the numbers of `size` random rows of each class."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    generators = map(np.random.default_rng, range(draws))
    return [np.concatenate([rng.permutation(rows)[:size] for rows in classes]) for rng in generators]
