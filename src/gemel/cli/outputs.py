"""Keeping an output away from the inputs. Whose an existing output is, `gemel.store` tells."""

from collections.abc import Sequence
from pathlib import Path

from gemel.errors import GemelError


def check_file(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse a file that is an input, or would be read as part of one."""
    from gemel.read.files import existing

    for path in existing(inputs) if out.is_file() else ():
        if path.exists() and (out.samefile(path) or path.resolve() in out.resolve().parents):
            raise GemelError(f"{out} is part of the input; name another file to write.")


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
