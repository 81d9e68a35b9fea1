"""Temporary folders for large files. One that a killed run has left is removed by the next run."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.storage.disk import NO_ROOM, discard, locked

PREFIX = "gemel-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder that only this user can read. The lock beside it tells that its run is alive."""
    parent = Path(tempfile.gettempdir())
    _sweep(parent)
    folder = parent / f"{PREFIX}{uuid.uuid4().hex}"
    try:
        with locked(folder.with_suffix(".lock"), parent):
            folder.mkdir(0o700)
            yield folder
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise GemelError(
            f"The temporary folder {parent} is full ({error.strerror}); make room, or set TMPDIR to another."
        ) from error
    finally:
        _remove(folder)


def _sweep(parent: Path) -> None:
    from filelock import FileLock

    for lock in parent.glob(f"{PREFIX}*.lock"):
        with suppress(OSError), FileLock(lock, timeout=0):  # held, or another user's
            _remove(lock.with_suffix(""))


def _remove(folder: Path) -> None:
    discard(folder)
    if not folder.exists():  # Windows keeps a file that is mapped; then the next run removes it
        discard(folder.with_suffix(".lock"))
