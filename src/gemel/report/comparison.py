"""A comparison's `report.html`, and the wording of its tables."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gemel.evaluation.classifiers.metrics import Estimate
from gemel.evaluation.compare import TFIDF, Comparison, Cost
from gemel.progress import clock_time
from gemel.report.plots import TFIDF_STYLE, Axis, Plot, Style, assign_styles, group_by_target
from gemel.report.rendering import write_page

COST_TITLES = ("recipe", "training", "preparing", "steps", "parameters", "kept", "discarded", "peak memory")
SECONDS = "Seconds of training"


def write_comparison(comparison: Comparison, folder: str | os.PathLike[str]) -> Path:
    """Write the page into `folder`, and return its path."""
    styles = assign_styles(comparison.runs)
    parts: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in comparison.standings:
        parts[row.task][row.system][row.part] = row.score.value
    return write_page(
        Path(folder, "report.html"),
        "comparison.html",
        comparison=comparison,
        styles=styles | {TFIDF: TFIDF_STYLE},
        parts=parts,
        gains=list_gains(comparison),
        format_estimate=format_estimate,
        verdicts={task: _describe_best(comparison, task) for task in parts},
        costs=[COST_TITLES, *map(format_cost, comparison.costs)],
        qualities={task: _plot_scores(comparison, task, styles) for task in parts},
        losses=_plot_losses(comparison, styles),
    )


def _describe_best(comparison: Comparison, task: str) -> str:
    """Return a clause on which recipe scored highest on a task, and how it compares with TF-IDF."""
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


def list_gains(comparison: Comparison) -> dict[str, str]:
    """Return the column title of each gain that some standing has, by the name of its field."""
    titles = {
        "over_untrained": "over untrained",
        "over_untrained_layers": "over untrained layers",
        "over_tfidf": f"over {TFIDF}",
        "over_first": f"over {next(iter(comparison.runs))}",
    }
    return {
        name: title for name, title in titles.items() if any(getattr(s, name) for s in comparison.standings)
    }


def format_estimate(estimate: Estimate | None, sign: str = "") -> str:
    """Return the value ± half its interval. With `sign="+"`, a gain gets its sign."""
    if estimate is None:
        return ""
    if math.isnan(estimate.value):
        return "-"
    margin = "" if math.isnan(estimate.high) else f" ± {estimate.high - estimate.value:.1f}"
    return f"{estimate.value:{sign}.1f}{margin}"


def format_cost(cost: Cost) -> tuple[str, ...]:
    """Return a row of the table whose header is `COST_TITLES`."""
    times = map(clock_time, (cost.seconds, cost.preparation_seconds))
    counts = map("{:,}".format, (cost.steps, cost.trained, cost.kept, cost.discarded))
    return cost.recipe, *times, *counts, f"{cost.peak_bytes / 1e6:,.0f} MB"


def _plot_scores(comparison: Comparison, task: str, styles: Mapping[str, Style]) -> str:
    """Plot each recipe's mean score over time, in a band from the worst seed to the best."""
    plot, baseline, longest = Plot(Axis(SECONDS), Axis("Score")), comparison.summary(task)[-1], 0.0
    for recipe, runs in comparison.runs.items():
        most = max(len(run.points) for run in runs)  # some may have been run without curves
        points = [run.points for run in runs if len(run.points) == most]
        seconds = np.mean([[point.seconds for point in each] for each in points], axis=0)
        scores = np.array([[point.scores[task][baseline.part] for point in each] for each in points])
        plot.add_area(seconds, scores.min(axis=0), scores.max(axis=0), styles[recipe], opacity=0.12)
        plot.add_line(seconds, scores.mean(axis=0), styles[recipe], dots=most)
        longest = max(longest, seconds[-1])
    plot.add_line([0, longest], baseline.score.value, TFIDF_STYLE)
    return plot.to_svg()


def _plot_losses(comparison: Comparison, styles: Mapping[str, Style]) -> dict[str, str]:
    """Return a plot for each target, with a line for each stage of each recipe's first run."""
    plots: dict[str, Plot] = defaultdict(lambda: Plot(Axis(SECONDS), Axis("Loss")))
    for recipe, (run, *_) in comparison.runs.items():
        start = 0.0
        for stage in run.history.stages:
            for target, samples in group_by_target(stage).items():
                seconds, losses = (
                    [start + each.seconds for each in samples],
                    [each.losses[target] for each in samples],
                )
                plots[target].add_line(seconds, losses, styles[recipe])
            start += stage.seconds
    return {target: each.to_svg() for target, each in plots.items()}
