"""The rows that decide when fine-tuning stops."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Fewer rows would stop it at random, and are better spent on training.
FEWEST_ROWS = 8


def set_aside(
    labels: NDArray[np.intp], groups: NDArray[Any], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """About `share` of each class's rows, in whole groups, and never the last of a class.

    `labels` is (rows, label columns).
    """
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    kinds = np.unique(labels[firsts], axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort((rng.random(len(kinds)), kinds))
    chosen = order[np.diff(np.floor(np.arange(len(order) + 1) * share + rng.random())) > 0]
    aside = np.isin(groups, chosen)
    for column in labels.T:
        aside &= ~np.isin(groups, groups[~np.isin(column, column[~aside])])
    return aside if FEWEST_ROWS <= aside.sum() <= 0.6 * len(aside) else np.zeros_like(aside)
