import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gemel import GemelError
from gemel.storage import disk, folder, manifest, output
from gemel.storage.folder import Bundle
from gemel.storage.replacing import replacing


def bundle(number):
    part = Bundle("table", arrays={"rows": np.full((2, 3), number).T})
    return Bundle("model", {"note": f'"é\r\n{number}"'}, parts={"encoder": part})


def number_in(path):
    loaded = folder.load(path)
    number = loaded.parts["encoder"].arrays["rows"][2, 1]
    assert loaded.documents == bundle(number).documents
    return number


def test_a_save_replaces_only_its_own_files(tmp_path):
    folder.save(bundle(1), tmp_path)
    (tmp_path / "notes.json").write_text("mine")
    folder.save(bundle(2), tmp_path)
    assert number_in(tmp_path) == 2
    names = sorted(file.name.split("-")[0] for file in tmp_path.glob("[!.]*"))
    assert names == ["manifest.json", "note", "notes.json", "table"]


@pytest.mark.parametrize("files_written", range(3))
@pytest.mark.parametrize(("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, GemelError)])
def test_an_interrupted_save_leaves_the_old_one(tmp_path, monkeypatch, files_written, fault, raised):
    folder.save(bundle(1), tmp_path)
    allowed = iter([True] * files_written)

    def sync(_):
        if not next(allowed, False):
            raise fault

    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(os, "fsync", sync)
        folder.save(bundle(2), tmp_path)
    assert number_in(tmp_path) == 1
    folder.save(bundle(3), tmp_path)
    assert number_in(tmp_path) == 3
    assert len(list(tmp_path.glob("*-*"))) == 2


def test_a_reader_that_a_save_overtakes_gets_the_new_one(tmp_path, monkeypatch):
    folder.save(bundle(1), tmp_path)
    stale = [manifest.read_manifest(tmp_path)]
    folder.save(bundle(2), tmp_path)
    monkeypatch.setattr(
        folder, "read_manifest", lambda at: stale.pop() if stale else manifest.read_manifest(at)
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
        folder.save(bundle(1), tmp_path)
    with pytest.raises(GemelError, match="is a file"):
        folder.save(bundle(1), tmp_path / name)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: content}


def test_a_missing_file_is_damage(tmp_path):
    folder.save(bundle(1), tmp_path)
    next(tmp_path.glob("note-*")).unlink()
    with pytest.raises(GemelError, match="is damaged"):
        folder.load(tmp_path)


def test_two_runs_cannot_share_an_output(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "LOCK_SECONDS", 0)
    with output.claim(tmp_path, "model", force=False), ThreadPoolExecutor(1) as pool:
        folder.save(bundle(1), tmp_path)
        with pytest.raises(GemelError, match="Another run is writing"):
            pool.submit(folder.save, bundle(2), tmp_path).result()
    assert number_in(tmp_path) == 1


def test_an_unused_claim_leaves_no_folder(tmp_path):
    with output.claim(tmp_path / "new", "model", force=False):
        assert (tmp_path / "new").is_dir()
    assert not (tmp_path / "new").exists()


def test_a_folder_with_only_the_systems_files_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / "Thumbs.db").touch()
    folder.save(bundle(1), tmp_path)
    assert number_in(tmp_path) == 1


def test_the_companion_files_of_macos_move_by_themselves(tmp_path, monkeypatch):
    def move(source, target):
        source.replace(target)
        source.with_name(f"._{source.name}").replace(target.with_name(f"._{target.name}"))

    monkeypatch.setattr("gemel.storage.replacing.move", move)
    with replacing(tmp_path, "model") as draft:
        folder.save(bundle(1), draft)
        for file in list(draft.iterdir()):
            file.with_name(f"._{file.name}").touch()
    assert number_in(tmp_path) == 1


def test_what_a_later_gemel_saved_is_not_replaced(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "FORMAT_VERSION", manifest.FORMAT_VERSION + 1)
        folder.save(bundle(1), tmp_path)
    with pytest.raises(GemelError, match="upgrade gemel"):
        folder.save(bundle(2), tmp_path)


def with_pages(path, number, *names):
    with replacing(path, "classifier") as draft:
        folder.save(replace(bundle(number), kind="classifier"), draft)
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
    def move(source, target):
        source.replace(target)
        if target.name == manifest.MANIFEST:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("gemel.storage.replacing.move", move)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            with_pages(tmp_path, 1, "report.html")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert pages_in(tmp_path) == {"report.html": "1"}
