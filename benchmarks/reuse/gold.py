"""What the benchmarks of reuse share: the gold sets and paired intervals."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import gemel


@dataclass(frozen=True)
class Gold:
    folder: Path
    sources: dict[str, str]  # the texts, by id
    targets: dict[str, str]
    grades: dict[tuple[str, str], int]  # by the ids of a source and a target

    @staticmethod
    def read(data, name):
        folder = data / "reuse" / "gold" / name

        def rows(table):
            with (folder / f"{table}.tsv").open(encoding="utf-8", newline="") as file:
                return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

        sides = ({row["id"]: row["text"] for row in rows(side)} for side in ("sources", "targets"))
        grades = {(row["source_id"], row["target_id"]): int(row["grade"]) for row in rows("links")}
        return Gold(folder, *sides, grades)

    def search(self, **settings):
        """One thread and an ample budget, so that the result does not depend on the load."""
        sides = self.folder / "sources.tsv", self.folder / "targets.tsv"
        return gemel.find_reuse(*sides, threads=1, budget="1h", **settings)


def best_scores(matches, scores=None):
    """By the ids of a source and a target."""
    scores = [match.score for match in matches] if scores is None else scores
    ranked = sorted(zip(scores, matches, strict=True), key=lambda pair: pair[0])
    return {(match.source.reference, match.target.reference): score for score, match in ranked}


def interval(measure, count):
    """The 95% bootstrap interval of `measure(indices)`, over `count` things."""
    draws = np.random.default_rng(0).integers(count, size=(2000, count))
    low, high = np.percentile([measure(draw) for draw in draws], [2.5, 97.5])
    return f"{measure(np.arange(count)):+.3f} ({low:+.3f} to {high:+.3f})"


def paired(ours, theirs):
    gains = np.subtract(ours, theirs, dtype=float)
    return interval(lambda draw: gains[draw].mean(), len(gains))
