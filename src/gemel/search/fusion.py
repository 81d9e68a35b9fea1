"""One ranking out of several, by the reciprocals of the ranks, since their scores do not compare."""

import numpy as np

from gemel.vectors.nearest import Ranking

RANK_OFFSET = 60  # the usual value: a first place in one list counts less than good places in both
DEPTH = 100  # of each list, unless more hits are asked for


def fused(*rankings: Ranking) -> Ranking:
    """Scaled so that a first place in every ranking scores 1."""
    shares = [(RANK_OFFSET + 1) / (RANK_OFFSET + 1 + np.arange(len(each.positions))) for each in rankings]
    positions, places = np.unique(np.concatenate([each.positions for each in rankings]), return_inverse=True)
    return Ranking(positions, np.bincount(places, np.concatenate(shares)) / len(rankings))
