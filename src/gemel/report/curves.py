"""The page's curves, as SVG. They hold none of the user's text, for which a font might be lacking."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gemel.evaluation.classifiers.findings import SYSTEMS, HeldOutRow
from gemel.history import History

COLOURS = {"gemel": "#1c6b50", "untrained": "#8a94a6", "tfidf": "#c98a2b", "metadata": "#c98a2b"}
INK, RULE = "#5c6560", "#e3e5df"
# The accuracy of the very surest rows, being few, would swing wildly.
FEWEST_ROWS, LEAST_SHARE = 5, 0.05


def answered_curve(rows: Sequence[HeldOutRow]) -> str:
    """Accuracy against the share of rows answered, the surest first."""
    axes = _axes(6.2, 3.3, "Share of rows answered, surest first", "Accuracy")
    answered = np.arange(1, len(rows) + 1)
    enough = answered >= min(max(FEWEST_ROWS, LEAST_SHARE * len(rows)), len(rows))
    for system in (system for system in COLOURS if system in rows[0].answers):
        confidence = np.array([row.answers[system].confidence for row in rows])
        right = np.array([row.answers[system].prediction == row.label for row in rows])
        order = np.argsort(-confidence)
        # No threshold can part rows of equal confidence.
        shown = enough & (np.diff(confidence[order], append=-1) < 0)
        is_ours = system == "gemel"
        axes.plot(
            answered[shown] / len(rows),
            (np.cumsum(right[order]) / answered)[shown],
            color=COLOURS[system],
            label=SYSTEMS[system],
            linewidth=2.2 if is_ours else 1.3,
            linestyle="--" if system == "tfidf" else "-",  # it may lie exactly on the untrained one
            zorder=3 if is_ours else 2,
            marker="o",
            markersize=4,
            markevery=[-1],
        )
    low, high = axes.get_ylim()
    axes.set(xlim=(0, 1.01), ylim=(max(-0.01, low - 0.03), min(1.01, high + 0.03)))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.legend(
        frameon=False, fontsize=8.5, labelcolor=INK, loc="lower center", ncols=3, bbox_to_anchor=(0.5, 1)
    )
    return _svg(axes)


def loss_curves(history: History) -> list[str]:
    """One for each target of each stage, since their losses have different scales."""
    curves = []
    for number, stage in enumerate(history.stages, 1):
        for target in stage.targets:
            if samples := [sample for sample in stage.samples if target in sample.losses]:
                name = f"{target}, stage {number}" if len(history.stages) > 1 else target
                axes = _axes(4.6, 2.4, "Step", f"Loss: {name}")
                steps, losses = [each.step for each in samples], [each.losses[target] for each in samples]
                axes.plot(steps, losses, color=COLOURS["gemel"], marker="o", markersize=3, markevery=[-1])
                axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
                curves.append(_svg(axes))
    return curves


def _axes(width: float, height: float, across: str, up: str) -> Axes:
    axes = Figure(figsize=(width, height), layout="constrained").add_subplot()
    axes.set_xlabel(across, color=INK, fontsize=9)
    axes.set_ylabel(up, color=INK, fontsize=9)
    axes.tick_params(colors=INK, labelsize=8.5, length=0)
    axes.spines[:].set_visible(False)
    axes.grid(color=RULE)
    return axes


def _svg(axes: Axes) -> str:
    figure, text = axes.figure.figure, io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "gemel"}):
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    return "<svg" + text.getvalue().partition("<svg")[2]
