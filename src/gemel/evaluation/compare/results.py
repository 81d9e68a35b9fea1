"""A comparison's log of finished runs, and its result: means and differences over the seeds.

The log is saved after each run, so that a stopped comparison can go on.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.stats import t as student

from gemel.errors import GemelError
from gemel.evaluation.classifiers.metrics import Estimate
from gemel.history import History
from gemel.recipes import Recipe
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.manifest import MANIFEST
from gemel.storage.tables import write_table

KIND = "comparison"

Scores = dict[str, dict[str, float]]

TFIDF = "TF-IDF"
ESTIMATES = ("score", "over_untrained", "over_untrained_layers", "over_tfidf", "over_first")
"""Task -> part -> score out of 100, NaN where there is none. A task's first part sums up the others."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Conditions(_Record):
    """What all runs must share to be compared. The corpus and each task are known by a digest."""

    corpus: str
    labels: int
    tasks: dict[str, str]
    budget: float | None = None
    steps: int | None = None
    threads: int
    device: str


class Point(_Record):
    """A point on a run's learning curve."""

    seconds: float
    scores: Scores


class Run(_Record):
    """One recipe, trained with one seed. Its first point is the untrained encoder, and its last the model."""

    recipe: Recipe
    history: History
    points: tuple[Point, ...]
    untrained_layers: Scores | None = None  # of random layers over the trained table, where there are both
    kept: int  # parameters
    peak_bytes: int


class RunLog(_Record):
    conditions: Conditions
    runs: tuple[Run, ...] = ()
    tfidf: dict[int, Scores] = {}  # by seed

    def find_run(self, recipe: Recipe, seed: int) -> Run | None:
        return next((r for r in self.runs if (r.recipe.name, r.history.seed) == (recipe.name, seed)), None)

    def save(self, out: Path) -> None:
        save_bundle(Bundle(KIND, {"ledger": self.model_dump_json(exclude_none=True)}), out)

    @staticmethod
    def resume(out: Path, conditions: Conditions, recipes: list[Recipe]) -> RunLog:
        """Return the log in `out`, which must agree with these arguments; or a new one if there is none."""
        if not (out / MANIFEST).exists():
            return RunLog(conditions=conditions)
        log = RunLog.model_validate_json(load_bundle(out).documents["ledger"])
        changed = [name for name, value in conditions if getattr(log.conditions, name) != value]
        had = {run.recipe.name: run.recipe.model_dump() for run in log.runs}
        changed += [f"recipe {r.name}" for r in recipes if r.name in had and had[r.name] != r.model_dump()]
        if changed:
            raise GemelError(
                f"The comparison in {out} differs in its {' and '.join(changed)}; give the same arguments "
                "to go on with it, name another folder, or start again with --force."
            )
        return log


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
    """What `compare` returns: each system's scores and costs, and the runs behind them."""

    conditions: Conditions
    methods: Mapping[str, str]  # by task
    standings: tuple[Standing, ...]
    costs: tuple[Cost, ...]
    runs: Mapping[str, Sequence[Run]]  # by recipe
    notes: tuple[str, ...]  # of runs that failed or were warned of

    def summary(self, task: str) -> list[Standing]:
        """Return each system's standing on the part that sums up `task`."""
        rows = [row for row in self.standings if row.task == task]
        return [row for row in rows if row.part == rows[0].part]


def estimate_mean(values: Sequence[float]) -> Estimate:
    """Return the mean with Student's 95% interval, whose ends are NaN for a single value."""
    if len(values) < 2:
        return Estimate(values[0] if values else math.nan, math.nan, math.nan)
    mean = fmean(values)
    margin = float(student.ppf(0.975, len(values) - 1) * np.std(values, ddof=1)) / len(values) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)


def compute_standings(runs: Mapping[str, Sequence[Run]], tfidf: Mapping[int, Scores]) -> Iterator[Standing]:
    """Yield each system's standing on each part of each task. `runs` go by recipe, `tfidf` by seed."""
    for task, parts in next(iter(tfidf.values())).items():
        for part in parts:
            yield from _score_part(runs, tfidf, task, part)


def _score_part(
    runs: Mapping[str, Sequence[Run]], tfidf: Mapping[int, Scores], task: str, part: str
) -> Iterator[Standing]:
    def scores_at(recipe: str, point: int) -> dict[int, float]:
        return {run.history.seed: run.points[point].scores[task][part] for run in runs[recipe]}

    def gain(own: Mapping[int, float], other: Mapping[int, float]) -> Estimate:
        return estimate_mean([own[seed] - other[seed] for seed in own if seed in other])

    baseline, first = {seed: scores[task][part] for seed, scores in tfidf.items()}, next(iter(runs))
    for name in runs:
        own = scores_at(name, -1)
        layers = {r.history.seed: r.untrained_layers[task][part] for r in runs[name] if r.untrained_layers}
        others = scores_at(name, 0), layers, baseline, {} if name == first else scores_at(first, -1)
        gains = (gain(own, other) if other else None for other in others)
        yield Standing(name, "trained", task, part, len(own), estimate_mean([*own.values()]), *gains)
    for name in runs:
        own = scores_at(name, 0)
        yield Standing(
            f"{name}, untrained", "untrained", task, part, len(own), estimate_mean([*own.values()])
        )
    yield Standing(TFIDF, "tfidf", task, part, len(baseline), estimate_mean([*baseline.values()]))


def compute_cost(runs: Sequence[Run]) -> Cost:
    """Return the time, parameters and memory of one recipe's runs."""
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


def write_results(comparison: Comparison, out: Path) -> None:
    """Write the standings with their costs to results.csv, and every score behind them to scores.csv."""
    estimates = [f"{name}{end}" for name in ESTIMATES for end in ("", "_low", "_high")]
    header = ["task", "part", "system", "seeds", *estimates, *(field.name for field in fields(Cost)[1:])]
    write_table(out / "results.csv", header, _list_standings(comparison))
    header = ["recipe", "seed", "seconds", "task", "part", "score"]
    write_table(out / "scores.csv", header, _list_scores(comparison))


def _list_standings(comparison: Comparison) -> Iterator[list[object]]:
    costs = {cost.recipe: astuple(cost)[1:] for cost in comparison.costs}
    for row in comparison.standings:
        figures: list[float | None] = []
        for estimate in (getattr(row, name) for name in ESTIMATES):
            figures += astuple(estimate) if estimate else [None] * 3
        figures += costs[row.system] if row.kind == "trained" else [None] * len(fields(Cost)[1:])
        yield [row.task, row.part, row.system, row.seeds, *(each and round(each, 3) for each in figures)]


def _list_scores(comparison: Comparison) -> Iterator[list[object]]:
    for recipe, runs in comparison.runs.items():
        for seed, point in ((run.history.seed, point) for run in runs for point in run.points):
            for task, parts in point.scores.items():
                for part, score in parts.items():
                    yield [recipe, seed, round(point.seconds, 3), task, part, round(score, 3)]
