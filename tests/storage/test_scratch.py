import tempfile

from gemel.storage.scratch import PREFIX, scratch_folder


def test_a_dead_runs_folder_is_removed_and_a_living_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (dead := tmp_path / f"{PREFIX}dead").mkdir()
    (rescued := tmp_path / "gemel-model-1").mkdir()
    for file in (dead / "corpus", dead.with_suffix(".lock"), rescued / ".lock"):
        file.touch()
    with scratch_folder() as living:
        (living / "corpus").touch()
        with scratch_folder():
            assert (living / "corpus").exists() and not dead.exists()
    assert list(tmp_path.iterdir()) == [rescued]
