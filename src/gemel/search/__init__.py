"""Finding the texts nearest to a query: by vectors, by words, or by both."""

from gemel.search.index import Hit, Index

__all__ = ["Hit", "Index"]
