"""Books as they come, with what can be matched in them and how to cite it."""

from gemel.reuse.books.book import Book, Segment
from gemel.reuse.books.shelf import read_books, read_shelves

__all__ = ["Book", "Segment", "read_books", "read_shelves"]
