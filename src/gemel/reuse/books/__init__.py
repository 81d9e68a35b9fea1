"""Reading books: their text, the segments that can be matched, and how to cite them."""

from gemel.reuse.books.book import Book, Segment
from gemel.reuse.books.load import read_book_groups, read_books

__all__ = ["Book", "Segment", "read_book_groups", "read_books"]
