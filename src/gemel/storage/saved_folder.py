"""Locking and atomically replacing the folder of a saved model, classifier, index or result.

gemel writes only to a folder that is new, empty or its own, one run at a time. All is first written to a
draft. Then only names change, and the manifest's is the moment of the change. So a crash, a full disk or a
reader meets the whole old thing or the whole new one, and never a table or a page of the other.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.signals import defer_signals
from gemel.storage import disk
from gemel.storage.manifest import DATA_FILE, MANIFEST, read_manifest

LOCK = ".lock"
DRAFT = ".partial"  # the folder in which a save is made ready
PRETRAINING = ".pretraining"  # the model that `gemel fit` is training, until the classifier is saved
# The tables and pages that describe each kind, and go when it is replaced.
REPORT_FILES = {
    "classifier": r"held-out(-\d+)?\.csv|report(-\d+)?\.html",
    "comparison": r"results\.csv|scores\.csv|report\.html",
    "reuse": r"matches\.(csv|jsonl)|report\.html",
}
RESUME = "and repeat the command (pretrain with --resume), which goes on from the last checkpoint"


@contextmanager
def lock_folder(folder: Path, kind: str, *, force: bool) -> Iterator[None]:
    """Hold `folder` for saving a `kind`. Enter it before long work, so that a refusal comes at once.

    With `force`, an earlier one of the same kind may be replaced. It is reentrant within a thread.
    """
    with disk.writing(folder):
        _check_free(folder, kind, force=True)  # no lock is put in a stranger's folder
        is_new = not folder.exists()
    try:
        with disk.hold_lock(folder / LOCK, folder) as is_outermost:
            try:
                _check_free(folder, kind, force=force)  # the run that held the lock may have filled it
                if is_outermost:
                    _remove_leftovers(folder)
                    disk.check_writable(folder)
                yield
            finally:
                with suppress(OSError):
                    if is_new and [file.name for file in folder.iterdir()] == [LOCK]:
                        (folder / LOCK).unlink()  # Windows refuses, but there the release removes it
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


@contextmanager
def atomic_save(folder: Path, kind: str) -> Iterator[Path]:
    """Yield an empty draft to save a `kind` in, with its reports. Its files then become those of `folder`.

    The draft is an ordinary folder, so any `save` can write there. Ctrl-C waits until all is in place.
    """
    draft = folder / DRAFT
    with lock_folder(folder, kind, force=True), defer_signals():
        can_resume = _is_unfinished(folder) or (folder / PRETRAINING / MANIFEST).exists()
        with disk.writing(folder, RESUME) if can_resume else disk.writing(folder):
            try:
                draft.mkdir(exist_ok=True)
                yield draft
                _commit(draft, folder, kind)
            except disk.WriteError as error:  # it names the draft, of which the user knows nothing
                raise error.__cause__ or error from None
            finally:
                _remove_leftovers(folder)


def _commit(draft: Path, folder: Path, kind: str) -> None:
    """Move the draft's data files into `folder`, then its manifest, then its reports."""
    names = [file.name for file in disk.list_files(draft) if file.name not in (MANIFEST, LOCK)]
    reports = [name for name in names if not DATA_FILE.fullmatch(name)]
    # Windows would refuse to replace an unchanged file under its reader.
    data = [name for name in names if name not in reports and not _is_same(draft / name, folder / name)]
    for name in (*data, *reports, MANIFEST):
        disk.sync(draft / name)
    for name in data:
        (draft / name).replace(folder / name)
    if kind in REPORT_FILES and (reports or not _is_same(draft / MANIFEST, folder / MANIFEST)):
        for file in sorted(folder.iterdir()):  # the CSV is first: Excel may hold it, and stop all this
            if re.fullmatch(REPORT_FILES[kind], file.name):
                file.unlink()
    disk.sync(folder)
    for name in (MANIFEST, *reports):
        (draft / name).replace(folder / name)
    disk.sync(folder)
    with suppress(OSError):
        (folder / PRETRAINING).rename(draft / PRETRAINING)  # removed in one step, so that no half is left


def _remove_leftovers(folder: Path) -> None:
    """Remove the draft, and the data files that the manifest does not name."""
    named = json.dumps(read_manifest(folder)) if (folder / MANIFEST).exists() else ""
    for file in folder.iterdir():
        if file.name == DRAFT or (DATA_FILE.fullmatch(file.name) and json.dumps(file.name) not in named):
            disk.discard(file)  # Windows refuses while a reader has it open; then the next save removes it


def _check_free(folder: Path, kind: str, *, force: bool) -> None:
    """Refuse a folder unless it is new, empty or, with `force`, holds an earlier one of this `kind`."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise GemelError(f"{folder} is a file; name a new folder for the {kind}.")
    names = [file.name for file in disk.list_files(folder)]
    if MANIFEST not in names:
        if not all(
            name.startswith(".") or name == "lost+found" or DATA_FILE.fullmatch(name) for name in names
        ):
            raise GemelError(f"{folder} holds files that gemel did not write; name a new or empty folder.")
        return
    if (held := read_manifest(folder).get("kind")) != kind:
        raise GemelError(f"{folder} holds a saved {held}; name another folder for the {kind}.")
    if force:
        return
    if _is_unfinished(folder):
        raise GemelError(
            f"{folder} holds an unfinished run; finish it with --resume, or start anew with --force."
        )
    raise GemelError(f"{folder} already holds a saved {kind}; replace it with --force or name another.")


def _is_unfinished(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and "checkpoint" in read_manifest(folder).get("parts", ())


def _is_same(new: Path, old: Path) -> bool:
    return old.is_file() and disk.hash_file(old) == disk.hash_file(new)
