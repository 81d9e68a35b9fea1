"""Where each visit of a set stands in its row of features, for the linear head and the network alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


def visits_in(places: Numbers, offsets: Any, count: int) -> tuple[Numbers, Numbers]:
    """The offsets of the visits among the items, and the visit at each of each set's `count` places.

    The items' `places` rise within a set. An empty place repeats the visit before it, or else the set's
    first, so the last place always holds the latest visit, and no blank tells how many there were.
    """
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    taken, starts = np.unique(owners * count + places, return_index=True)
    latest = np.searchsorted(taken, np.arange((len(offsets) - 1) * count), "right").reshape(-1, count) - 1
    return np.append(starts, len(places)), np.maximum(latest, np.searchsorted(starts, offsets[:-1])[:, None])
