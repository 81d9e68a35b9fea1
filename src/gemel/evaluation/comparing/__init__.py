"""Racing recipes on one corpus and the same tasks, beside their untrained encoders and TF-IDF."""

from gemel.evaluation.comparing.entry import compare
from gemel.evaluation.comparing.standings import Comparison

__all__ = ["Comparison", "compare"]
