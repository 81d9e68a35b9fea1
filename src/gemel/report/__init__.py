"""Self-contained HTML pages, made from result records."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.report.page import write_report

__all__ = ["write_report"]


def __getattr__(name: str) -> Any:
    """The classifier's page imports scikit-learn and matplotlib, which other pages need not wait for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gemel.report.page import write_report

    return write_report
