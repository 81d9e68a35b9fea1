import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gemel import GemelError
from gemel.storage import disk, manifest
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.saved_folder import atomic_save, lock_folder


def bundle(number):
    part = Bundle("table", arrays={"rows": np.full((2, 3), number).T})
    return Bundle("model", {"note": f'"é\r\n{number}"'}, parts={"encoder": part})


def number_in(path):
    loaded = load_bundle(path)
    number = loaded.parts["encoder"].arrays["rows"][2, 1]
    assert loaded.documents == bundle(number).documents
    return number


def test_a_save_replaces_only_its_own_files(tmp_path):
    save_bundle(bundle(1), tmp_path)
    (tmp_path / "notes.json").write_text("mine")
    save_bundle(bundle(2), tmp_path)
    assert number_in(tmp_path) == 2
    names = sorted(file.name.split("-")[0] for file in tmp_path.glob("[!.]*"))
    assert names == ["manifest.json", "note", "notes.json", "table"]


@pytest.mark.parametrize("files_written", range(3))
@pytest.mark.parametrize(("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, GemelError)])
def test_an_interrupted_save_leaves_the_old_one(tmp_path, monkeypatch, files_written, fault, raised):
    save_bundle(bundle(1), tmp_path)
    allowed = iter([True] * files_written)

    def sync(_):
        if not next(allowed, False):
            raise fault

    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(os, "fsync", sync)
        save_bundle(bundle(2), tmp_path)
    assert number_in(tmp_path) == 1
    save_bundle(bundle(3), tmp_path)
    assert number_in(tmp_path) == 3
    assert len(list(tmp_path.glob("*-*"))) == 2


def test_a_reader_that_a_save_overtakes_gets_the_new_one(tmp_path, monkeypatch):
    save_bundle(bundle(1), tmp_path)
    stale = [manifest.read_manifest(tmp_path)]
    save_bundle(bundle(2), tmp_path)
    monkeypatch.setattr(
        "gemel.storage.bundle.read_manifest", lambda at: stale.pop() if stale else manifest.read_manifest(at)
    )
    assert number_in(tmp_path) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.txt", "mine", "did not write"),
        ("manifest.json", '{"name": "app"}', "not gemel's"),
        ("manifest.json", "{", "damaged"),
        ("manifest.json", '{"format": "gemel", "kind": "index"}', "holds a saved index"),
    ],
)
def test_a_foreign_folder_is_left_alone(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(GemelError, match=message):
        save_bundle(bundle(1), tmp_path)
    with pytest.raises(GemelError, match="is a file"):
        save_bundle(bundle(1), tmp_path / name)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: content}


def test_a_missing_file_is_damage(tmp_path):
    save_bundle(bundle(1), tmp_path)
    next(tmp_path.glob("note-*")).unlink()
    with pytest.raises(GemelError, match="is damaged"):
        load_bundle(tmp_path)


def test_two_runs_cannot_share_an_output(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "LOCK_SECONDS", 0)
    with lock_folder(tmp_path, "model", force=False), ThreadPoolExecutor(1) as pool:
        save_bundle(bundle(1), tmp_path)
        with pytest.raises(GemelError, match="Another run is writing"):
            pool.submit(save_bundle, bundle(2), tmp_path).result()
    assert number_in(tmp_path) == 1


def test_an_unused_lock_leaves_no_folder(tmp_path):
    with lock_folder(tmp_path / "new", "model", force=False):
        assert (tmp_path / "new").is_dir()
    assert not (tmp_path / "new").exists()


def test_a_folder_with_only_the_systems_files_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / "Thumbs.db").touch()
    save_bundle(bundle(1), tmp_path)
    assert number_in(tmp_path) == 1


def test_the_companion_files_of_macos_move_by_themselves(tmp_path, monkeypatch):
    def move(source, target):
        os.replace(source, target)  # noqa: PTH105
        os.replace(*(each.with_name(f"._{each.name}") for each in (source, target)))  # noqa: PTH105

    with atomic_save(tmp_path, "model") as draft:
        save_bundle(bundle(1), draft)
        for file in list(draft.iterdir()):
            file.with_name(f"._{file.name}").touch()
        monkeypatch.setattr(Path, "replace", move)
    assert number_in(tmp_path) == 1


def test_what_a_later_gemel_saved_is_not_replaced(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "FORMAT_VERSION", manifest.FORMAT_VERSION + 1)
        save_bundle(bundle(1), tmp_path)
    with pytest.raises(GemelError, match="upgrade gemel"):
        save_bundle(bundle(2), tmp_path)


def with_pages(path, number, *names):
    with atomic_save(path, "classifier") as draft:
        save_bundle(replace(bundle(number), kind="classifier"), draft)
        for name in names:
            (draft / name).write_text(str(number))


def pages_in(path):
    return {file.name: file.read_text() for file in (*path.glob("*.html"), *path.glob("*.csv"))}


def test_pages_go_with_the_thing_that_they_describe(tmp_path):
    with_pages(tmp_path, 1, "report.html", "report-2.html")
    (tmp_path / "mine.html").write_text("mine")
    with_pages(tmp_path, 2, "report.html")
    with_pages(tmp_path, 2)
    assert pages_in(tmp_path) == {"report.html": "2", "mine.html": "mine"}
    with_pages(tmp_path, 3)
    assert pages_in(tmp_path) == {"mine.html": "mine"}


def test_a_kill_at_any_step_leaves_one_whole_thing_and_needs_no_help(tmp_path, copies_at_each_change):
    with_pages(out := tmp_path / "out", 1, "report.html", "report-2.html")
    with copies_at_each_change(out) as left:
        with_pages(out, 2, "report.html")
    assert {number_in(killed) for killed in left} == {1, 2}
    for killed in left:
        assert set(pages_in(killed).values()) <= {str(number_in(killed))}
        with_pages(killed, 2, "report.html")
        assert {file.name for file in killed.iterdir()} == {file.name for file in out.iterdir()}


def test_a_table_that_windows_holds_open_leaves_all_as_it_was(tmp_path, monkeypatch):
    with_pages(tmp_path, 1, "report.html", "held-out.csv")
    before, unlink = set(tmp_path.iterdir()), Path.unlink

    def refuse(path):
        if path.suffix == ".csv":
            raise PermissionError(13, "It is being used by another process")
        unlink(path)

    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.raises(GemelError, match="close what has it open"):
        with_pages(tmp_path, 2, "report.html", "held-out.csv")
    assert (number_in(tmp_path), set(tmp_path.iterdir())) == (1, before)


def test_ctrl_c_waits_until_all_is_in_place(tmp_path, monkeypatch):
    def move(source, target, usual=Path.replace):
        if target == tmp_path / manifest.MANIFEST:
            signal.raise_signal(signal.SIGINT)
        return usual(source, target)

    monkeypatch.setattr(Path, "replace", move)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            with_pages(tmp_path, 1, "report.html")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert pages_in(tmp_path) == {"report.html": "1"}
