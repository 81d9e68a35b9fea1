"""A label column that another one determines, as bot, female or male determines bot or human."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.classify.predictor import Chances

LEAD = 1e-9  # decides a tie, and shows in no confidence


@dataclass(frozen=True)
class Coarse:
    fine: int  # the column that determines it
    parents: Sequence[int]  # its class for each class of that one
    classes: int

    def of(self, fine: Chances) -> Chances:
        """The sums of the `fine` chances, whose best class always holds the best fine one.

        Chances of 0.4 for bot, 0.3 for female and 0.3 for male would otherwise answer both bot and human.
        So classes that would lead the best fine one's are levelled with it.
        """
        members = np.eye(self.classes)[list(self.parents)]
        sums, own = fine @ members, members[fine.argmax(axis=1)]
        leading = sums >= (sums * own).sum(axis=1, keepdims=True)
        level = np.mean(sums, axis=1, where=leading, keepdims=True)
        return np.where(leading, level - LEAD * (1 - own), sums)


def coarse_columns(labels: NDArray[np.intp], classes: Sequence[int]) -> dict[int, Coarse]:
    """Those of `labels`, (rows, columns), that need no head. `classes` counts each column's."""
    finest_first = sorted(range(len(classes)), key=lambda column: -len(np.unique(labels[:, column])))
    found: dict[int, Coarse] = {}
    for at, column in enumerate(finest_first):
        for fine in (each for each in finest_first[:at] if each not in found):
            parents = np.zeros(classes[fine], np.intp)
            parents[labels[:, fine]] = labels[:, column]
            if np.array_equal(parents[labels[:, fine]], labels[:, column]):
                found.setdefault(column, Coarse(fine, parents.tolist(), classes[column]))
    return found
