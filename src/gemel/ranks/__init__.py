"""The processes that torchrun starts for one job. One process alone needs no PyTorch."""

from gemel.ranks.connection import LostRankError
from gemel.ranks.team import ALONE, Ranks, SharedError

__all__ = ["ALONE", "LostRankError", "Ranks", "SharedError"]
