"""The page of `gemel inspect`."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation import Inspection
from gemel.history import History
from gemel.recipes.writing import as_toml
from gemel.report.overlays import Line, Pen, by_target, overlay, write_page
from gemel.report.pictures import data_url


def write_inspection(inspection: Inspection, page: str | os.PathLike[str]) -> Path:
    """Write the page, and give its path."""
    pens = {subject.name: Pen.numbered(number) for number, subject in enumerate(inspection.subjects)}
    uses = [(pens[subject.name], subject.features) for subject in inspection.subjects if subject.features]
    plots = [
        overlay((_line(pen, use.means) for pen, use in uses), "Features, sorted (%)", "Mean value"),
        overlay(
            (_line(pen, _relative(use.spreads)) for pen, use in uses),
            "Features, sorted (%)",
            "Spread, over the widest",
            from_zero=True,
        ),
        overlay(
            (_line(pen, _relative(use.singular_values)) for pen, use in uses),
            "Directions, sorted (%)",
            "Singular value, over the largest",
            from_zero=True,
        ),
    ]
    return write_page(
        Path(page),
        "inspection.html",
        inspection=inspection,
        pens=pens,
        plots=plots if uses else [],
        losses={
            subject.name: _losses(pens[subject.name], subject.history) for subject in inspection.subjects
        },
        as_toml=as_toml,
        # A spectrogram is shown with its low bands at the bottom.
        picture=lambda array: data_url(array[::-1] if inspection.kind == "sound" else array),
    )


def _losses(pen: Pen, history: History) -> list[str]:
    return [
        overlay(
            [Line(pen, [each.step for each in samples], [each.losses[target] for each in samples])],
            f"Steps of stage {number}",
            f"Loss of {target}",
        )
        for number, stage in enumerate(history.stages, 1)
        for target, samples in by_target(stage).items()
    ]


def _line(pen: Pen, values: NDArray[np.float64]) -> Line:
    """Across in per cent, so that models of different widths can share a plot."""
    return Line(pen, np.linspace(0, 100, len(values)), values)


def _relative(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values / (float(values[0]) or 1)
