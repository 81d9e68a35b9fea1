"""Putting a result in another program's format in place whole, and only over an earlier one.

Such formats have no room for our mark, so a hidden receipt holds the digests of what we wrote.
"""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gemel.errors import GemelError

RECEIPT = ".gemel-receipt"
IGNORED = (RECEIPT, ".DS_Store", "Thumbs.db")


@contextmanager
def whole_file(out: Path) -> Iterator[Path]:
    """A path to write to, which becomes `out` once that has succeeded."""
    _refuse_folder(out)
    with _draft(out) as (target, draft):
        yield draft
        draft.replace(target)


@contextmanager
def receipted(out: Path, *, force: bool) -> Iterator[None]:
    """Refuse a file `out` that is not to be replaced, and leave a receipt for the one written inside."""
    _refuse_folder(out)
    target = out.resolve()
    receipt = target.with_name(f".{target.name}{RECEIPT}")
    _check_replaceable(out, [target] if target.exists() else [], receipt, force)
    yield
    receipt.write_text(_digest(target))


@contextmanager
def placed_file(out: Path, *, force: bool) -> Iterator[Path]:
    """A whole file with a receipt."""
    with receipted(out, force=force), whole_file(out) as draft:
        yield draft


@contextmanager
def placed_folder(out: Path, *, force: bool) -> Iterator[Path]:
    """An empty folder to fill, which becomes `out` once that has succeeded."""
    with _draft(out) as (target, draft):
        if target.exists() and not target.is_dir():
            raise GemelError(f"{out} is a file; name a folder to write.")
        if target == Path.cwd().resolve():
            raise GemelError(f"{out} is the current folder, which cannot be replaced; name one inside it.")
        held = [file for file in target.glob("*") if file.name not in IGNORED]
        _check_replaceable(out, held, target / RECEIPT, force)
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


def _refuse_folder(out: Path) -> None:
    if out.is_dir():
        raise GemelError(f"{out} is a folder; name a file to write.")


def _check_replaceable(out: Path, files: list[Path], receipt: Path, force: bool) -> None:
    """Refuse unless all `files` are as gemel wrote them and `force` is given."""
    ours = receipt.read_text(errors="replace").split() if receipt.is_file() else []
    if not all(ours and file.is_file() and _digest(file) in ours for file in files):
        raise GemelError(
            f"{out} holds something that gemel did not write, or that has changed since; "
            "name another, or remove it yourself."
        )
    if files and not force:
        raise GemelError(f"{out} already holds an earlier result; replace it with --force or name another.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
