"""The tables behind a path, each with its text columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.columns import UnclearColumnError, text_columns
from gemel.read.encodings import NotTextError
from gemel.read.files import files_in, is_folder
from gemel.read.formats import open_table
from gemel.read.reading import Reading
from gemel.read.table import Table, listed


@dataclass(frozen=True)
class Source:
    path: Path
    table: Table
    text_columns: tuple[str, ...]


def sources(path: Path, reading: Reading) -> Iterator[Source]:
    """Opens one file at a time. Files of a folder that hold no text are passed over, and named."""
    if not is_folder(path):
        yield _source(path, reading, in_folder=False)
        return
    found = False
    binary: list[Path] = []
    unclear: list[GemelError] = []
    for file in files_in(path):
        try:
            source = _source(file, reading, in_folder=True)
        except NotTextError:
            binary.append(file.relative_to(path))
        except UnclearColumnError as error:
            unclear.append(error)
        else:
            found = True
            yield source
    if unclear and not found:
        raise unclear[0]
    if binary and not found:
        raise GemelError(f"{path} holds no text, only {listed(binary)}; unpack or convert them first.")
    if binary:
        reading.notify(f"{path}: skipped what is not text: {listed(binary)}.")
    if unclear:
        others = f" and {len(unclear) - 1} more" if len(unclear) > 1 else ""
        reading.notify(f"Skipped a table{others}: {unclear[0]}")


def _source(path: Path, reading: Reading, *, in_folder: bool) -> Source:
    table = open_table(path, reading, in_folder=in_folder)
    if table.plain:
        return Source(path, table, ("text",))
    return Source(path, table, text_columns(table.columns, reading, table.file) if table.columns else ())
