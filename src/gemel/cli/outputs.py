"""Checking an output file before the work. Folders are checked by `gemel.store.output.claim`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gemel.errors import GemelError


def check_file(out: Path, inputs: Sequence[Path], *, force: bool, is_ours: Callable[[Path], bool]) -> None:
    """Refuse to write over an input, over what `is_ours` does not know for gemel's, or without `force`."""
    from gemel.read.files import existing

    if out.is_dir():
        raise GemelError(f"{out} is a folder; name a file to write.")
    if not out.exists():
        return
    for path in existing(inputs):
        if path.exists() and (out.samefile(path) or path.resolve() in out.resolve().parents):
            raise GemelError(f"{out} is part of the input; name another file to write.")
    if not is_ours(out):
        raise GemelError(f"{out} exists and is not an earlier result of this command; name another file.")
    if not force:
        raise GemelError(f"{out} already exists; replace it with --force or name another file.")


def check_apart(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse an earlier output folder that is an input, holds one, or would be read as part of one."""
    from gemel.read.files import STANDARD_INPUT, existing
    from gemel.store.output import MANIFEST

    paths = [path for path in existing(inputs) if path != STANDARD_INPUT]
    if not (folder / MANIFEST).exists():
        return
    for path in paths:
        if path.resolve().is_relative_to(folder.resolve()):
            raise GemelError(f"Writing to {folder} would replace the input {path}; name another folder.")
        if folder.resolve().is_relative_to(path.resolve()):
            raise GemelError(f"{folder} would be read as part of the input {path}; move it out of there.")
