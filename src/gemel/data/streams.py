"""A file's bytes, from disk, a pipe or an archive: in blocks, decompressed within the limits, or hashed."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from gemel.data import limits
from gemel.data.archives import BLOCK_BYTES, DAMAGE, UNPACK, find_archive
from gemel.data.files import (
    STANDARD_INPUT,
    NotTextError,
    display_name,
    existing,
    files_in,
    format_ending,
    is_file,
    is_folder,
    member_at,
    on_disk,
)
from gemel.errors import GemelError
from gemel.storage.disk import describe_error, hash_file

READ_AHEAD = 1 << 17  # bytes that gzip may have taken from its source but not yet unpacked
OPENERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}

# Files that hold many rows. A digest of a file of one row would let anyone test for that row.
MANY_ROW_ENDINGS = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def byte_blocks(path: Path) -> Iterator[bytes]:
    """Yield the file's bytes, decompressed if its first bytes say that it is compressed."""
    check_unchanged = watch_file(path)
    try:
        for block in _unpack(path, display_name(path)):
            check_unchanged()
            yield block
        check_unchanged()  # a file that was cut short merely seems to end
    except (*DAMAGE, NotImplementedError, UnicodeError) as error:  # the last two for a damaged member
        check_unchanged()
        raise GemelError(
            f"{display_name(path)} cannot be read ({describe_error(error)}); "
            "check that it is complete and that you may open it."
        ) from None


def _unpack(path: Path, file: str) -> Iterator[bytes]:
    try:
        archive = find_archive(path)
    except GemelError as error:
        raise NotTextError(str(error)) from None
    if not (archive and (member := member_at(path, archive))):
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as raw:
            yield from _decompress(raw, file)
        return
    entry, size = archive.files[member], 0
    free = max(entry.file_size, limits.FREE_MEMBER_EXPANSION)
    with archive.open(member) as raw:
        for block in _decompress(raw, file):
            size += len(block)
            limits.check_expansion(size, entry.compress_size, free, file, UNPACK)
            yield block


def file_version(path: Path) -> tuple[int, int, int] | None:
    """Return numbers that change when the file does, or None for a pipe."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else on_disk(path).stat()
    except (OSError, ValueError):  # the reader says why it cannot be opened
        return None
    is_pipe = not stat.S_ISREG(status.st_mode)
    return None if is_pipe else (status.st_ino, status.st_size, status.st_mtime_ns)


def watch_file(path: Path) -> Callable[[], None]:
    """Return a check, to call after each read, that raises if the file has changed since this call."""

    def check() -> None:
        if file_version(path) != before:
            raise GemelError(
                f"{display_name(path)} changed while it was being read; run again once nothing writes to it."
            )

    before = file_version(path)
    return check


def _decompress(raw: IO[bytes], file: str) -> Iterator[bytes]:
    """Yield the blocks, unpacked. Those that outgrow their source are held back, to refuse a bomb early."""
    start = raw.read(BLOCK_BYTES)
    opener = next((opener for sign, opener in OPENERS.items() if re.match(sign, start)), None)
    if opener is None:
        yield from _read_blocks(start, raw)
        return
    source, size, held = _CountingReader(_read_blocks(start, raw)), 0, []
    with opener(source) as stream:
        for block in _read_blocks(stream.read(BLOCK_BYTES), stream):
            size += len(block)
            limits.check_expansion(size, source.size, limits.FREE_EXPANSION, file, UNPACK)
            held.append(block)
            if size <= limits.MOST_EXPANSION * (source.size - READ_AHEAD):
                yield from held
                held.clear()
    yield from held


def _read_blocks(block: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    """Yield `block` and the rest. A short one is the last, or a terminal would wait for a second Ctrl-D."""
    while block:
        yield block
        block = stream.read(BLOCK_BYTES) if len(block) == BLOCK_BYTES else b""


class _CountingReader:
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


def join_blocks(blocks: Iterable[bytes], largest: int, file: str, remedy: str) -> bytes:
    """Return the blocks joined, or refuse them as soon as they pass `largest` bytes."""
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        limits.check_size(content.tell(), largest, file, remedy)
    return content.getvalue()


def open_seekable(path: Path) -> IO[bytes]:
    """Open a file for a decoder that jumps about in it. A member of an archive is held in memory."""
    if find_archive(path):
        return io.BytesIO(join_blocks(byte_blocks(path), limits.LARGEST_WHOLE, str(path), UNPACK))
    return path.open("rb")


def first_bytes(path: Path, count: int) -> bytes:
    """Return the start of a file as it is stored, on disk or in an archive."""
    if find_archive(path):
        return next(byte_blocks(path), b"")[:count]
    with path.open("rb") as file:
        return file.read(count)


def digest_files(paths: Iterable[Path]) -> dict[str, Path]:
    """Return SHA-256 digest -> path, for each file or folder and for each table in a folder.

    Names do not count. A pipe has no digest, since it can be read only once.
    """
    return dict(pair for path in existing(paths) for pair in _digests(path))


def _digests(path: Path) -> Iterator[tuple[str, Path]]:
    if is_folder(path):
        digests = {file: _digest(file) for file in files_in(path) if _is_readable(file)}
        yield hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest(), path
        yield from (
            (digest, file) for file, digest in digests.items() if format_ending(file) in MANY_ROW_ENDINGS
        )
    elif is_file(path):
        yield _digest(path), path


def _is_readable(file: Path) -> bool:
    return is_file(file) and (not file.exists() or os.access(file, os.R_OK))


def _digest(file: Path) -> str:
    if file.exists():
        return hash_file(file)
    digest = hashlib.sha256()  # it lies in an archive
    for block in byte_blocks(file):
        digest.update(block)
    return digest.hexdigest()
