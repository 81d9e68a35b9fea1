"""Self-contained HTML pages, made from results.

Each writer is imported on first use, so that a page of matches does not wait for the classifier's code.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.report.classifier import write_report
    from gemel.report.comparison import write_comparison
    from gemel.report.inspection import write_inspection
    from gemel.report.reuse import write_matches

__all__ = ["write_comparison", "write_inspection", "write_matches", "write_report"]
_MODULES = dict(zip(__all__, ("comparison", "inspection", "reuse", "classifier"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
