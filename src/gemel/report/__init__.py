"""Self-contained HTML pages, made from result records.

Each is imported when it is first used: some need scikit-learn and matplotlib, which others need not wait for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.report.comparison import write_comparison
    from gemel.report.inspection import write_inspection
    from gemel.report.page import write_report
    from gemel.report.reuse import write_matches

__all__ = ["write_comparison", "write_inspection", "write_matches", "write_report"]
_HOMES = dict(zip(__all__, ("comparison", "inspection", "reuse", "page"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
