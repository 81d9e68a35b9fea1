"""Self-contained HTML pages, made from result records."""

from gemel.report.page import write_report

__all__ = ["write_report"]
