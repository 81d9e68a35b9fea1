"""Prepared corpora, kept for later runs on the same files. Whatever is missing or cut short is made again."""

import hashlib
import json
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.storage.disk import NO_ROOM, discard, sync
from gemel.storage.scratch import scratch_folder

READY = "ready.json"  # is written last, and touched at each use
MOST_BYTES, MOST_DAYS = 20 * 10**9, 30
IN_USE_SECONDS = 600  # a run has long opened its corpus after these
SOURCE = Path(__file__).parents[1]

Fill = Callable[[Path], dict[str, Any]]


@dataclass(frozen=True)
class Entry:
    folder: Path
    facts: dict[str, Any]  # what `fill` gave
    reused: bool = False


def cache_folder() -> Path:
    if given := os.getenv("GEMEL_CACHE"):
        return Path(given).expanduser()
    system = os.getenv("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return (
        Path(system or Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")) / "gemel"
    )


def key_of(files: Iterable[Path], settings: object) -> str | None:
    """It changes with the files, the settings and gemel's code. Pipes and the like have none."""
    digest = hashlib.sha256(repr(settings).encode(errors="backslashreplace"))
    try:
        for file in chain(files, sorted(SOURCE.rglob("*.py"))):
            if not stat.S_ISREG((found := file.stat()).st_mode):
                return None
            digest.update(
                ascii((str(file), found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)).encode()
            )
    except OSError:  # the reader will name the file
        return None
    return digest.hexdigest()[:32]


@contextmanager
def cached(key: str | None, fill: Fill) -> Iterator[Entry]:
    """A folder that `fill` has filled, now or earlier. It is temporary if there is no key or no cache."""
    if entry := key and _kept(key, fill):
        yield entry
        return
    with scratch_folder() as folder:
        yield Entry(folder, fill(folder))


def _kept(key: str, fill: Fill) -> Entry | None:
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            (parent := cache_folder() / "corpora").mkdir(0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(parent / f"{key}.lock"))  # waits for a run that is preparing it
            if entry := _ready(parent / key):
                return entry
            _trim(parent)
            discard(parent / key)
            (parent / key).mkdir()
        except (OSError, RuntimeError):  # read-only, or the user has no home
            return None
        return _filled(parent / key, fill)


def _ready(folder: Path) -> Entry | None:
    with suppress(OSError, ValueError, KeyError):
        saved = json.loads((folder / READY).read_bytes())
        if saved["sizes"] == _sizes(folder):
            (folder / READY).touch()
            return Entry(folder, saved["facts"], reused=True)
    return None


def _filled(folder: Path, fill: Fill) -> Entry:
    try:
        facts = fill(folder)
        for file in folder.iterdir():
            sync(file)
        (folder / READY).write_text(json.dumps({"sizes": _sizes(folder), "facts": facts}), "ascii")
    except BaseException as error:
        discard(folder)
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise GemelError(
                f"The cache {cache_folder()} is full ({error.strerror}); "
                "make room, or set GEMEL_CACHE to another folder."
            ) from error
        raise
    return Entry(folder, facts)


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.name != READY}


def _trim(parent: Path) -> None:
    """Remove what killed runs have left, and then what was used longest ago, down to the limits."""
    from filelock import FileLock

    def idle(folder: Path) -> float:
        with suppress(OSError):
            return time.time() - (folder / READY).stat().st_mtime
        return float("inf")

    room = min(MOST_BYTES, shutil.disk_usage(parent).free)
    for folder in sorted((lock.with_suffix("") for lock in parent.glob("*.lock")), key=idle):
        with suppress(OSError), FileLock(folder.with_suffix(".lock"), timeout=0):  # else it is being filled
            room -= sum(_sizes(folder).values()) if folder.exists() else 0
            if idle(folder) > (MOST_DAYS * 86400 if room > 0 else IN_USE_SECONDS):
                discard(folder)
                discard(folder.with_suffix(".lock"))
