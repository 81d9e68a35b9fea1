import errno
from contextlib import contextmanager

import pytest

from gemel import GemelError
from gemel.storage.atomic import atomic_folder, atomic_write, lock_output


@contextmanager
def atomic_file(out, force):
    with lock_output(out, force=force), atomic_write(out) as draft:
        yield draft


pytestmark = pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])


def file_of(atomic, path):
    return path if atomic is atomic_file else path / "rows"


def write(atomic, out, text, force=False, failure=None):
    with atomic(out, force=force) as draft:
        file_of(atomic, draft).write_text(text)
        if failure:
            raise failure


def test_force_replaces_an_earlier_export(atomic, tmp_path):
    out = tmp_path / "new" / "out"
    write(atomic, out, "first")
    for name in (".DS_Store", "._rows"):
        file_of(atomic, out).with_name(name).write_text("macOS")
    with pytest.raises(GemelError, match="--force"):
        write(atomic, out, "second")
    write(atomic, out, "second", force=True)
    write(atomic, out, "third", force=True)
    assert file_of(atomic, out).read_text() == "third"


@pytest.mark.parametrize("was_ours", [False, True])
def test_force_spares_what_the_user_wrote(atomic, tmp_path, was_ours):
    out = tmp_path / "out"
    if was_ours:
        write(atomic, out, "first")
    file_of(atomic, out).parent.mkdir(exist_ok=True)
    file_of(atomic, out).write_text("mine")
    with pytest.raises(GemelError, match="gemel did not write"):
        write(atomic, out, "second", force=True)
    assert file_of(atomic, out).read_text() == "mine"


def test_a_failure_leaves_the_old_export_and_no_litter(atomic, tmp_path):
    write(atomic, tmp_path / "out", "first")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(GemelError, match="No space"):
        write(atomic, tmp_path / "out", "second", force=True, failure=OSError(errno.ENOSPC, "No space"))
    assert set(tmp_path.rglob("*")) == before
    assert file_of(atomic, tmp_path / "out").read_text() == "first"


def test_the_next_run_needs_no_help_after_a_kill_at_any_step(atomic, tmp_path, copies_at_each_change):
    write(atomic, tmp_path / "out", "first")
    with copies_at_each_change(tmp_path) as left:
        write(atomic, tmp_path / "out", "second", force=True)
    assert len(left) >= 2
    for killed in left:
        with pytest.raises(KeyboardInterrupt):
            write(atomic, killed / "out", "", force=True, failure=KeyboardInterrupt)
        assert file_of(atomic, killed / "out").read_text() in ("first", "second")
        write(atomic, killed / "out", "third", force=True)
        assert {file.name for file in killed.iterdir()} == {file.name for file in tmp_path.iterdir()}


def test_a_first_result_that_a_kill_cut_short_can_be_written_again(atomic, tmp_path, copies_at_each_change):
    with copies_at_each_change(tmp_path) as left:
        write(atomic, tmp_path / "out", "first")
    for killed in left:
        write(atomic, killed / "out", "second", force=True)
    assert {file_of(atomic, killed / "out").read_text() for killed in left} == {"second"}
