"""Accepting and rejecting matches. Only `serve` needs the extra `review`."""

from typing import Any

from gemel.review.reviewing import Decision, Ranked, Review

__all__ = ["Decision", "Ranked", "Review", "serve"]


def __getattr__(name: str) -> Any:
    if name != "serve":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gemel.review.app import serve

    return serve
