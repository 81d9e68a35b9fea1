"""Finding the files behind a path. A zip archive counts as a folder, or as its file if it has only one."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from gemel.data.archives import Archive, find_archive
from gemel.errors import GemelError, warn
from gemel.storage.atomic import RECEIPT, is_output_file, is_output_folder

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]

STANDARD_INPUT = Path("-")
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz")
SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "$recycle.bin", "icon\r"}
SYSTEM_NAMES |= {"system volume information", "_success", "_metadata", "_common_metadata"}  # Spark's three
MAILDIR = ("cur", "new", "tmp")
MAILDIR_INDEX = re.compile(
    r"dovecot|courier|maildir|subscriptions$|\.(uidvalidity|mbsync|notmuch|DS_Store|git$)"
)


class NotTextError(GemelError):
    """The file holds something other than text. Inside a folder, such a file is passed over."""


def existing(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the paths, checked. Patterns such as `*.csv` are expanded, since Windows' shells leave them."""
    found = []
    for given in paths:
        name = os.fspath(given)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
        if name and (path == STANDARD_INPUT or is_file(path) or is_folder(path) or os.path.exists(path)):  # noqa: PTH110
            found.append(path)
        elif "*" in name and (matches := _expand_pattern(str(path))):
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


def _expand_pattern(pattern: str) -> list[Path]:
    """Brackets may be part of a name, as in `export [2024]/*.csv`."""
    literal = "*".join(map(glob.escape, pattern.split("*")))
    names = glob.glob(literal, recursive=True) or glob.glob(pattern, recursive=True)  # noqa: PTH207
    return [path for path in map(Path, sorted(names)) if not _is_system_file(path.name)]


def _is_system_file(name: str) -> bool:
    return name.startswith("~$") or name.lower() in SYSTEM_NAMES  # ~$ is the lock of an open Office document


def is_folder(path: Path) -> bool:
    """Whether `path` is a folder, or a zip archive of several files, or a folder in one."""
    if archive := _readable_archive(path):
        return path in archive.folders and member_at(path, archive) is None
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 (Path's raises on a long name)


def is_maildir(folder: Path) -> bool:
    return all(is_folder(folder / name) for name in MAILDIR)


def is_file(path: Path) -> bool:
    """Whether `path` is a regular file, on disk or in an archive. A pipe is not."""
    if archive := _readable_archive(path):
        return member_at(path, archive) is not None
    return path != STANDARD_INPUT and os.path.isfile(path)  # noqa: PTH113


def on_disk(path: Path) -> Path:
    """Return the file itself, or the archive that holds it."""
    return archive.path if (archive := _readable_archive(path)) else path


def _readable_archive(path: Path) -> Archive | None:
    """An archive that is refused counts as a file, so that the refusal comes when it is read."""
    with suppress(GemelError):
        return find_archive(path)
    return None


def member_at(path: Path, archive: Archive) -> Path | None:
    """Return the file of the archive that `path` stands for: itself, or the archive's only one."""
    if path == archive.path:
        return _only_member(archive)
    return path if path in archive.files else None


@lru_cache(maxsize=1)
def _only_member(archive: Archive) -> Path | None:
    members = list(islice(_members_in(archive.path, archive), 2))
    return members[0] if len(members) == 1 else None


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield every file under `folder`, sorted, without hidden and system files and gemel's own outputs."""
    if archive := _readable_archive(folder):
        yield from _members_in(folder, archive)
        return
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        raise GemelError(f"{folder} cannot be listed ({error.strerror}); check its permissions.") from None
    for name in _data_names(entries):
        path, entry = folder / name, entries[name]
        if entry.is_dir():
            if not is_output_folder(path):
                yield from files_in(path, above | {real})
        elif f".{name}{RECEIPT}" in entries and is_output_file(path):
            warn(f"{path} is gemel's own output, and was skipped; to read it, name the file.")
        elif archive := _readable_archive(path):
            if not _is_unpacked(archive, entries):
                yield from _members_in(path, archive) if is_folder(path) else [path]
        elif entry.is_file() or not os.path.exists(entry):  # noqa: PTH110 (a broken link is named when read)
            yield path


def names_in(folder: Path) -> list[str]:
    """Return the sorted names of what lies directly in the folder, without hidden and system files."""
    archive = _readable_archive(folder)
    return _data_names(archive.folders[folder] if archive else os.listdir(folder))  # noqa: PTH208


def _members_in(folder: Path, archive: Archive) -> Iterator[Path]:
    for name in _data_names(archive.folders[folder]):
        path = folder / name
        yield from [path] if path in archive.files else _members_in(path, archive)


def _data_names(names: Collection[str]) -> list[str]:
    """Return a folder's names in order, without hidden and system files.

    A Maildir keeps its mail in `cur` and `new`, its folders under hidden names, and indexes beside them.
    """
    if all(name in names for name in MAILDIR):
        return sorted(name for name in names if name != "tmp" and not MAILDIR_INDEX.match(name))
    return sorted(name for name in names if not name.startswith(".") and not _is_system_file(name))


def _is_unpacked(archive: Archive, beside: Iterable[str]) -> bool:
    """Whether the archive's content also lies beside it, so that its rows would count twice."""
    return not {archive.path.stem, *_data_names(archive.folders[archive.path])}.isdisjoint(beside)


def display_name(path: Path) -> str:
    """Return what messages call a file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def format_ending(path: Path) -> str:
    """Return the ending that tells the format: `.csv` for `A.CSV.gz`, and for a zip of one CSV file."""
    if path.suffix.lower() == ".zip" and (archive := _readable_archive(path)):
        path = member_at(path, archive) or path
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in COMPRESSED_ENDINGS else ending
