"""Whose a folder is: gemel writes only to a folder that is new, empty or its own, one run at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.storage.disk import check_writable, discard, locked, writing
from gemel.storage.manifest import DATA_FILE, MANIFEST, read_manifest

LOCK = ".lock"
DRAFT = ".partial"  # the folder in which a save is made ready
PRETRAINING = ".pretraining"  # the model that `gemel fit` is training, until the classifier is saved
SYSTEM_NAMES = (".DS_Store", "Thumbs.db", "desktop.ini")  # a folder with only these looks empty


@contextmanager
def claim(folder: Path, kind: str, *, force: bool) -> Iterator[None]:
    """Hold `folder` for writing a `kind`. Enter it before long work, so that a refusal comes at once.

    With `force`, an earlier one of the same kind may be replaced. Claims nest within a thread.
    """
    with writing(folder):
        _check_free(folder, kind, force=True)  # no lock is put in a stranger's folder
        is_new = not folder.exists()
    try:
        with locked(folder / LOCK, folder) as is_outermost:
            try:
                _check_free(folder, kind, force=force)  # the run that held the lock may have filled it
                if is_outermost:
                    tidy(folder)
                    check_writable(folder)
                yield
            finally:
                with suppress(OSError):
                    if is_new and [file.name for file in folder.iterdir()] == [LOCK]:
                        (folder / LOCK).unlink()  # Windows refuses, but there the release removes it
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


def tidy(folder: Path) -> None:
    """Remove from a claimed folder what earlier saves, whole or cut short, have left over."""
    named = json.dumps(read_manifest(folder)) if (folder / MANIFEST).exists() else ""
    for file in folder.iterdir():
        if file.name == DRAFT or (DATA_FILE.fullmatch(file.name) and json.dumps(file.name) not in named):
            discard(file)  # Windows refuses while a reader has it open; then the next save removes it


def _check_free(folder: Path, kind: str, *, force: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise GemelError(f"{folder} is a file; name a new folder for the {kind}.")
    names = [file.name for file in folder.iterdir()]
    if MANIFEST not in names:
        if not all(map(_is_harmless, names)):
            raise GemelError(f"{folder} holds files that gemel did not write; name a new or empty folder.")
        return
    manifest = read_manifest(folder)
    if manifest.get("kind") != kind:
        raise GemelError(
            f"{folder} holds a saved {manifest.get('kind')}; name another folder for the {kind}."
        )
    if force:
        return
    if "checkpoint" in manifest.get("parts", ()):
        raise GemelError(
            f"{folder} holds an unfinished run; finish it with --resume, or start anew with --force."
        )
    raise GemelError(f"{folder} already holds a saved {kind}; replace it with --force or name another.")


def own_files(folder: Path) -> list[Path]:
    """Without what the system adds. On a foreign disk macOS puts `._NAME` beside each, and moves it along."""
    files = sorted(folder.iterdir()) if folder.exists() else []
    return [file for file in files if file.name not in SYSTEM_NAMES and not file.name.startswith("._")]


def _is_harmless(name: str) -> bool:
    return name.startswith(".") or name in (*SYSTEM_NAMES, "lost+found") or bool(DATA_FILE.fullmatch(name))
