"""File locks, syncing, digests, and the error for a write that the system refuses."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.signals import defer_signals

# Long enough for another save to finish, too short to sit out another training run.
LOCK_SECONDS = 3
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PROBE = ".gemel-probe"  # not a name from tempfile, which on Windows tries new ones without end where refused
SYSTEM_NAMES = (".DS_Store", "Thumbs.db", "desktop.ini")


class WriteError(GemelError):
    """The system refused a write. Its cause is the OSError."""


@contextmanager
def writing(out: Path, otherwise: str = "or write elsewhere") -> Iterator[None]:
    """Turn an OSError into a WriteError that names `out` and the remedy, followed by `otherwise`."""
    try:
        yield
    except OSError as error:
        remedy = "check the path and its permissions, close what has it open"
        raise WriteError(
            f"Cannot write to {out} ({describe_error(error)}); "
            f"{'make room' if error.errno in NO_ROOM else remedy}, {otherwise}."
        ) from error


def describe_error(error: BaseException | None) -> str:
    """Return the system's words for an error, without its number and path."""
    return str(getattr(error, "strerror", None) or error)


@contextmanager
def hold_lock(file: Path, out: Path) -> Iterator[bool]:
    """Keep other runs from `out` by the lock `file`, and yield whether this is the outermost hold.

    A lock dies with its process, and is reentrant within a thread.
    """
    from filelock import FileLock, Timeout  # it imports asyncio, which commands that only read do not need

    with writing(out):
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(file.parent.resolve() / file.name, is_singleton=True)
        try:
            lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise GemelError(f"Another run is writing to {out}; wait for it, or write elsewhere.") from None
    try:
        yield lock.lock_counter == 1
    finally:
        lock.release()


def check_writable(folder: Path) -> None:
    """Raise for a read-only folder or a full disk now, and not after long work."""
    with writing(folder), defer_signals():
        try:
            (folder / PROBE).write_bytes(b"gemel")
        finally:
            discard(folder / PROBE)


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    if path.is_file():
        with path.open("rb+") as file:  # Windows syncs only what is open for writing
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows and some network disks cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def discard(path: Path) -> None:
    """Remove a file or folder of gemel's own, if that can be done."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def list_files(folder: Path) -> list[Path]:
    """Return a folder's entries, without what the system adds. macOS moves its `._NAME` along with NAME."""
    files = sorted(folder.iterdir()) if folder.exists() else []
    return [file for file in files if file.name not in SYSTEM_NAMES and not file.name.startswith("._")]


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_json(value: object) -> str:
    """Return the SHA-256 of a value's JSON, in hexadecimal."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
