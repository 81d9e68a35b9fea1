"""A comparison's `report.html`, and the wording of its tables."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from gemel.evaluation.classifiers.intervals import Estimate
from gemel.evaluation.comparing.standings import TFIDF, Comparison, Cost
from gemel.pretraining.progress import clock_time
from gemel.report import curves
from gemel.report.overlays import Line, Pen, overlay, write_page

COST_TITLES = ("recipe", "training", "preparing", "steps", "trained", "kept", "thrown away", "peak memory")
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
        costs=[COST_TITLES, *map(cost_cells, comparison.costs)],
        qualities={task: overlay(_quality(comparison, task, pens), SECONDS, "Score") for task in parts},
        losses={
            target: overlay(lines, SECONDS, "Loss") for target, lines in _losses(comparison, pens).items()
        },
    )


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
    counts = map("{:,}".format, (cost.steps, cost.trained, cost.kept, cost.thrown_away))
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
            for target in dict.fromkeys(name for sample in stage.samples for name in sample.losses):
                found = [(before + s.seconds, s.losses[target]) for s in stage.samples if target in s.losses]
                seconds, losses = np.transpose(found)
                lines[target].append(Line(pens[recipe], seconds, losses))
            before += stage.seconds
    return lines
