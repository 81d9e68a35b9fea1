"""Moved to `gemel.stopping`."""

from gemel.stopping import stop_requests

__all__ = ["stop_requests"]
