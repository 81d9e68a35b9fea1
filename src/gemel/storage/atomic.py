"""Atomic files and folders in other programs' formats, which replace only gemel's own earlier output.

Such formats have no room for our mark, so a hidden receipt holds the digests of what we wrote.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.signals import defer_signals
from gemel.storage.disk import check_writable, discard, hash_file, hold_lock, list_files, sync, writing
from gemel.storage.manifest import MANIFEST

# Each follows `.NAME` beside an output. The names are fixed, so that a run finds what a killed one left.
RECEIPT, LOCK, DRAFT, OLD = ".gemel-receipt", ".gemel-lock", ".gemel-draft", ".gemel-old"


@contextmanager
def lock_output(out: Path, *, force: bool) -> Iterator[None]:
    """Hold the file `out`, or refuse it before the work. An `atomic_write` to it inside gets a receipt.

    With `force`, an earlier result that nobody has changed may be replaced.
    """
    with _lock(out, is_file=True) as target:
        receipt = _beside(target, RECEIPT)
        with writing(out):
            _check_replaceable(out, [target] if target.exists() else [], receipt, force)
            receipt.touch()
        try:
            yield
        finally:
            if not target.exists():
                discard(receipt)


@contextmanager
def atomic_write(out: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `out` once the block has succeeded."""
    with _lock(out, is_file=True) as target, writing(out):
        yield (draft := _beside(target, DRAFT))
        sync(draft)
        if (receipt := _beside(target, RECEIPT)).exists():
            with receipt.open("a", encoding="ascii") as file:  # a crash then finds either file in it
                file.write(f"\n{hash_file(draft)}")
            sync(receipt)
        draft.replace(target)


@contextmanager
def atomic_folder(out: Path, *, force: bool, private: bool = False) -> Iterator[Path]:
    """Yield an empty folder to fill, which replaces `out` once the block has succeeded.

    `force` is as for `lock_output`. Only its owner can ever open a `private` one.
    """
    with _lock(out, is_file=False) as target, writing(out):
        check_folder(out, force=force)
        (draft := _beside(target, DRAFT)).mkdir(0o700 if private else 0o777)
        yield draft
        (draft / RECEIPT).write_text("\n".join(sorted(map(hash_file, draft.iterdir()))), "ascii")
        for file in draft.iterdir() if private else ():
            with suppress(OSError):  # some disks have no modes
                file.chmod(0o600)
        for path in (*draft.iterdir(), draft):
            sync(path)
        with defer_signals():
            if target.exists():  # no system replaces a full folder in one step
                target.replace(_beside(target, OLD))
            draft.replace(target)


def check_folder(out: Path, *, force: bool) -> None:
    """Refuse a folder that `atomic_folder` may not replace."""
    with writing(out):
        target = _resolve(out, is_file=False)
        held = [file for file in list_files(target) if file.name != RECEIPT]
        _check_replaceable(out, held, target / RECEIPT, force)


def is_output_file(file: Path) -> bool:
    """Whether the file is as gemel wrote it. An edited one, such as suggestions with labels, is not."""
    try:
        return hash_file(file) in _read_receipt(_beside(file, RECEIPT))
    except OSError:
        return False


def is_output_folder(folder: Path) -> bool:
    """Whether gemel wrote the folder, as `gemel pretrain . -o model` does in the midst of its data."""
    if os.path.exists(folder / RECEIPT):  # noqa: PTH110 (Path.exists raises in a folder that is closed to us)
        return True
    try:
        with (folder / MANIFEST).open("rb") as manifest:
            return b"".join(manifest.read(40).split()).startswith(b'{"format":"gemel"')
    except OSError:
        return False


@contextmanager
def _lock(out: Path, *, is_file: bool) -> Iterator[Path]:
    """Yield where `out` really is, which no other run may write meanwhile."""
    with writing(out):
        target = _resolve(out, is_file)
    with hold_lock(_beside(target, LOCK), out) as is_outermost:
        try:
            if is_outermost:
                _recover(target, out)
            yield target
        finally:
            if is_outermost:
                _recover(target, out)
                discard(_beside(target, LOCK))


def _resolve(out: Path, is_file: bool) -> Path:
    """Return `out` with its links followed. Refuse one of the wrong kind, or that is protected."""
    if not (target := out.resolve()).exists():
        return target
    if is_file and target.is_dir():
        raise GemelError(f"{out} is a folder; name a file to write.")
    if not is_file and not target.is_dir():
        raise GemelError(f"{out} is a file; name a folder to write.")
    if target.samefile(os.curdir):
        raise GemelError(f"{out} is the current folder, which cannot be replaced; name one inside it.")
    if not is_file:  # a rename would get round either protection
        check_writable(out)
    elif not target.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "It is read-only")
    return target


def _recover(target: Path, out: Path) -> None:
    """Put back a folder that a killed run had moved aside, and remove what is left over."""
    if (old := _beside(target, OLD)).exists() and not target.exists():
        with writing(out):
            old.replace(target)
    discard(old)
    discard(_beside(target, DRAFT))


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name}{ending}")


def _read_receipt(receipt: Path) -> list[str]:
    return receipt.read_text("ascii", "replace").split() if receipt.is_file() else []


def _check_replaceable(out: Path, files: list[Path], receipt: Path, force: bool) -> None:
    """Refuse unless all `files` are as gemel wrote them and `force` is given."""
    ours = _read_receipt(receipt)
    if not all(ours and file.is_file() and hash_file(file) in ours for file in files):
        raise GemelError(
            f"{out} holds something that gemel did not write, or that has changed since; "
            "name another, or remove it yourself."
        )
    if files and not force:
        raise GemelError(f"{out} already holds an earlier result; replace it with --force or name another.")
