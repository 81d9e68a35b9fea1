import errno
import shutil

import pytest

from gemel import GemelError
from gemel.storage import placing
from gemel.storage.placing import placed_file, placed_folder

pytestmark = pytest.mark.parametrize("placed", [placed_file, placed_folder])


def file_of(placed, path):
    return path if placed is placed_file else path / "rows"


def write(placed, out, text, force=False, failure=None):
    with placed(out, force=force) as draft:
        file_of(placed, draft).write_text(text)
        if failure:
            raise failure


def test_force_replaces_an_earlier_export(placed, tmp_path):
    out = tmp_path / "new" / "out"
    write(placed, out, "first")
    for name in (".DS_Store", "._rows"):
        file_of(placed, out).with_name(name).write_text("macOS")
    with pytest.raises(GemelError, match="--force"):
        write(placed, out, "second")
    write(placed, out, "second", force=True)
    write(placed, out, "third", force=True)
    assert file_of(placed, out).read_text() == "third"


@pytest.mark.parametrize("was_ours", [False, True])
def test_force_spares_what_the_user_wrote(placed, tmp_path, was_ours):
    out = tmp_path / "out"
    if was_ours:
        write(placed, out, "first")
    file_of(placed, out).parent.mkdir(exist_ok=True)
    file_of(placed, out).write_text("mine")
    with pytest.raises(GemelError, match="gemel did not write"):
        write(placed, out, "second", force=True)
    assert file_of(placed, out).read_text() == "mine"


def test_a_failure_leaves_the_old_export_and_no_litter(placed, tmp_path):
    write(placed, tmp_path / "out", "first")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(GemelError, match="No space"):
        write(placed, tmp_path / "out", "second", force=True, failure=OSError(errno.ENOSPC, "No space"))
    assert set(tmp_path.rglob("*")) == before
    assert file_of(placed, tmp_path / "out").read_text() == "first"


def test_the_next_run_needs_no_help_after_a_kill_at_any_step(placed, tmp_path, monkeypatch):
    home, move, left = tmp_path / "home", placing.move, []

    def copy_all():
        left.append(shutil.copytree(home, tmp_path / str(len(left)), ignore=shutil.ignore_patterns("*lock")))

    def watched(source, target):
        copy_all()
        move(source, target)
        copy_all()

    with monkeypatch.context() as patch:
        patch.setattr(placing, "move", watched)
        write(placed, home / "out", "first")
        write(placed, home / "out", "second", force=True)
    assert len(left) >= 4
    for number, killed in enumerate(left):
        with pytest.raises(KeyboardInterrupt):
            write(placed, killed / "out", "", force=True, failure=KeyboardInterrupt)
        assert not number or file_of(placed, killed / "out").read_text() in ("first", "second")
        write(placed, killed / "out", "third", force=True)
        assert {file.name for file in killed.iterdir()} == {file.name for file in home.iterdir()}
