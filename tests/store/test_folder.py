import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gemel import GemelError
from gemel.store import disk, folder, output
from gemel.store.folder import Bundle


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
    stale = [output.read_manifest(tmp_path)]
    folder.save(bundle(2), tmp_path)
    monkeypatch.setattr(
        folder, "read_manifest", lambda at: stale.pop() if stale else output.read_manifest(at)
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
