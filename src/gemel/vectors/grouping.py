"""Sums of rows by group."""

from typing import Any

import numpy as np
from scipy import sparse

from gemel.vectors.encoder import Ints


def sum_by(groups: Ints, rows: Any, count: int | None = None) -> Any:
    """Return the sum of the dense or sparse `rows` in each group. `count` is the number of groups."""
    cells = np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))
    return sparse.csr_array(cells, None if count is None else (count, len(groups))) @ rows
