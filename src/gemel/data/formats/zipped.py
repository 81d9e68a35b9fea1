"""Documents that are zip files inside, as those of Word, Excel and EPUB are. They are held whole."""

import io
import zipfile
from copy import copy
from functools import partial

from gemel.data import limits
from gemel.data.archives import BLOCK_BYTES, BOUNDED_METHODS, ZIP_DAMAGE
from gemel.data.files import NotTextError

SPLIT_IT = "split it into several"


def open_document(content: bytes, file: str) -> zipfile.ZipFile:
    """Return the zip file inside a document, checked against the limits."""
    if archive := checked_zip(content, limits.LARGEST_BOOK, file, SPLIT_IT):
        return archive
    raise _damaged(file)


def read_member(archive: zipfile.ZipFile, name: str, file: str) -> bytes:
    try:
        return archive.read(name)
    except KeyError:
        raise _damaged(file) from None


def _damaged(file: str) -> NotTextError:
    return NotTextError(f"{file} is damaged or locked with a password; save it anew, or as plain text.")


def checked_zip(content: bytes, largest: int, file: str, remedy: str) -> zipfile.ZipFile | None:
    """Open a zipped document, once each member has unpacked to its declared size. None if it is damaged."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except ZIP_DAMAGE:
        return None
    size = sum(member.file_size for member in archive.infolist())
    limits.check_size(size, largest, file, remedy)
    limits.check_expansion(size, len(content), limits.FREE_ZIP_EXPANSION, file, remedy)
    return archive if all(_has_declared_size(archive, member) for member in archive.infolist()) else None


def _has_declared_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    if member.compress_type not in BOUNDED_METHODS:
        return False
    roomier = copy(member)
    roomier.file_size += 1  # zipfile stops at this size, but the reader of workbooks would go on
    try:
        with archive.open(roomier) as stream:
            return sum(map(len, iter(partial(stream.read, BLOCK_BYTES), b""))) == member.file_size
    except ZIP_DAMAGE:
        return False
