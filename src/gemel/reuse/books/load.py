"""`read_books`: every book behind a path, each read by its format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gemel.data import limits
from gemel.data.columns import UnclearColumnError
from gemel.data.decoding import text_blocks
from gemel.data.files import (
    COMPRESSED_ENDINGS,
    NotTextError,
    display_name,
    existing,
    files_in,
    format_ending,
    is_file,
    is_folder,
)
from gemel.data.formats import InputFile, is_binary_table, is_document, open_table, read_text
from gemel.data.formats.pdf import is_pdf, read_pages
from gemel.data.formats.zipped import SPLIT_IT
from gemel.data.from_python import names_a_path, not_a_text, texts_and_paths
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.streams import byte_blocks, join_blocks
from gemel.data.table import encodable, listed
from gemel.errors import GemelError
from gemel.reuse.books.book import Book
from gemel.reuse.books.documents import parse_docx, parse_epub, parse_html
from gemel.reuse.books.pdf import parse_pdf
from gemel.reuse.books.plain import parse_plain, parse_tess
from gemel.reuse.books.tables import check_named_columns, parse_table
from gemel.reuse.books.tei import is_tei, parse_tei

PACKED = {".epub": parse_epub, ".docx": parse_docx}
MARKED_UP = {".tess": parse_tess, ".xml": parse_tei, ".tei": parse_tei}
MARKED_UP |= dict.fromkeys((".html", ".htm", ".xhtml"), parse_html)


def read_books(data: object, reading: Reading = DEFAULT_READING) -> list[Book]:
    """Return the books in a path, or in an iterable of texts (`str`) and of files or folders (`Path`).

    Books with nothing to match are named and left out, and there is at least one.
    """
    books = _read_group(data, reading)
    check_named_columns(books, reading)
    return books


def read_book_groups(inputs: Sequence[object], reading: Reading = DEFAULT_READING) -> list[list[Book]]:
    """Return the books of each input, none for None. One table among them all is enough to fit `--text`."""
    groups = [[] if data is None else _read_group(data, reading) for data in inputs]
    check_named_columns([book for group in groups for book in group], reading)
    return groups


def _read_group(data: object, reading: Reading) -> list[Book]:
    is_path = isinstance(data, str | os.PathLike)
    items = texts_and_paths(data, reading)
    if items and all(map(names_a_path, items)):
        raise GemelError(f"{items[0]!r} names a file, but a string in a list is a text; use pathlib.Path.")
    books = [book for row, item in enumerate(items) for book in _from_item(item, row, reading)]
    if not any(book.segments for book in books):
        raise GemelError(
            f"{data if is_path else 'The input'} holds no text to match; check that it is right."
        )
    if empty := [book.file for book in books if not book.segments]:
        reading.notify(f"Skipped {listed(empty)}: there is no text to match.")
    return [book for book in books if book.segments]


def _from_item(item: object, row: int, reading: Reading) -> Iterable[Book]:
    if isinstance(item, str):
        return [parse_plain(encodable(str(item)), f"text {row + 1}", f"text {row + 1}")]
    if not isinstance(item, os.PathLike):
        raise not_a_text(item, f"row {row}")
    return [
        book
        for path in existing([item])
        for book in (_from_folder(path, reading) if is_folder(path) else [_from_file(path, reading)])
    ]


def _from_folder(folder: Path, reading: Reading) -> Iterator[Book]:
    """Files that are no books are passed over and named, unless there is nothing else."""
    skipped: dict[Path, GemelError] = {}
    files = list(files_in(folder))
    for file in files:
        try:
            yield _from_file(file, reading)
        except (NotTextError, UnclearColumnError) as error:
            skipped[file.relative_to(folder)] = error
    if skipped:
        first = next((error for file, error in skipped.items() if format_ending(file) == ".pdf"), None)
        first = first or next(iter(skipped.values()))
        if len(skipped) == len(files):
            raise first
        reading.notify(f"Skipped {listed(skipped)}: {first}")


def _from_file(path: Path, reading: Reading) -> Book:
    file, ending = display_name(path), format_ending(path)
    name = Path(path.stem).stem if path.suffix.lower() in COMPRESSED_ENDINGS else path.stem
    content = join_blocks(byte_blocks(path), limits.LARGEST_BOOK, file, SPLIT_IT)
    if ending in PACKED:
        return PACKED[ending](content, file, name)
    if is_file(path) and is_document(path):
        if is_pdf(document := InputFile(path, reading, in_folder=True)) or ending == ".pdf":
            return parse_pdf(read_pages(document), file, name)
        return parse_plain(read_text(path, reading), file, name)
    if is_file(path) and is_binary_table(path):
        return _from_table(path, reading, None, name)
    notices: list[str] = []  # a table gives its own
    text = "".join(text_blocks([content], file, replace(reading, notify=notices.append)))
    is_marked_up = ending in MARKED_UP or is_tei(text)
    if not is_marked_up and is_file(path) and _has_rows(path, reading):
        return _from_table(path, reading, text, name)
    for notice in notices:
        reading.notify(notice)
    return (MARKED_UP.get(ending, parse_tei) if is_marked_up else parse_plain)(text, file, name)


def _from_table(path: Path, reading: Reading, original: str | None, name: str) -> Book:
    table = open_table(path, reading, in_folder=True)
    return parse_table(table, reading, original, name)


def _has_rows(path: Path, reading: Reading) -> bool:
    if reading.document in ("line", "paragraph"):
        return True
    return not open_table(path, replace(reading, notify=lambda _: None), in_folder=True).plain
