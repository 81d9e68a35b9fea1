"""What the names of folders say about the files in them: a class, and a split."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from gemel.data.columns import plain_name
from gemel.data.files import is_maildir

Split = Literal["train", "validation", "test"]

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "fit"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation"), "test"),
    **dict.fromkeys(("holdout", "hold out", "heldout", "held out"), "test"),
}
NOTES = ("readme", "license", "licence", "copying", "sources", "citation", "changelog")
ARCHIVE_ENDING = re.compile(r"\.zip$", re.IGNORECASE)
DIGITS = 20  # more than any number in a file's name has


def natural_key(path: Path) -> str:
    """A sort key by which `slice2` comes before `slice10`, on every system."""
    return re.sub(r"\d+", lambda number: number[0].zfill(DIGITS), path.as_posix().casefold())


def is_note(file: Path) -> bool:
    """Whether a file describes the data, as a README does."""
    return file.stem.lower() in NOTES


def classes_and_splits(
    files: Sequence[Path], root: Path, *, set_folders: bool
) -> list[tuple[str | None, str | None]]:
    """Each file's class and split, from `root/CLASS/...` or `root/train/CLASS/...`.

    A lone folder above all of these, as an archive leaves, is passed over. With `set_folders`, the folder
    that holds a file is its set, and no class.
    """
    paths = [file.parts[len(root.parts) : -2 if set_folders else -1] for file in files]
    maildirs = {path[:-1] for path in set(paths) if path and is_maildir(root.joinpath(*path[:-1]))}
    paths = [_folder_names(path, maildirs) for path in paths]
    data = {path for path, file in zip(paths, files, strict=True) if not is_note(file)}
    depth = 0
    while all(len(path) > depth + 1 for path in data) and len({path[depth] for path in data}) == 1:
        depth += 1
    if len({path[depth:][:1] for path in data}) < 2:  # one class, with its files in a subfolder
        depth = 0
    tops = {path[depth] for path in data if path[depth:]}
    # A class may be called "fit" or "testing", but a split stands only beside other splits or above classes.
    has_splits = all(plain_name(top) in SPLITS for top in tops) or any(
        len(path) > depth + 1 and plain_name(path[depth]) in ("train", "test") for path in data
    )
    found: list[tuple[str | None, str | None]] = []
    for path in paths:
        first, second, *_ = *path[depth:], None, None
        is_split = has_splits and first is not None and plain_name(first) in SPLITS
        found.append((second, first) if is_split else (first, None))
    return found


def _folder_names(parts: tuple[str, ...], maildirs: set[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the names that the user gave: `spam` for `spam.zip`, and for a Maildir's `.spam/cur`."""
    parts = parts[:-1] if parts[:-1] in maildirs and parts[-1:] in (("cur",), ("new",)) else parts
    return tuple(ARCHIVE_ENDING.sub("", part).removeprefix(".") for part in parts)
