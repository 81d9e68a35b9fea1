"""How much of their width some vectors use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.encoder import Floats

UNUSED = 0.01  # a feature that varies by less than this share of the widest one tells nothing


@dataclass(frozen=True, eq=False)
class FeatureUse:
    """Over the vectors of `items` sentences or words. Each array is sorted, highest first."""

    items: int
    means: NDArray[np.float64]  # (width,): the dissertation's figures 3.1, 3.13 and 3.14
    spreads: NDArray[np.float64]  # (width,): standard deviations
    singular_values: NDArray[np.float64]  # of the centred vectors
    unused: int
    effective_rank: float  # how many directions, equally used, would have this spectrum's entropy


def feature_use(vectors: Floats) -> FeatureUse | None:
    """Zero vectors, which stand for unknown items, are left out."""
    known = vectors[vectors.any(axis=1)].astype(np.float64)
    if len(known) < 2:
        return None
    means, spreads = known.mean(axis=0), known.std(axis=0)
    values = np.linalg.svd(known - means, compute_uv=False)
    shares = values[values > 0] / values.sum()
    rank = float(np.exp(-shares @ np.log(shares))) if len(shares) else 0.0
    unused = int(np.count_nonzero(spreads <= UNUSED * spreads.max()))
    return FeatureUse(len(known), np.sort(means)[::-1], np.sort(spreads)[::-1], values, unused, rank)
