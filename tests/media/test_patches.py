import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gemel.media.patches import PATCH, MatchedFilters
from gemel.vectors.similarity import l2_normalise


def test_no_filter_is_a_patch_of_one_picture():
    rng = np.random.default_rng(0)
    pictures = rng.integers(256, size=(12, 1, 16, 16), dtype=np.uint8)
    fitted = MatchedFilters.fit(list(pictures), rng)
    patches = sliding_window_view(pictures, (PATCH, PATCH), (2, 3)).reshape(-1, PATCH**2)
    white = l2_normalise((patches - fitted.centre.T) @ fitted.whitening.T)
    assert np.abs(white @ fitted.filters.T).max() < 0.95
