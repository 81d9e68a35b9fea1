"""The items that share a set or a label, for drawing pairs of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.errors import GemelError

_REMEDIES = {
    "sets": "give sets, or name their column with --set",
    "labels": "give a label column, or a folder a class",
}


@dataclass(frozen=True)
class Groups:
    """Group `i` is `members[offsets[i]:offsets[i + 1]]`, and has two members or more."""

    members: NDArray[np.int64]
    offsets: NDArray[np.int64]

    @staticmethod
    def from_ids(numbers: NDArray[np.int64] | None, target: str) -> Groups:
        """Gather the items by their group's number, -1 for none. An error names the `target`."""
        numbers = np.empty(0, np.int64) if numbers is None else numbers
        sizes = np.bincount(numbers + 1, minlength=1)
        sizes[0], sizes[sizes < 2] = 0, 0
        if np.count_nonzero(sizes) < 2:
            raise GemelError(
                f"The {target} target needs two {target} or more with two items each; {_REMEDIES[target]}."
            )
        order = np.argsort(numbers, kind="stable")
        return Groups(order[sizes[numbers[order] + 1] > 0], np.cumsum([0, *sizes[sizes > 0]]))

    def draw(self, rng: np.random.Generator, pairs: int, items: int) -> tuple[NDArray[np.int64], ...]:
        """Return each pair's group, (pairs,), and its members, (2, pairs, items), none on both sides."""
        groups = rng.integers(len(self.offsets) - 1, size=pairs)
        first, count = self.offsets[groups, None], np.diff(self.offsets)[groups, None]
        within = rng.integers(count // 2, size=(2, pairs, items))
        within[1] += count // 2
        return groups, self.members[first + (rng.integers(count) + within) % count]
