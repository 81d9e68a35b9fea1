"""Putting an export in place whole, and only over an earlier one.

Other programs' formats have no room for our mark, so a hidden receipt holds the digests of what we wrote.
"""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gemel.errors import GemelError

RECEIPT = ".gemel-export"
IGNORED = (RECEIPT, ".DS_Store", "Thumbs.db")


@contextmanager
def placed_file(out: Path, *, force: bool) -> Iterator[Path]:
    """A path to write to, which becomes `out` once that has succeeded."""
    with _draft(out) as (target, draft):
        receipt = target.with_name(f".{target.name}{RECEIPT}")
        if target.is_dir():
            raise GemelError(f"{out} is a folder; name a file to write.")
        earlier = _replaceable(out, [target] if target.exists() else [], receipt, force)
        yield draft
        receipt.write_text(" ".join([*earlier, _digest(draft)]))  # true of both, should the next step fail
        draft.replace(target)


@contextmanager
def placed_folder(out: Path, *, force: bool) -> Iterator[Path]:
    """An empty folder to fill, which becomes `out` once that has succeeded."""
    with _draft(out) as (target, draft):
        if target.exists() and not target.is_dir():
            raise GemelError(f"{out} is a file; name a folder to write.")
        if target == Path.cwd().resolve():
            raise GemelError(f"{out} is the current folder, which cannot be replaced; name one inside it.")
        held = [file for file in target.glob("*") if file.name not in IGNORED]
        _replaceable(out, held, target / RECEIPT, force)
        draft.mkdir()
        yield draft
        (draft / RECEIPT).write_text(" ".join(sorted(map(_digest, draft.iterdir()))))
        aside = draft.with_suffix(".old")
        if target.exists():  # no system replaces a full folder in one step
            target.rename(aside)
        try:
            draft.rename(target)
        finally:
            if aside.exists() and not target.exists():
                aside.rename(target)
            shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def _draft(out: Path) -> Iterator[tuple[Path, Path]]:
    """Where `out` really is, and a free name beside it."""
    target = out.resolve()
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield target, draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GemelError(
            f"{out} cannot be written ({error.strerror or error}); close it if open, or write elsewhere."
        ) from None


def _replaceable(out: Path, files: list[Path], receipt: Path, force: bool) -> list[str]:
    """The digests of `files`, having refused unless all are as gemel wrote them and `force` is given."""
    ours = receipt.read_text(errors="replace").split() if receipt.is_file() else []
    digests = [_digest(file) if ours and file.is_file() else "" for file in files]
    if not set(digests) <= set(ours):
        raise GemelError(
            f"{out} holds something that gemel did not export, or that has changed; name another."
        )
    if files and not force:
        raise GemelError(f"{out} already holds an export; replace it with --force or name another.")
    return digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
