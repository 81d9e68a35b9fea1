"""Plots as inline SVG. They hold none of the user's text, for which a font might be lacking."""

import io
from collections.abc import Iterable
from itertools import cycle, product
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gemel.history import History, Sample, StageHistory

Style = dict[str, Any]  # a line's color and linestyle, in words that matplotlib and CSS both know

GREEN, GREY, AMBER = "#1c6b50", "#8a94a6", "#c98a2b"  # the classifier, its untrained encoder, and TF-IDF
COLOURS = (GREEN, "#3b6fb6", "#b5452f", "#7b4fa3", "#2aa5a0", "#d0679d", "#7a8f25", "#3a3f3c")
INK, RULE = "#5c6560", "#e3e5df"
TFIDF_STYLE: Style = {"color": AMBER, "linestyle": "dashed"}  # dashed, since it may lie on another line
# In inches. matplotlib's automatic layout would draw each plot twice.
LEFT, RIGHT, BOTTOM, TOP = 0.85, 0.25, 0.5, 0.1


def assign_styles(names: Iterable[str]) -> dict[str, Style]:
    """Return a line style for each name. Once the colours run out, they come again with dashes."""
    styles = cycle(product(("solid", "dashed", "dotted"), COLOURS))
    return {
        name: {"color": colour, "linestyle": dash}
        for name, (dash, colour) in zip(names, styles, strict=False)
    }


def create_axes(xlabel: str, ylabel: str, width: float = 4.8, height: float = 2.8) -> Axes:
    """Return empty axes in the pages' style. Sizes are in inches."""
    box = LEFT / width, BOTTOM / height, 1 - (LEFT + RIGHT) / width, 1 - (BOTTOM + TOP) / height
    axes = Figure(figsize=(width, height)).add_axes(box)
    axes.set_xlabel(xlabel, color=INK, fontsize=9)
    axes.set_ylabel(ylabel, color=INK, fontsize=9)
    axes.tick_params(colors=INK, labelsize=8.5, length=0)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.spines[:].set_visible(False)
    axes.grid(color=RULE)
    return axes


def to_svg(axes: Axes) -> str:
    """Return the `<svg>` element. It has no date or random id, so the same data gives the same page."""
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "gemel"}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        axes.figure.figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]


def plot_losses(history: History, style: Style) -> list[str]:
    """Return a loss curve for each target of each stage, since their losses have different scales."""
    plots = []
    for number, stage in enumerate(history.stages, 1):
        for target, samples in group_by_target(stage).items():
            name = f"{target}, stage {number}" if len(history.stages) > 1 else target
            axes = create_axes("Step", f"Loss: {name}", height=2.5)
            steps, losses = [each.step for each in samples], [each.losses[target] for each in samples]
            axes.plot(steps, losses, **style, marker="o", markersize=3, markevery=[-1])
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            plots.append(to_svg(axes))
    return plots


def group_by_target(stage: StageHistory) -> dict[str, list[Sample]]:
    """Return, for each target, the samples that have a loss of it."""
    targets = dict.fromkeys(name for sample in stage.samples for name in sample.losses)
    return {name: [sample for sample in stage.samples if name in sample.losses] for name in targets}
