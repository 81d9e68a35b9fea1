"""Telling the party of members of Congress from their tweets, with intervals by person."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from sklearn.preprocessing import StandardScaler

from benchmarks.harness.baselines import fit_logistic
from benchmarks.harness.data import read_labelled
from benchmarks.sets.congress import word_tfidf

TWEETS, RESAMPLES = 100, 10_000
# The recipes' pace suits trained word vectors. Random ones are smaller, and learn better at this one.
FROM_SCRATCH = {"encoder_pace": 1}


@dataclass(frozen=True)
class Members:
    tweets: np.ndarray  # (people, TWEETS), of texts or of their vectors
    parties: np.ndarray
    is_test: np.ndarray  # by the data's own split

    @staticmethod
    def read(data):
        rows = read_labelled(data, "congress")
        tweets, parties = np.array([row["texts"] for row in rows], object), [row["party"] for row in rows]
        return Members(tweets, np.array(parties), np.array([row["split"] == "test" for row in rows]))

    def deal(self, people, size):
        """Deal these people's tweets into disjoint sets of `size`. Return the sets, parties and owners."""
        count = TWEETS // size
        sets = [list(tweets[first::count]) for tweets in self.tweets[people] for first in range(count)]
        return sets, self.parties[people].repeat(count), people.repeat(count)

    def score(self, predict, people, size):
        """Return the percentage of each person's sets that `predict` gets right."""
        sets, parties, _ = self.deal(people, size)
        return (100 * (predict(sets) == parties).reshape(len(people), -1).mean(axis=1)).tolist()


def fit_tfidf(sets, parties):
    return lambda new: word_tfidf(sets, new)(np.arange(len(sets)), parties)


def fit_probe(merge, sets, parties):
    """Return `predict(sets)` by a linear probe on the features that `merge` gives for sets."""
    scaler = StandardScaler().fit(merged := merge(sets))
    head = fit_logistic(scaler.transform(merged), parties, C=0.02)
    return lambda new: head.predict(scaler.transform(merge(new)))


def format_interval(scores, sign=""):
    """Return the mean of (seeds, people) with its 95% interval, from a bootstrap by person."""
    people = np.mean(scores, axis=0)
    means = np.random.default_rng(0).choice(people, (RESAMPLES, len(people))).mean(axis=1)
    low, high = np.percentile(means, (2.5, 97.5))
    return f"{people.mean():{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def format_seeds(scores):
    return ", ".join(f"{each:.1f}" for each in np.mean(scores, axis=1))


def plot_curves(panels, path):
    """Draw a panel for each title: the level of no pretraining, and each curve's (seconds, accuracy)."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (title, (level, curves)) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.axhline(level, color="black", linestyle="--", linewidth=1, label="no pretraining")
        for name, points in curves.items():
            axes.plot(*zip(*points, strict=True), marker="o", markersize=4, label=name)
        axes.set(title=title, xlabel="seconds of pretraining after the word vectors", ylabel="accuracy (%)")
        axes.set_ylim(axes.get_ylim()[0] - 2, min(axes.get_ylim()[1] + 2, 100))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)
