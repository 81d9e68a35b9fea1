"""From a recipe and a pile of text to a Model: preparation, stages, and the one loop."""

from gemel.pretraining.progress import Progress
from gemel.pretraining.run import pretrain

__all__ = ["Progress", "pretrain"]
