"""Finding the files behind a path, and getting at their bytes."""

import glob
import hashlib
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from gemel.data.packed import DAMAGE, unpacked_blocks
from gemel.data.reading import warn
from gemel.errors import GemelError

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]

STANDARD_INPUT = Path("-")
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz")
RECEIPT = ".gemel-receipt"  # hidden beside an output file, or in an output folder; it lists their digests
SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "$recycle.bin", "icon\r"}
SYSTEM_NAMES |= {"system volume information", "_success"}  # the second ends an export of Spark or Hadoop


def existing(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, checked. Patterns such as `*.csv` are expanded, because Windows' shells leave them."""
    found = []
    for given in paths:
        name = os.fspath(given)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
        if name and (path == STANDARD_INPUT or os.path.exists(path)):  # noqa: PTH110 (as does Path.exists)
            found.append(path)
        elif "*" in name and (matches := _matching(str(path))):
            found += matches
        else:
            raise GemelError(f"There is no file or folder {name[:200]!r}; check the path.")
    if found.count(STANDARD_INPUT) > 1:
        raise GemelError("Standard input can be read only once; give files for the other data.")
    return found


def as_paths(data: Locations) -> list[Path]:
    """One path or pattern, or several, checked."""
    return existing([data] if isinstance(data, str | os.PathLike) else data)


def is_pipe(path: Path) -> bool:
    """Whether a file can be read only once."""
    return path == STANDARD_INPUT or (path.exists() and not (path.is_file() or path.is_dir()))


def _matching(pattern: str) -> list[Path]:
    """Brackets may be part of a name, as in `export [2024]/*.csv`."""
    literal = "*".join(map(glob.escape, pattern.split("*")))
    names = glob.glob(literal, recursive=True) or glob.glob(pattern, recursive=True)  # noqa: PTH207
    return [path for path in map(Path, sorted(names)) if not _is_system_file(path.name)]


def _is_system_file(name: str) -> bool:
    return name.startswith("~$") or name.lower() in SYSTEM_NAMES  # ~$ is the lock of an open Office document


def is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and path.is_dir()


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file under `folder` in sorted order, without hidden and system files and gemel's own outputs."""
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise GemelError(f"{folder} cannot be listed ({error.strerror}); check its permissions.") from None
    names = {entry.name for entry in entries}
    for entry in entries:
        if entry.name.startswith(".") or _is_system_file(entry.name):
            continue
        if entry.is_dir():
            if not _is_output(folder / entry.name):
                yield from files_in(folder / entry.name, above | {real})
        elif f".{entry.name}{RECEIPT}" in names and _matches_receipt(folder / entry.name):
            warn(f"{folder / entry.name} is gemel's own output, and was skipped; to read it, name the file.")
        elif entry.is_file() or not os.path.exists(entry):  # noqa: PTH110 (a broken link is named when read)
            yield folder / entry.name


def _is_output(folder: Path) -> bool:
    """Whether gemel saved the folder, as `gemel pretrain . -o model` does in the midst of its data."""
    if os.path.exists(folder / RECEIPT):  # noqa: PTH110 (Path.exists raises in a folder that is closed to us)
        return True
    try:
        with (folder / "manifest.json").open("rb") as manifest:
            return b"".join(manifest.read(40).split()).startswith(b'{"format":"gemel"')
    except OSError:
        return False


def _matches_receipt(file: Path) -> bool:
    """Whether the file is as gemel wrote it. An edited one, such as suggestions with labels, is data."""
    try:
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        return digest.encode() in file.with_name(f".{file.name}{RECEIPT}").read_bytes()
    except OSError:
        return False


def watch_file(path: Path) -> Callable[[], None]:
    """Return a check, to call after each read, that raises if the file has changed since this call."""

    def version() -> tuple[int, int, int] | None:
        try:
            status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
        except (OSError, ValueError):  # the reader says why it cannot be opened
            return None
        is_pipe = not stat.S_ISREG(status.st_mode)
        return None if is_pipe else (status.st_ino, status.st_size, status.st_mtime_ns)

    def check() -> None:
        if version() != before:
            raise GemelError(
                f"{name_of(path)} changed while it was being read; run again once nothing writes to it."
            )

    before = version()
    return check


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def ending_of(path: Path) -> str:
    """The ending that tells the format: `.csv` for `A.CSV.gz`."""
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in COMPRESSED_ENDINGS else ending


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The file's bytes, decompressed if its first bytes say that it is compressed."""
    check_unchanged = watch_file(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as raw:
            for block in unpacked_blocks(raw, name_of(path)):
                check_unchanged()
                yield block
        check_unchanged()  # a file that was cut short merely seems to end
    except DAMAGE as error:
        check_unchanged()
        cause = getattr(error, "strerror", None) or error
        raise GemelError(
            f"{name_of(path)} cannot be read ({cause}); check that it is complete and that you may open it."
        ) from None
