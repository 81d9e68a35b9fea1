"""The suite: thirteen tasks of classifying texts, each with a pile, test rows, draws and a model."""

import numpy as np

from benchmarks.harness.cache import cached_model
from benchmarks.harness.data import Task, read_labelled

SUITE = (
    "banking77",
    "clinc150",
    "sms-spam",
    "phrasebank",
    "airline-complaints",
    "amazon-cf",
    "newsgroups",
    "germeval18-de",
    "clothing-stars",
    "imdb",
    "muchocine",
    "chnsenticorp",
    "wisesight-th",
)
NOT_ENGLISH = ("germeval18-de", "muchocine", "chnsenticorp", "wisesight-th")
PILE_ROWS = 6000
TEST_ROWS = 1500
OUT_OF_SCOPE = "oos"  # clinc150's rows of no class


def read_suite_task(data, name):
    """Return a task whose training rows are its pile. Labels are the names of the classes."""

    def read(split, limit):
        rows = [row for row in read_labelled(data, f"{name}-{split}") if row["label"] != OUT_OF_SCOPE][:limit]
        return [row["text"] for row in rows], np.array([row["label"] for row in rows])

    pile, labels = read("train", PILE_ROWS)
    return Task(name, pile, labels, *read("test", TEST_ROWS), pile)


def load_suite_task(data, name, cache):
    """Return a task and its model: the default recipe on the pile, on one thread, kept in `cache`."""
    task = read_suite_task(data, name)
    return task, cached_model(cache / name, task.unlabelled)


def draw_balanced(task, seed, size=8):
    """Return the numbers of `size` random rows of each class."""
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(task.labels == label) for label in np.unique(task.labels)]
    return np.concatenate([rng.permutation(rows)[:size] for rows in classes])


def draw_random(task, seed):
    """Return the numbers of 100 random rows, or of 500 where there are more than 30 classes."""
    size = 500 if len(np.unique(task.labels)) > 30 else 100
    return np.random.default_rng(seed).permutation(len(task.labels))[:size]


def calibration_error(confidence, right):
    """The mean gap between confidence and accuracy, over ten bins of as many rows each."""
    bins = np.array_split(np.argsort(confidence), 10)
    return np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in bins])
