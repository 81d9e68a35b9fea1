"""Arithmetic on vectors, whatever made them."""

from gemel.vectors.merges import MERGES, merge_sets
from gemel.vectors.similarity import FORMULAS, l2_normalise, score_matrix, score_pairs

__all__ = ["FORMULAS", "MERGES", "l2_normalise", "merge_sets", "score_matrix", "score_pairs"]
