"""The page of `gemel inspect`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation import Inspection
from gemel.recipes.toml import to_toml
from gemel.report.images import to_data_url
from gemel.report.plots import Axis, Plot, Style, assign_styles, plot_losses
from gemel.report.rendering import write_page


def write_inspection(inspection: Inspection, page: str | os.PathLike[str]) -> Path:
    """Write the page, and return its path."""
    subjects = inspection.subjects
    styles = assign_styles(subject.name for subject in subjects)
    features = {subject.name: subject.features for subject in subjects if subject.features}
    means = {name: each.means for name, each in features.items()}
    spreads = {name: each.spreads for name, each in features.items()}
    singular_values = {name: each.singular_values for name, each in features.items()}
    plots = features and [
        _plot_sorted(means, styles, "Features", "Mean value", relative=False),
        _plot_sorted(spreads, styles, "Features", "Spread, over the widest", relative=True),
        _plot_sorted(
            singular_values, styles, "Directions", "Singular value, over the largest", relative=True
        ),
    ]
    return write_page(
        Path(page),
        "inspection.html",
        inspection=inspection,
        styles=styles,
        plots=plots,
        losses={subject.name: plot_losses(subject.history, styles[subject.name]) for subject in subjects},
        to_toml=to_toml,
        # A spectrogram is shown with its low bands at the bottom.
        picture=lambda array: to_data_url(array[::-1] if inspection.kind == "sound" else array),
    )


def _plot_sorted(
    curves: Mapping[str, NDArray[Any]], styles: Mapping[str, Style], unit: str, ylabel: str, *, relative: bool
) -> str:
    """Plot each model's sorted values against their rank in per cent, so that any widths share a plot."""
    plot = Plot(Axis(f"{unit}, sorted (%)"), Axis(ylabel, low=0 if relative else None))
    for name, values in curves.items():
        scale = (float(values[0]) or 1) if relative else 1
        plot.add_line(np.linspace(0, 100, len(values)), values / scale, styles[name])
    return plot.to_svg()
