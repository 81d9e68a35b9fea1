"""Accepting and rejecting matches. Only `server` needs the extra `review`."""

from gemel.review.reviewing import Decision, Ranked, Review

__all__ = ["Decision", "Ranked", "Review"]
