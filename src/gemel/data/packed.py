"""Compressed streams and zip files, unpacked within the limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import IO, Any

from gemel.data import limits

BLOCK_BYTES = 1 << 18  # large enough to guess an encoding from, small enough to stay in the cache
READ_AHEAD = 1 << 17  # bytes that gzip may have taken from its source but not yet unpacked
OPENERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
# RuntimeError stands for a password or an unknown feature, the last two for an offset that leads nowhere.
ZIP_DAMAGE = (*DAMAGE, zipfile.BadZipFile, RuntimeError, OverflowError, ValueError)


def unpacked_blocks(raw: IO[bytes], file: str) -> Iterator[bytes]:
    """Blocks are held back while they outgrow their source too much, so that a refusal comes at once."""
    start = raw.read(BLOCK_BYTES)
    opener = next((opener for sign, opener in OPENERS.items() if re.match(sign, start)), None)
    if opener is None:
        yield from _blocks(start, raw)
        return
    source, size, held = _Counted(_blocks(start, raw)), 0, []
    with opener(source) as stream:
        for block in _blocks(stream.read(BLOCK_BYTES), stream):
            size += len(block)
            limits.check_expansion(size, source.size, limits.FREE_EXPANSION, file, "unpack it first")
            held.append(block)
            if size <= limits.MOST_EXPANSION * (source.size - READ_AHEAD):
                yield from held
                held.clear()
    yield from held


def _blocks(block: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    """A short block is the last: reading on would make a terminal wait for a second Ctrl-D."""
    while block:
        yield block
        block = stream.read(BLOCK_BYTES) if len(block) == BLOCK_BYTES else b""


class _Counted:
    """Blocks as a file that knows how much has been read from it."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block, self.size = blocks, io.BytesIO(), 0

    def read(self, count: int) -> bytes:
        data = self._block.read(count)
        if len(data) < count:
            self._block = io.BytesIO(next(self._blocks, b""))
            data += self._block.read(count - len(data))
        self.size += len(data)
        return data


def whole(blocks: Iterable[bytes], largest: int, file: str, remedy: str) -> bytes:
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        limits.check_size(content.tell(), largest, file, remedy)
    return content.getvalue()


def checked_zip(content: bytes, largest: int, file: str, remedy: str) -> zipfile.ZipFile | None:
    """The zip file, once each member has been seen to unpack to its declared size. None if it is damaged."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except ZIP_DAMAGE:
        return None
    size = sum(member.file_size for member in archive.infolist())
    limits.check_size(size, largest, file, remedy)
    limits.check_expansion(size, len(content), limits.FREE_ZIP_EXPANSION, file, remedy)
    return archive if all(_is_sound(archive, member) for member in archive.infolist()) else None


def _is_sound(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return False  # no document uses the others, and zipfile unpacks them without a bound
    roomier = copy(member)
    roomier.file_size += 1  # zipfile stops at this size, but the reader of workbooks would go on
    try:
        with archive.open(roomier) as stream:
            return sum(map(len, _blocks(stream.read(BLOCK_BYTES), stream))) == member.file_size
    except ZIP_DAMAGE:
        return False
