"""Quotations and allusions: the passages of some books that stand, changed or not, in others."""

from typing import TYPE_CHECKING, Any

from gemel.reuse.matches import Link, Match, Passage
from gemel.reuse.saving import Reuse

if TYPE_CHECKING:
    from gemel.reuse.find import find_reuse

__all__ = ["Link", "Match", "Passage", "Reuse", "find_reuse"]


def __getattr__(name: str) -> Any:
    if name != "find_reuse":
        raise AttributeError(f"module 'gemel.reuse' has no attribute {name!r}")
    from gemel.reuse import find  # imports Numba, which reading a result does not need

    return find.find_reuse
