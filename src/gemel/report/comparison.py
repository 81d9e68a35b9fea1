"""A comparison's `report.html`, and the wording of its tables."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from gemel.evaluation.classifiers.intervals import Estimate
from gemel.evaluation.compare import TFIDF, Comparison, Cost
from gemel.progress import clock_time
from gemel.report import curves
from gemel.report.overlays import Line, Pen, by_target, overlay, write_page

COST_TITLES = ("recipe", "training", "preparing", "steps", "parameters", "kept", "discarded", "peak memory")
TFIDF_PEN = Pen(curves.COLOURS["tfidf"], "dashed")
SECONDS = "Seconds of training"


def write_comparison(comparison: Comparison, folder: str | os.PathLike[str]) -> Path:
    """Write the page into `folder`, and give its path."""
    pens = {recipe: Pen.numbered(number) for number, recipe in enumerate(comparison.runs)}
    parts: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in comparison.standings:
        parts[row.task][row.system][row.part] = row.score.value
    return write_page(
        Path(folder, "report.html"),
        "comparison.html",
        comparison=comparison,
        pens=pens | {TFIDF: TFIDF_PEN},
        parts=parts,
        gains=gain_titles(comparison),
        spelled=spelled,
        verdicts={task: verdict(comparison, task) for task in parts},
        costs=[COST_TITLES, *map(cost_cells, comparison.costs)],
        qualities={task: overlay(_quality(comparison, task, pens), SECONDS, "Score") for task in parts},
        losses={
            target: overlay(lines, SECONDS, "Loss") for target, lines in _losses(comparison, pens).items()
        },
    )


def verdict(comparison: Comparison, task: str) -> str:
    """Which recipe scored highest on a task, and how it stands to TF-IDF."""
    rows = [
        row for row in comparison.summary(task) if row.kind == "trained" and not math.isnan(row.score.value)
    ]
    if not rows:
        return "no recipe got a score."
    best = max(rows, key=lambda row: row.score.value)
    name, gain = f"the best recipe, {best.system}," if len(rows) > 1 else best.system, best.over_tfidf
    said = f"{name} scored {best.score.value:.1f}"
    if gain is None or math.isnan(gain.value):
        return f"{said}."
    doubt = "" if gain.low > 0 or gain.high < 0 else ", a gap that may be chance"
    return f"{said}: {abs(gain.value):.1f} {'above' if gain.value > 0 else 'below'} {TFIDF}{doubt}."


def gain_titles(comparison: Comparison) -> dict[str, str]:
    """The gains that some standing has, by the name of their field."""
    titles = {
        "over_untrained": "over untrained",
        "over_untrained_layers": "over untrained layers",
        "over_tfidf": f"over {TFIDF}",
        "over_first": f"over {next(iter(comparison.runs))}",
    }
    return {
        name: title for name, title in titles.items() if any(getattr(s, name) for s in comparison.standings)
    }


def spelled(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return ""
    if math.isnan(estimate.value):
        return "-"
    margin = "" if math.isnan(estimate.high) else f" ± {estimate.high - estimate.value:.1f}"
    return f"{estimate.value:{sign}.1f}{margin}"


def cost_cells(cost: Cost) -> tuple[str, ...]:
    times = map(clock_time, (cost.seconds, cost.preparation_seconds))
    counts = map("{:,}".format, (cost.steps, cost.trained, cost.kept, cost.discarded))
    return cost.recipe, *times, *counts, f"{cost.peak_bytes / 1e6:,.0f} MB"


def _quality(comparison: Comparison, task: str, pens: Mapping[str, Pen]) -> Iterator[Line]:
    """The mean over the seeds, in a band from the worst seed to the best."""
    baseline, longest = comparison.summary(task)[-1], 0.0
    for recipe, runs in comparison.runs.items():
        most = max(len(run.points) for run in runs)  # some may have been run without curves
        points = [run.points for run in runs if len(run.points) == most]
        seconds = np.mean([[point.seconds for point in each] for each in points], axis=0)
        scores = np.array([[point.scores[task][baseline.part] for point in each] for each in points])
        yield Line(pens[recipe], seconds, scores.mean(axis=0), (scores.min(axis=0), scores.max(axis=0)), True)
        longest = max(longest, seconds[-1])
    yield Line(TFIDF_PEN, [0, longest], [baseline.score.value] * 2)


def _losses(comparison: Comparison, pens: Mapping[str, Pen]) -> dict[str, list[Line]]:
    """By target, a line for each stage of each recipe's first run."""
    lines = defaultdict(list)
    for recipe, (run, *_) in comparison.runs.items():
        before = 0.0
        for stage in run.history.stages:
            for target, samples in by_target(stage).items():
                seconds, losses = np.transpose(
                    [(before + each.seconds, each.losses[target]) for each in samples]
                )
                lines[target].append(Line(pens[recipe], seconds, losses))
            before += stage.seconds
    return lines
