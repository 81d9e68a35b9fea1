"""Pages that show several systems side by side: one colour each, in plots without the user's text."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import ArrayLike

from gemel.history import Sample, StageHistory
from gemel.progress import clock_time
from gemel.report.curves import _axes, _svg
from gemel.storage.placing import whole_file
from gemel.storage.tables import TERMINAL_CODES

# Amber is kept for TF-IDF. Beyond these, the colours come round again with dashes.
COLOURS = ("#1c6b50", "#3b6fb6", "#b5452f", "#7b4fa3", "#2aa5a0", "#d0679d", "#7a8f25", "#3a3f3c")
DASHES = {"solid": "-", "dashed": "--", "dotted": ":"}


@dataclass(frozen=True)
class Pen:
    colour: str
    dash: str = "solid"

    @staticmethod
    def numbered(number: int) -> "Pen":
        return Pen(COLOURS[number % len(COLOURS)], list(DASHES)[number // len(COLOURS) % len(DASHES)])


@dataclass(frozen=True)
class Line:
    pen: Pen
    across: ArrayLike
    up: ArrayLike
    band: tuple[ArrayLike, ArrayLike] | None = None
    marked: bool = False


def overlay(lines: Iterable[Line], across: str, up: str, *, from_zero: bool = False) -> str:
    """One SVG plot."""
    axes = _axes(4.8, 2.8, across, up)
    for line in lines:
        colour, marker = line.pen.colour, "o" if line.marked or np.size(line.up) == 1 else ""
        axes.plot(line.across, line.up, DASHES[line.pen.dash], color=colour, marker=marker, markersize=3.5)
        if line.band:
            axes.fill_between(line.across, *line.band, color=colour, alpha=0.12, linewidth=0)
    if from_zero:
        axes.set_ylim(bottom=0)
    return _svg(axes)


def by_target(stage: StageHistory) -> dict[str, list[Sample]]:
    """The samples that have a loss of each target."""
    targets = dict.fromkeys(name for sample in stage.samples for name in sample.losses)
    return {name: [sample for sample in stage.samples if name in sample.losses] for name in targets}


def write_page(page: Path, template: str, **shown: object) -> Path:
    environment = Environment(
        loader=PackageLoader("gemel.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(count="{:,}".format, clock=clock_time)
    html = TERMINAL_CODES.sub("\N{REPLACEMENT CHARACTER}", environment.get_template(template).render(shown))
    with whole_file(page) as draft:
        draft.write_text(html, encoding="utf-8", errors="backslashreplace")
    return page
