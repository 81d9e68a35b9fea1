"""Whitening a table's vectors, so that a few strong directions do not decide every cosine."""

import numpy as np

from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Floats

# Directions with less than this share of the mean variance are mostly noise, and are lifted no further.
LEAST_VARIANCE = 0.5
# A table of fewer tokens knows little beside its strong directions, so it is whitened only in proportion.
ENOUGH_TOKENS = 2_000_000


def fit_whitening(table: TableEncoder, width: int) -> Floats:
    """Return (table's width, `width`): a map that gives its strongest directions equal variance over tokens.

    Of all such maps it is the nearest to taking the first columns, which for the whole width is ZCA.
    So the vectors of a table that is trained further stay near the old ones.
    """
    tokens = int(table.counts.sum())
    rows = table.weighted_rows * np.sqrt(table.counts / tokens, dtype=np.float32)[:, None]
    variances, directions = (each[..., -width:] for each in np.linalg.eigh(rows.T @ rows))
    strength = min(tokens / ENOUGH_TOKENS, 1)
    scales = np.maximum(variances / (variances.mean() or 1), LEAST_VARIANCE) ** (-strength / 2)
    left, _, right = np.linalg.svd(directions[:width].T)
    return np.asarray(directions * scales @ left @ right, np.float32)
