from xml.etree import ElementTree

import numpy as np
import pytest

from gemel.report.plots import Axis, Plot

STYLE = {"color": "black"}


def draw(x, y, x_axis=None):
    plot = Plot(x_axis or Axis("x"), Axis("<y>"))
    plot.add_line(x, y, STYLE)
    return ElementTree.fromstring(plot.to_svg())


def points(svg):
    return [tuple(map(float, each.split(","))) for each in svg.find("polyline").get("points").split()]


def test_a_point_lies_at_the_ticks_of_its_values():
    svg = draw([0, 0.4, 1], [10, 30, 50], Axis("x", 0, 1, ".0%"))
    labels = {each.text: each for each in svg.iter("text")}
    assert points(svg)[1] == (float(labels["40%"].get("x")), float(labels["30"].get("y")))
    assert "<y>" in labels


@pytest.mark.parametrize("y", [[0], [3, 3], [1, np.nan, np.inf], [np.nan], np.arange(100_000)])
def test_any_values_give_a_small_and_finite_plot(y):
    svg = draw(np.arange(len(y)), y, Axis("Step", format=",d"))
    assert np.isfinite(points(svg)).all()
    assert len(points(svg)) == min(np.isfinite(y).sum(), 600)
