"""Many finds as arrays, so that all are weighed at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Places

Scores = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Side:
    starts: Places  # for each find
    stops: Places
    linked: Places  # for each link


@dataclass(frozen=True, eq=False)
class Columns:
    scores: Scores
    source: Side
    target: Side
    owners: Places  # for each link, its find

    @staticmethod
    def of(finds: Sequence[Find]) -> Columns:
        ends = np.array([(f.source.start, f.source.stop, f.target.start, f.target.stop) for f in finds]).T
        links = np.array([link for find in finds for link in find.links]).T
        return Columns(
            np.array([find.score for find in finds]),
            Side(ends[0], ends[1], links[0]),
            Side(ends[2], ends[3], links[1]),
            np.repeat(np.arange(len(finds)), [len(find.links) for find in finds]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def total(self, of_links: ArrayLike) -> Scores:
        """For each find, the sum over its links."""
        return np.asarray(np.bincount(self.owners, np.asarray(of_links, float), len(self)), float)
