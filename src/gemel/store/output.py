"""Whose a folder is: gemel writes only to a folder that is new, empty or its own, one run at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gemel.errors import GemelError

MANIFEST = "manifest.json"
PARTIAL = ".partial"
LOCK = ".lock"
DATA_FILE = re.compile(r"[\w-]+-[0-9a-f]{16}\.(json|safetensors)")
# Long enough for another save to finish, too short to sit out another training run.
LOCK_SECONDS = 3


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a folder that gemel wrote."""
    if not folder.exists():
        raise GemelError(f"The folder {folder} does not exist; check the path.")
    if not (folder / MANIFEST).is_file():
        raise GemelError(f"{folder} has no {MANIFEST}; give a folder that gemel wrote.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise GemelError(
            f"{folder / MANIFEST} is damaged ({error}); copy it anew or make it again."
        ) from error
    if not isinstance(manifest, dict) or manifest.get("format") != "gemel":
        raise GemelError(f"{folder / MANIFEST} is not gemel's; give a folder that gemel wrote.")
    return manifest


@contextmanager
def claim(folder: Path, kind: str, *, force: bool) -> Iterator[None]:
    """Hold `folder` for writing a `kind`. Enter it before long work, so that a refusal comes at once.

    With `force`, an earlier one of the same kind may be replaced. Claims nest within a thread.
    """
    from filelock import FileLock, Timeout

    _check_free(folder, kind, force)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.resolve() / LOCK, is_singleton=True)
        lock.acquire(timeout=LOCK_SECONDS)
    except Timeout:
        raise GemelError(
            f"Another run is writing to {folder}; wait for it or choose another folder."
        ) from None
    except OSError as error:
        raise GemelError(f"Cannot write to {folder} ({error.strerror}); choose another folder.") from error
    try:
        _check_free(folder, kind, force)  # the run that held the lock may have filled it
        yield
    finally:
        lock.release()
        with suppress(OSError):
            if is_new and {file.name for file in folder.iterdir()} <= {LOCK}:
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _check_free(folder: Path, kind: str, force: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise GemelError(f"{folder} is a file; name a new folder for the {kind}.")
    if (folder / MANIFEST).exists():
        held = read_manifest(folder).get("kind")
        if held != kind:
            raise GemelError(f"{folder} holds a saved {held}; name another folder for the {kind}.")
        if not force:
            raise GemelError(
                f"{folder} already holds a saved {kind}; replace it with --force or name another."
            )
    elif any(not (file.name.startswith(".") or DATA_FILE.fullmatch(file.name)) for file in folder.iterdir()):
        raise GemelError(f"{folder} holds files that gemel did not write; name a new or empty folder.")
