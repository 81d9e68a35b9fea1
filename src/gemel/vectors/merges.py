"""Pooling a set's vectors into one, for any array library, and the places of a set's visits in that row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from array_api_compat import array_namespace, device

from gemel.errors import GemelError
from gemel.vectors.encoder import Ints

Array = Any

# Each takes (sets, items, width) and gives (sets, width).
STATISTICS: dict[str, Callable[[Any, Array], Array]] = {
    "mean": lambda xp, sets: xp.mean(sets, axis=1),
    "variance": lambda xp, sets: xp.var(sets, axis=1),
    "minimum": lambda xp, sets: xp.min(sets, axis=1),
    "maximum": lambda xp, sets: xp.max(sets, axis=1),
}
MERGES = {
    "mean": ("mean",),
    "mean-var": ("mean", "variance"),
    "minmax": ("minimum", "maximum"),
    "all": ("mean", "variance", "minimum", "maximum"),
}


def merge_sets(name: str, vectors: Array, offsets: Sequence[int] | Array) -> Array:
    """Return the merge's statistics of each set: (items, width) -> (sets, width times their number).

    Set `i` is `vectors[offsets[i]:offsets[i + 1]]`, and none is empty.
    """
    if name not in MERGES:
        raise GemelError(f"There is no fixed merge {name!r}; give one of {', '.join(MERGES)}.")
    xp, bounds = array_namespace(vectors), np.asarray(offsets)
    starts, sizes = bounds[:-1], np.diff(bounds)
    if not len(sizes):
        return xp.concat([vectors[:0, :]] * len(MERGES[name]), axis=1)
    parts = []
    for size in np.unique(sizes):  # sets of one size stack, so nothing is padded or masked
        rows = xp.asarray(starts[sizes == size, None] + np.arange(size), device=device(vectors))
        sets = vectors[rows]
        parts.append(xp.concat([STATISTICS[each](xp, sets) for each in MERGES[name]], axis=1))
    places = np.argsort(np.argsort(sizes, kind="stable"))
    return xp.concat(parts, axis=0)[xp.asarray(places, device=device(vectors))]


def differentiate_merges(vectors: Array, item: int) -> dict[str, Array]:
    """Return how each statistic of one set changes with this item's vector, number by number."""
    own, count = vectors[item], len(vectors)
    return {
        "mean": np.full_like(own, 1 / count),
        "variance": 2 * (own - vectors.mean(axis=0)) / count,
        "minimum": vectors.argmin(axis=0) == item,
        "maximum": vectors.argmax(axis=0) == item,
    }


def locate_visits(places: Ints, offsets: Any, count: int) -> tuple[Ints, Ints]:
    """Return the offsets of the visits among the items, and each set's visit at each of `count` places.

    The items' `places` rise within a set. An empty place repeats the visit before it, or else the set's
    first, so the last place always holds the latest visit, and no blank tells how many there were.
    """
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    taken, starts = np.unique(owners * count + places, return_index=True)
    latest = np.searchsorted(taken, np.arange((len(offsets) - 1) * count), "right").reshape(-1, count) - 1
    return np.append(starts, len(places)), np.maximum(latest, np.searchsorted(starts, offsets[:-1])[:, None])
