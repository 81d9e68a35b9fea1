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
