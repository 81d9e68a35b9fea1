"""A comparison's two CSV files: the standings, and every score that they were made from."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

from gemel.evaluation.comparing.standings import Comparison, Cost
from gemel.storage.tables import write_table

RESULTS, SCORES = "results.csv", "scores.csv"
ESTIMATES = ("score", "over_untrained", "over_untrained_layers", "over_tfidf", "over_first")
COSTS = [field.name for field in fields(Cost)][1:]


def write_sheets(comparison: Comparison, out: Path) -> None:
    estimates = [f"{name}{end}" for name in ESTIMATES for end in ("", "_low", "_high")]
    write_table(out / RESULTS, ["task", "part", "system", "seeds", *estimates, *COSTS], _results(comparison))
    write_table(out / SCORES, ["recipe", "seed", "seconds", "task", "part", "score"], _scores(comparison))


def _results(comparison: Comparison) -> Iterator[list[object]]:
    costs = {cost.recipe: astuple(cost)[1:] for cost in comparison.costs}
    for row in comparison.standings:
        figures: list[float | None] = []
        for estimate in (getattr(row, name) for name in ESTIMATES):
            figures += astuple(estimate) if estimate else [None] * 3
        figures += costs[row.system] if row.kind == "trained" else [None] * len(COSTS)
        yield [row.task, row.part, row.system, row.seeds, *(each and round(each, 3) for each in figures)]


def _scores(comparison: Comparison) -> Iterator[list[object]]:
    for recipe, runs in comparison.runs.items():
        for seed, point in ((run.history.seed, point) for run in runs for point in run.points):
            for task, parts in point.scores.items():
                for part, score in parts.items():
                    yield [recipe, seed, round(point.seconds, 3), task, part, round(score, 3)]
