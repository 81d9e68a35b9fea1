"""Writing files so that they last, on any system, and saying why it failed."""

import errno
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.signals import defer_signals

# Long enough for another save to finish, too short to sit out another training run.
LOCK_SECONDS = 3
RETRY_SECONDS = (0.01, 0.1, 1)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PROBE = ".gemel-probe"  # not a name from tempfile, which on Windows tries new ones without end where refused


class Unwritable(GemelError):
    """The disk refused. Its cause is the OSError."""


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Turns the system's refusal to write `out` into one message."""
    try:
        yield
    except OSError as error:
        remedy = "check the path and its permissions, close what has it open"
        raise Unwritable(
            f"Cannot write to {out} ({reason_of(error)}); "
            f"{'make room' if error.errno in NO_ROOM else remedy}, or write elsewhere."
        ) from error


def reason_of(error: BaseException | None) -> str:
    return str(getattr(error, "strerror", None) or error)


@contextmanager
def locked(file: Path, out: Path) -> Iterator[bool]:
    """Keep other runs from `out` by the lock `file`. A lock dies with its process, and nests in a thread.

    Gives whether this is the outermost hold.
    """
    from filelock import FileLock, Timeout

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
    """Meet a read-only folder or a full disk now, and not after long work."""
    with writing(folder), defer_signals():
        try:
            (folder / PROBE).write_bytes(b"gemel")
        finally:
            discard(folder / PROBE)


def sync(path: Path) -> None:
    """Write a file, or a folder's list of names, through to the disk."""
    if path.is_file():
        with path.open("rb+") as file:  # Windows syncs only what is open for writing
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows and some network disks cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # there, all that was synced may still lie in the drive's cache
                import fcntl

                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)


def move(source: Path, target: Path) -> None:
    """Windows refuses for the moment in which a reader or a virus scanner has either open."""
    for pause in RETRY_SECONDS:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def discard(path: Path) -> None:
    """Remove a file or folder of gemel's own, if that can be done."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
