import errno
import os
import sys
import tempfile

import pytest

from gemel import GemelError
from gemel.storage.cache import cache_root, cached_folder, temporary_folder


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other places")
def test_the_cache_lies_where_the_system_or_the_user_says(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GEMEL_CACHE", "~/mine")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "all"))
    assert cache_root() == tmp_path / "mine"
    monkeypatch.delenv("GEMEL_CACHE")
    assert cache_root() == tmp_path / "all" / "gemel"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_root() == tmp_path / ".cache" / "gemel"


def test_a_temporary_folder_is_private_and_goes_afterwards():
    with temporary_folder() as folder:
        (folder / "corpus").touch()
        assert os.name == "nt" or not folder.stat().st_mode & 0o077
    assert not folder.exists()


@pytest.mark.parametrize(("key", "variable"), [("key", "GEMEL_CACHE"), (None, "TMPDIR")])
def test_a_full_disk_is_named_and_freed(key, variable, tmp_path, monkeypatch):
    def fill(folder):
        (folder / "ids").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("GEMEL_CACHE", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(GemelError, match=f"is full.*set {variable}"), cached_folder(key, fill):
        pass
    assert not list(tmp_path.rglob("ids"))
