"""Comparing recipes on one corpus and the same tasks, beside their untrained encoders and TF-IDF."""

from gemel.evaluation.compare.results import TFIDF, Comparison, Cost, Standing
from gemel.evaluation.compare.sweep import compare

__all__ = ["TFIDF", "Comparison", "Cost", "Standing", "compare"]
