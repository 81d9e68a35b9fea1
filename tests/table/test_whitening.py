from dataclasses import replace

import numpy as np

from gemel.table.whitening import fit_whitening


def strongest_share(table, matrix):
    """The share of the variance that lies in the three strongest directions."""
    rows = table.weighted_rows * np.sqrt(table.counts)[:, None]
    variances = np.linalg.svd(rows @ matrix, compute_uv=False) ** 2
    return variances[:3].sum() / variances.sum()


def test_the_table_of_a_large_corpus_is_whitened_and_that_of_a_small_one_hardly(pile_model):
    small, width = pile_model.table, pile_model.width
    large = replace(small, counts=small.counts * 10_000)
    before = strongest_share(small, np.eye(width))
    assert strongest_share(large, fit_whitening(large, width)) < 0.7 * before
    assert strongest_share(small, fit_whitening(small, width)) > 0.95 * before
