"""Putting a saved thing, with its tables and pages, in the place of an earlier one.

All is first written to a draft. Then only names change, and the manifest's is the moment of the change.
So a crash, a full disk or a reader meets the whole old thing or the whole new one, and never a table or
a page of the other.
"""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemel.signals import defer_signals
from gemel.storage.disk import Unwritable, digest_of, discard, move, reason_of, sync, writing
from gemel.storage.manifest import DATA_FILE, MANIFEST
from gemel.storage.output import DRAFT, PRETRAINING, claim, own_files, tidy

# The files for people that describe each kind, and go when it is replaced.
BESIDE = {
    "classifier": r"held-out(-\d+)?\.csv|report(-\d+)?\.html",
    "comparison": r"results\.csv|scores\.csv|report\.html",
    "reuse": r"matches\.(csv|jsonl)|report\.html",
}


@contextmanager
def replacing(folder: Path, kind: str) -> Iterator[Path]:
    """An empty draft to save a `kind` in, whose files then become those of `folder`."""
    if folder.name == DRAFT:  # a save within a larger one
        yield folder
        return
    draft = folder / DRAFT
    with claim(folder, kind, force=True), writing(folder):
        try:
            draft.mkdir(exist_ok=True)
            yield draft
            with defer_signals():
                _commit(draft, folder, kind)
        except Unwritable as error:  # it names the draft, of which the user knows nothing
            raise error.__cause__ or error from None
        finally:
            discard(draft)


def keep(folder: Path, kind: str, save: Callable[[Path], object]) -> None:
    """Have `save` write the result of long work to `folder` or, where that fails, wherever there is room."""
    with defer_signals():
        try:
            with replacing(folder, kind) as draft:
                save(draft)
        except Unwritable as error:
            if not (haven := _rescue(kind, save)):
                raise
            raise Unwritable(
                f"Cannot write to {folder} ({reason_of(error.__cause__)}), so the result was saved in "
                f"{haven} instead; use it there, or move it."
            ) from error.__cause__


def _rescue(kind: str, save: Callable[[Path], object]) -> Path | None:
    """The home folder comes first, because a restart or the end of a batch job empties the temporary one."""
    for parent in (os.path.expanduser("~"), None):  # noqa: PTH111 (Path.home raises where there is none)
        with suppress(OSError):
            haven = Path(tempfile.mkdtemp(prefix=f"gemel-{kind}-", dir=parent))
            try:
                with replacing(haven, kind) as draft:
                    save(draft)
                return haven
            except Unwritable:
                discard(haven)
    return None


def _commit(draft: Path, folder: Path, kind: str) -> None:
    names = [file.name for file in own_files(draft) if file.name != MANIFEST]
    beside = [name for name in names if not DATA_FILE.fullmatch(name)]
    # Windows would refuse to replace an unchanged file under its reader.
    data = [name for name in names if name not in beside and not _same(draft / name, folder / name)]
    for name in (*data, *beside, MANIFEST):
        sync(draft / name)
    try:
        for name in data:
            move(draft / name, folder / name)
        if kind in BESIDE and (beside or not _same(draft / MANIFEST, folder / MANIFEST)):
            for file in sorted(folder.iterdir()):  # the CSV is first: Excel may hold it, and stop all this
                if re.fullmatch(BESIDE[kind], file.name):
                    file.unlink()
        sync(folder)
        for name in (MANIFEST, *beside):
            move(draft / name, folder / name)
        sync(folder)
        with suppress(OSError):
            (folder / PRETRAINING).rename(draft / PRETRAINING)  # in one step, so that no half is left
    finally:
        tidy(folder)


def _same(new: Path, old: Path) -> bool:
    return old.is_file() and digest_of(old) == digest_of(new)
