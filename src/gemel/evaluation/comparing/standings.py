"""From runs to the result: means over the seeds, and differences that are paired by seed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
from scipy.stats import t as student

from gemel.evaluation.classifiers.intervals import Estimate
from gemel.evaluation.comparing.ledger import Conditions, Run, Scores

TFIDF = "TF-IDF"

BySeed = Mapping[int, Scores]


@dataclass(frozen=True)
class Standing:
    """One system on one part of a task. A gain is its score less the other's; None where none applies."""

    system: str
    kind: Literal["trained", "untrained", "tfidf"]
    task: str
    part: str
    seeds: int
    score: Estimate
    over_untrained: Estimate | None = None
    over_untrained_layers: Estimate | None = None  # over random layers on its own trained table
    over_tfidf: Estimate | None = None
    over_first: Estimate | None = None  # over the first recipe


@dataclass(frozen=True)
class Cost:
    """Times and steps are means over the seeds, and memory is the most that a run took."""

    recipe: str
    seconds: float
    preparation_seconds: float
    steps: int
    trained: int  # parameters
    kept: int
    discarded: int
    peak_bytes: int


@dataclass(frozen=True, repr=False)
class Comparison:
    conditions: Conditions
    methods: Mapping[str, str]  # by task
    standings: tuple[Standing, ...]
    costs: tuple[Cost, ...]
    runs: Mapping[str, Sequence[Run]]  # by recipe
    notes: tuple[str, ...]  # of runs that failed or were warned of

    def summary(self, task: str) -> list[Standing]:
        """Each system's standing on the part that sums up `task`."""
        rows = [row for row in self.standings if row.task == task]
        return [row for row in rows if row.part == rows[0].part]


def estimate(values: Sequence[float]) -> Estimate:
    """The mean with Student's 95% interval, whose ends are NaN for a single value."""
    if len(values) < 2:
        return Estimate(values[0] if values else math.nan, math.nan, math.nan)
    mean = fmean(values)
    margin = float(student.ppf(0.975, len(values) - 1) * np.std(values, ddof=1)) / len(values) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)


def standings_of(runs: Mapping[str, Sequence[Run]], tfidf: BySeed) -> Iterator[Standing]:
    for task, parts in next(iter(tfidf.values())).items():
        for part in parts:
            yield from _on_part(runs, tfidf, task, part)


def _on_part(runs: Mapping[str, Sequence[Run]], tfidf: BySeed, task: str, part: str) -> Iterator[Standing]:
    def at(recipe: str, point: int) -> dict[int, float]:
        return {run.history.seed: run.points[point].scores[task][part] for run in runs[recipe]}

    def gain(own: Mapping[int, float], other: Mapping[int, float]) -> Estimate:
        return estimate([own[seed] - other[seed] for seed in own if seed in other])

    baseline, first = {seed: scores[task][part] for seed, scores in tfidf.items()}, next(iter(runs))
    for name in runs:
        own = at(name, -1)
        layers = {r.history.seed: r.untrained_layers[task][part] for r in runs[name] if r.untrained_layers}
        others = at(name, 0), layers, baseline, {} if name == first else at(first, -1)
        gains = (gain(own, other) if other else None for other in others)
        yield Standing(name, "trained", task, part, len(own), estimate([*own.values()]), *gains)
    for name in runs:
        own = at(name, 0)
        yield Standing(f"{name}, untrained", "untrained", task, part, len(own), estimate([*own.values()]))
    yield Standing(TFIDF, "tfidf", task, part, len(baseline), estimate([*baseline.values()]))


def cost_of(runs: Sequence[Run]) -> Cost:
    histories, stages = [run.history for run in runs], runs[0].history.stages
    discarded, frozen = sum(stage.discarded for stage in stages), runs[0].recipe.stages[0].settings.frozen
    return Cost(
        runs[0].recipe.name,
        seconds=fmean(history.seconds for history in histories),
        preparation_seconds=fmean(history.preparation_seconds for history in histories),
        steps=round(fmean(sum(stage.steps for stage in history.stages) for history in histories)),
        trained=max((each.parameters for each in stages), default=0) if frozen else runs[0].kept + discarded,
        kept=runs[0].kept,
        discarded=discarded,
        peak_bytes=max(run.peak_bytes for run in runs),
    )
