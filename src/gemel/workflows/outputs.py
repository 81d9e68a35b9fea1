"""Checks that an output would replace no input. `gemel.storage` checks who wrote an existing output."""

from collections.abc import Sequence
from pathlib import Path

from gemel.errors import GemelError


def check_file(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse to replace a file that is an input or lies in an input folder."""
    from gemel.data.files import existing

    if out.is_file() and any(_is_inside(out, path) for path in existing(inputs)):
        raise GemelError(f"{out} is part of the input; name another file to write.")


def check_apart(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse to replace an output folder that is an input or holds one. Readers skip one inside an input."""
    from gemel.data.files import existing
    from gemel.storage.atomic import RECEIPT
    from gemel.storage.manifest import MANIFEST

    for path in existing(inputs):
        if any((folder / mark).exists() for mark in (MANIFEST, RECEIPT)) and _is_inside(path, folder):
            raise GemelError(f"Writing to {folder} would replace the input {path}; name another folder.")


def _is_inside(inner: Path, outer: Path) -> bool:
    """Whether `inner` is `outer` or lies in it. On macOS and Windows, names that differ in case are one."""
    if not (inner.exists() and outer.exists()):
        return False
    return any(each.samefile(outer) for each in (inner, *inner.resolve().parents))
