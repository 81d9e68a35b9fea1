"""The fixed merges, a set's vectors -> one vector, written once for any array library."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from array_api_compat import array_namespace, device

from gemel.errors import GemelError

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


def merged(name: str, vectors: Array, offsets: Sequence[int] | Array) -> Array:
    """(items, width) -> (sets, width times the merge's statistics).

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
