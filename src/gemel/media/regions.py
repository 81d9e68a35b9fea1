"""Values that belong to rectangles of an image or a spectrogram, and their sum on a grid."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Regions(NamedTuple):
    boxes: NDArray[Any]  # (regions, 4): left, top, right and bottom, as shares of the picture's sides
    values: NDArray[Any]  # (regions, classes)

    @staticmethod
    def of_cells(maps: NDArray[Any], box: ArrayLike = (0, 0, 1, 1)) -> Regions:
        """Return the cells of `maps`, (classes, rows, columns), which cover this `box`."""
        (count, rows, columns), (left, top, right, bottom) = maps.shape, np.asarray(box)
        across, down = np.linspace(left, right, columns + 1), np.linspace(top, bottom, rows + 1)
        corners = [*np.meshgrid(across[:-1], down[:-1]), *np.meshgrid(across[1:], down[1:])]
        return Regions(np.dstack(corners).reshape(-1, 4), maps.reshape(count, -1).T)

    def draw(self, rows: int, columns: int) -> NDArray[Any]:
        """Return (classes, rows, columns). Each value is divided among the cells that its box covers."""
        left, top, right, bottom = self.boxes.T
        down, across = _overlap(top, bottom, rows), _overlap(left, right, columns)
        return np.stack([(down.T * each) @ across for each in self.values.T])


def _overlap(starts: NDArray[Any], ends: NDArray[Any], cells: int) -> NDArray[Any]:
    """Return (spans, cells): each cell's share in a span. What juts out of the picture has none."""
    lengths = np.diff(np.linspace(0, 1, cells + 1).clip(starts[:, None], ends[:, None]))
    return np.asarray(lengths / lengths.sum(axis=1, keepdims=True))
