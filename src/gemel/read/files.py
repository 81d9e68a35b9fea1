"""Finding the files behind a path, and getting at their bytes."""

import bz2
import glob
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from gemel.errors import GemelError

STANDARD_INPUT = Path("-")
BLOCK_BYTES = 1 << 18  # large enough to guess an encoding from, small enough to stay in the cache
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz")
SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "$recycle.bin", "icon\r"}
HIDDEN_PREFIXES = (".", "~$")  # the second marks the lock file of an open Office document


def existing(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, checked. Patterns such as `*.csv` are expanded, because Windows' shells leave them."""
    found = []
    for given in paths:
        name = os.fspath(given)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
        if name and (path == STANDARD_INPUT or os.path.exists(path)):  # noqa: PTH110 (as does Path.exists)
            found.append(path)
        elif "*" in name and (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
            found.extend(map(Path, sorted(matches)))
        else:
            raise GemelError(f"There is no file or folder {name[:200]!r}; check the path.")
    if found.count(STANDARD_INPUT) > 1:
        raise GemelError("Standard input can be read only once; give files for the other data.")
    return found


def is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and path.is_dir()


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file under `folder` in sorted order, without hidden and system files."""
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise GemelError(f"{folder} cannot be listed ({error.strerror}); check its permissions.") from None
    for entry in entries:
        if entry.name.startswith(HIDDEN_PREFIXES) or entry.name.lower() in SYSTEM_NAMES:
            continue
        if entry.is_dir():
            yield from files_in(folder / entry.name, above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield folder / entry.name


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def ending_of(path: Path) -> str:
    """The ending that tells the format: `.csv` for `A.CSV.gz`."""
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in COMPRESSED_ENDINGS else ending


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The file's bytes, decompressed if its first bytes say that it is compressed."""
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            stream = _decompressed(raw)
            while block := stream.read(BLOCK_BYTES):
                yield block
                if len(block) < BLOCK_BYTES:  # reading on would make a terminal wait for a second Ctrl-D
                    break
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise GemelError(
            f"{name_of(path)} cannot be read ({cause}); check that it is complete and that you may open it."
        ) from None


def _decompressed(raw: IO[bytes]) -> Any:
    if isinstance(raw, BufferedReader):
        start = raw.peek(10)
    else:  # a stand-in for standard input, held in memory
        start = raw.read(10)
        raw.seek(-len(start), os.SEEK_CUR)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if re.match(rb"BZh\d(1AY&SY|\x17rE8P\x90)", start):
        return bz2.BZ2File(raw)
    if start.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(raw)
    return raw
