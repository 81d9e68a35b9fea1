"""A book's bytes, unpacked within a limit, and its characters, with every line end as it is."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.encodings import MARKS, NotTextError, evident_encoding, guess_encoding
from gemel.read.files import BLOCK_BYTES, byte_blocks, name_of
from gemel.read.reading import Reading

LARGEST_BOOK = 256 << 20  # bytes once unpacked: fifty times all of Shakespeare


def bytes_of(path: Path) -> bytes:
    content = bytearray()
    for block in byte_blocks(path):
        content += block
        _check_size(len(content), name_of(path))
    return bytes(content)


@contextmanager
def unpacked(content: bytes, file: str) -> Iterator[zipfile.ZipFile]:
    """An EPUB or a Word file. `zipfile` never gives more of a member than the size that it declares."""
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()), file)
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        raise NotTextError(
            f"{file} is damaged or locked with a password; save it anew, or as plain text."
        ) from None


def reading_for(content: bytes, reading: Reading) -> Reading:
    """`--encoding` reaches every book, but is meant for those that do not show their own."""
    if reading.encoding and (content.startswith(tuple(MARKS)) or _is_utf8(content)):
        return replace(reading, encoding=None)
    return reading


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in content and b"\x1b" not in content  # UTF-16 and ISO 2022 would pass for ASCII


def decoded(content: bytes, file: str, reading: Reading) -> str:
    encoding = reading.encoding or evident_encoding(content[:BLOCK_BYTES], file)
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding or not (guess := guess_encoding(content)):
            line = content[: error.start].decode(encoding or "utf-8", "replace").count("\n") + 1
            raise GemelError(
                f"{file}, line {line}: the bytes are not valid {encoding or 'utf-8'}; "
                "mend the line, or name the file's encoding with --encoding."
            ) from None
    reading.notify(f"{file} is not UTF-8 and was read as {guess}; if wrong, pass --encoding.")
    return content.decode(guess, "replace")


def _check_size(size: int, file: str) -> None:
    if size > LARGEST_BOOK:
        raise GemelError(f"{file} holds more than {LARGEST_BOOK >> 20} MB unpacked; split it into several.")
