import zipfile

import pytest

from gemel.data import Reading
from gemel.reuse.books import read_books


class Opened:
    """A book, asked about by its words."""

    def __init__(self, path, **reading):
        (self.book,) = read_books(path, Reading(**reading))
        self.texts = [" ".join(self.book.text[each.start : each.end].split()) for each in self.book.segments]
        self.references = [each.reference for each in self.book.segments]
        self.cited = list(zip(self.references, self.texts, strict=True))
        self.runs_on = [each.runs_on for each in self.book.segments]

    def passage(self, first, last=None):
        start = self.book.text.index(first)
        return self.book.passage(start, self.book.text.index(last or first, start) + len(last or first))


@pytest.fixture
def opened(tmp_path):
    """`content` is a text, bytes, the members of a zip file, or None for a file that is there."""

    def write_and_open(name, content=None, **reading):
        path = tmp_path / name
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
        elif content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Opened(path, **reading)

    return write_and_open
