"""Zip files, checked against the limits and read in place. Nothing is ever unpacked to disk."""

import io
import lzma
import os
import zipfile
import zlib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast

from gemel.data import limits
from gemel.errors import GemelError

# RuntimeError stands for a password or an unknown feature, the last two for an offset that leads nowhere.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
ZIP_DAMAGE = (*DAMAGE, RuntimeError, OverflowError, ValueError)
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without a bound
ENCRYPTED_FLAG, UTF8_FLAG = 0x1, 0x800
UNPACK = "unpack it first"
BLOCK_BYTES = 1 << 18  # small enough to stay in the processor's cache


class Archive:
    """A zip file as a tree. A member's path is the archive's path and its own: `data.zip/cats/1.jpg`."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(cast(IO[bytes], _ReopenedFile(path)))
        except GemelError:
            raise
        except ZIP_DAMAGE:
            raise GemelError(f"{path} is no zip archive, or is cut short; copy it again.") from None
        self.path = path
        entries = self._zip.infolist()
        size = sum(entry.file_size for entry in entries)
        limits.check_expansion(size, path.stat().st_size, limits.FREE_EXPANSION, path, UNPACK)
        members = {self._member_path(entry): entry for entry in entries}
        self.files = {member: entry for member, entry in members.items() if not entry.filename.endswith("/")}
        self.folders: dict[Path, set[str]] = defaultdict(set, {path: set()})
        self.folders.update({member: set() for member in members.keys() - self.files.keys()})
        for member in members:
            while member != path and member.name not in self.folders[member.parent]:
                self.folders[member.parent].add(member.name)
                member = member.parent

    def open(self, member: Path) -> IO[bytes]:
        return self._zip.open(self.files[member])

    def _member_path(self, entry: zipfile.ZipInfo) -> Path:
        """Return the member's path, after refusing one that is unsafe or cannot be unpacked."""
        name = PurePosixPath(_member_name(entry).replace("\\", "/"))
        if ".." in name.parts or any(PureWindowsPath(part).anchor for part in name.parts):
            raise GemelError(f"{self.path} holds {str(name)[:200]!r}, which leaves the archive; zip it anew.")
        if len(name.parts) > limits.DEEPEST_NESTING:
            excess = f"nests folders more than {limits.DEEPEST_NESTING} levels deep"
            raise limits.past_limit(self.path, excess, "flatten it")
        if entry.flag_bits & ENCRYPTED_FLAG or entry.compress_type not in BOUNDED_METHODS:
            raise GemelError(f"{self.path} has a password or an unusual compression; {UNPACK}.")
        return self.path / name


def _member_name(entry: zipfile.ZipInfo) -> str:
    """Return a member's name. macOS writes UTF-8 without saying so, which zipfile takes for cp437."""
    try:
        return entry.filename if entry.flag_bits & UTF8_FLAG else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


class _ReopenedFile(io.RawIOBase):
    """A file that is open only during a read, so a cached archive survives a fork and locks nothing."""

    def __init__(self, path: Path) -> None:
        self._path, self._size, self._position = path.absolute(), path.stat().st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        if size > limits.LARGEST_ZIP_DIRECTORY:  # members come in blocks, so this is the list of files
            excess = f"has a list of files longer than {limits.LARGEST_ZIP_DIRECTORY // 10**6} MB"
            raise limits.past_limit(self._path, excess, UNPACK)
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._position)
            data = file.read(size)
        self._position += len(data)
        return data


def find_archive(path: Path) -> Archive | None:
    """Return the zip archive that `path` is or lies in, or None."""
    if ".zip" not in str(path).lower():
        return None
    for candidate in (path, *path.parents):
        if candidate.suffix.lower() == ".zip" and os.path.isfile(candidate):  # noqa: PTH113 (never raises)
            status = candidate.stat()
            return _cached_archive(candidate, (status.st_ino, status.st_size, status.st_mtime_ns))
    return None


@lru_cache(maxsize=16)
def _cached_archive(path: Path, version: tuple[int, ...]) -> Archive:
    return Archive(path)
