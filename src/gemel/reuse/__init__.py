"""Quotations and allusions: the passages of some books that stand, changed or not, in others."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.reuse.finding import find_reuse

__all__ = ["find_reuse"]


def __getattr__(name: str) -> Any:
    if name != "find_reuse":
        raise AttributeError(f"module 'gemel.reuse' has no attribute {name!r}")
    from gemel.reuse import finding  # imports Numba, which reading a result does not need

    return finding.find_reuse
