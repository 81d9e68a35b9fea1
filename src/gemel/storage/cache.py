"""Prepared corpora, kept for later runs on the same files. Whatever is missing or cut short is made again."""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_dir

from gemel.errors import GemelError
from gemel.storage.disk import NO_ROOM, discard, sync

READY = "ready.json"  # is written last, and touched at each use
MOST_BYTES, MOST_DAYS = 20 * 10**9, 30
IN_USE_SECONDS = 600  # a run has long opened its corpus after these
SOURCE = Path(__file__).parents[1]

Fill = Callable[[Path], dict[str, Any]]


@dataclass(frozen=True)
class CacheEntry:
    folder: Path
    facts: dict[str, Any]  # what `fill` gave
    reused: bool = False


def cache_root() -> Path:
    """Return the folder that GEMEL_CACHE names, or else the system's place for caches."""
    return Path(
        os.getenv("GEMEL_CACHE") or user_cache_dir("gemel", appauthor=False, opinion=False)
    ).expanduser()


def cache_key(files: Iterable[Path], settings: object) -> str | None:
    """Return a digest that changes with the files, the settings and gemel's code, or None for a pipe."""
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
def cached_folder(key: str | None, fill: Fill) -> Iterator[CacheEntry]:
    """Yield a folder that `fill` has filled, now or earlier. It is temporary without a key or a cache."""
    if entry := key and _load_or_fill(key, fill):
        yield entry
        return
    with temporary_folder() as folder:
        yield CacheEntry(folder, fill(folder))


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Yield an empty folder for large files, which only this user can read."""
    with (
        _naming_full_disk(f"The temporary folder {tempfile.gettempdir()}", "TMPDIR"),
        # Windows keeps a file that is still mapped.
        tempfile.TemporaryDirectory(prefix="gemel-", ignore_cleanup_errors=True) as name,
    ):
        yield Path(name)


@contextmanager
def _naming_full_disk(place: str, variable: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise GemelError(
            f"{place} is full ({error.strerror}); make room, or set {variable} to another folder."
        ) from error


def _load_or_fill(key: str, fill: Fill) -> CacheEntry | None:
    """Return the entry under `key`, or None if the cache cannot be written."""
    with ExitStack() as stack:
        try:
            (parent := cache_root() / "corpora").mkdir(0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(parent / f"{key}.lock"))  # waits for a run that is preparing it
            if entry := _load(parent / key):
                return entry
            _evict(parent)
            discard(parent / key)
            (parent / key).mkdir()
        except (OSError, RuntimeError):  # read-only, or the user has no home
            return None
        with _naming_full_disk(f"The cache {cache_root()}", "GEMEL_CACHE"):
            return _fill(parent / key, fill)


def _load(folder: Path) -> CacheEntry | None:
    with suppress(OSError, ValueError, KeyError):
        saved = json.loads((folder / READY).read_bytes())
        if saved["sizes"] == _sizes(folder):
            (folder / READY).touch()
            return CacheEntry(folder, saved["facts"], reused=True)
    return None


def _fill(folder: Path, fill: Fill) -> CacheEntry:
    try:
        facts = fill(folder)
        for file in folder.iterdir():
            sync(file)
        (folder / READY).write_text(json.dumps({"sizes": _sizes(folder), "facts": facts}), "ascii")
    except BaseException:
        discard(folder)
        raise
    return CacheEntry(folder, facts)


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.name != READY}


def _evict(parent: Path) -> None:
    """Remove what killed runs have left, and then what was used longest ago, down to the limits."""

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
