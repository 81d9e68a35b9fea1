"""Line plots as inline SVG, from a template: a plotting library would add a second to every `gemel fit`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gemel.history import History, Sample, StageHistory
from gemel.report.rendering import render

Style = dict[str, Any]  # a line's color, and its linestyle and linewidth if it has any

GREEN, GREY, AMBER = "#1c6b50", "#8a94a6", "#c98a2b"  # the classifier, its untrained encoder, and TF-IDF
COLOURS = (GREEN, "#3b6fb6", "#b5452f", "#7b4fa3", "#2aa5a0", "#d0679d", "#7a8f25", "#3a3f3c")
DASHES = {"solid": "none", "dashed": "5.5 2.5", "dotted": "1.5 2.5"}
TFIDF_STYLE: Style = {"color": AMBER, "linestyle": "dashed"}  # dashed, since it may lie on another line
WIDTH, LEFT, RIGHT, BOTTOM, TOP = 345, 56, 18, 36, 7  # in points; the last four are margins
MOST_POINTS, MOST_TICKS = 600, 6
PADDING = 0.05  # of an axis, beyond its values


@dataclass(frozen=True)
class Axis:
    """A limit that is not given follows the values."""

    label: str
    low: float | None = None
    high: float | None = None
    format: str = ",g"  # of the ticks; "d" also keeps them whole

    def span(self, values: NDArray[Any]) -> tuple[float, float]:
        least, most = (values.min(), values.max()) if len(values) else (0, 1)
        padding = PADDING * (most - least if most - least > 1e-4 * abs(most) else abs(most) or 1)
        return (
            least - padding if self.low is None else self.low,
            most + padding if self.high is None else self.high,
        )

    def ticks(self, low: float, high: float) -> dict[float, str]:
        """Return the round values between `low` and `high`, with their labels."""
        least_step = max((high - low) / MOST_TICKS, self.format.endswith("d"))
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least_step))
        step = steps[steps >= least_step][0]
        values = (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0).tolist()
        return {
            each: format(round(each) if self.format.endswith("d") else each, self.format) for each in values
        }


@dataclass(frozen=True, eq=False)
class _Shape:
    points: NDArray[Any]  # (points, 2)
    style: Style
    dots: int = 0
    opacity: float = 0  # of an area; a line has none


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    height: int = 200
    shapes: list[_Shape] = field(default_factory=list)

    def add_line(self, x: ArrayLike, y: ArrayLike, style: Style, dots: int = 0) -> None:
        """Its last so many points get `dots`, and so does a lone one."""
        points = _pair(x, y)
        self.shapes.append(_Shape(points, style, dots or int(len(points) == 1)))

    def add_area(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, style: Style, opacity: float) -> None:
        self.shapes.append(_Shape(np.vstack([_pair(x, low), _pair(x, high)[::-1]]), style, opacity=opacity))

    def to_svg(self) -> str:
        """Return the `<svg>` element."""
        xs, ys = np.vstack([np.empty((0, 2)), *(shape.points for shape in self.shapes)]).T
        across, up, right, bottom = self.x.span(xs), self.y.span(ys), WIDTH - RIGHT, self.height - BOTTOM

        def place_x(values: Any) -> Any:
            return np.interp(values, across, (LEFT, right)).round(1).tolist()

        def place_y(values: Any) -> Any:
            return np.interp(values, up, (bottom, TOP)).round(1).tolist()

        return render(
            "plot.svg",
            plot=self,
            dashes=DASHES,
            width=WIDTH,
            frame=(LEFT, right, TOP, bottom),
            xticks={place_x(value): label for value, label in self.x.ticks(*across).items()},
            yticks={place_y(value): label for value, label in self.y.ticks(*up).items()},
            shapes={
                shape: list(zip(place_x(shape.points[:, 0]), place_y(shape.points[:, 1]), strict=True))
                for shape in self.shapes
            },
        )


def _pair(x: ArrayLike, y: ArrayLike) -> NDArray[Any]:
    """Return the finite points, thinned evenly if they are many."""
    points = np.column_stack(np.broadcast_arrays(x, y)).astype(float)
    points = points[np.isfinite(points).all(axis=1)]
    kept = np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).round().astype(int)
    return np.asarray(points[kept])


def assign_styles(names: Iterable[str]) -> dict[str, Style]:
    """Return a line style for each name. Once the colours run out, they come again with dashes."""
    styles = cycle(product(DASHES, COLOURS))
    return {
        name: {"color": colour, "linestyle": dash}
        for name, (dash, colour) in zip(names, styles, strict=False)
    }


def plot_losses(history: History, style: Style) -> list[str]:
    """Return a loss curve for each target of each stage, since their losses have different scales."""
    plots = []
    for number, stage in enumerate(history.stages, 1):
        for target, samples in group_by_target(stage).items():
            name = f"{target}, stage {number}" if len(history.stages) > 1 else target
            plot = Plot(Axis("Step", format=",d"), Axis(f"Loss: {name}"), height=180)
            steps, losses = [each.step for each in samples], [each.losses[target] for each in samples]
            plot.add_line(steps, losses, style, dots=1)
            plots.append(plot.to_svg())
    return plots


def group_by_target(stage: StageHistory) -> dict[str, list[Sample]]:
    """Return, for each target, the samples that have a loss of it."""
    targets = dict.fromkeys(name for sample in stage.samples for name in sample.losses)
    return {name: [sample for sample in stage.samples if name in sample.losses] for name in targets}
