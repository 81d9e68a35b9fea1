"""Keeping an output away from the inputs. Whose an existing output is, `gemel.storage` tells."""

from collections.abc import Sequence
from pathlib import Path

from gemel.errors import GemelError


def check_file(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse a file that is an input, or would be read as part of one."""
    from gemel.data.files import existing

    if out.is_file() and any(_lies_in(out, path) for path in existing(inputs)):
        raise GemelError(f"{out} is part of the input; name another file to write.")


def check_apart(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse an earlier output folder that is an input or holds one. Inside an input it is passed over."""
    from gemel.data.files import existing
    from gemel.storage.manifest import MANIFEST
    from gemel.storage.placing import RECEIPT

    for path in existing(inputs):
        if any((folder / mark).exists() for mark in (MANIFEST, RECEIPT)) and _lies_in(path, folder):
            raise GemelError(f"Writing to {folder} would replace the input {path}; name another folder.")


def _lies_in(inner: Path, outer: Path) -> bool:
    """Or is it. The disk is asked, because on macOS and Windows names that differ in case can be one."""
    if not (inner.exists() and outer.exists()):
        return False
    return any(each.samefile(outer) for each in (inner, *inner.resolve().parents))
