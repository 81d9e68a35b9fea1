"""The targets that PyTorch trains. The protocol for a target of one's own is provisional."""

from gemel.neural.targets.target import Context, Drawn, Target

__all__ = ["Context", "Drawn", "Target"]
