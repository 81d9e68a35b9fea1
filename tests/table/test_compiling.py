import errno
import runpy

import pytest
from numba.core import caching, config

from gemel.table.kernels.compiling import kernel


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives one kernel as each new process would have it."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))

    def fresh():
        def double(number):
            return 2 * number

        return kernel(double)

    return fresh


def is_loaded(double):
    assert double(2) == 4
    return bool(double.stats.cache_hits)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_renewed(fresh, tmp_path, ending):
    assert not is_loaded(fresh())
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:30])
    assert not is_loaded(fresh())
    assert is_loaded(fresh())


def test_code_for_other_arguments_is_not_run(fresh, tmp_path):
    double = fresh()
    assert (double(2), double(0.25)) == (4, 0.5)
    first, second = sorted(tmp_path.rglob("*.nbc"))
    second.write_bytes(first.read_bytes())
    assert fresh()(0.25) == 0.5


def test_a_full_disk_costs_only_the_cache(fresh, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", fail)
    assert not is_loaded(fresh())
    assert not is_loaded(fresh())


def test_an_install_with_nowhere_to_cache_still_compiles(tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in a folder's place stops every user, root too, from writing there
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setattr(config, "CACHE_DIR", str(blocked))
    (tmp_path / "source.py").write_text("def double(number):\n    return 2 * number\n")
    double = kernel(runpy.run_path(str(tmp_path / "source.py"))["double"])
    assert not is_loaded(double)
    assert double.stats.cache_path is None
