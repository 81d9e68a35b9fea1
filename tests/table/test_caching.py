import errno

import pytest
from numba.core import caching, config

from gemel.table.kernels.caching import cached


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives one kernel as each new process would have it."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))

    def fresh():
        def double(number):
            return 2 * number

        return cached(double)

    return fresh


def is_loaded(kernel):
    assert kernel(2) == 4
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_renewed(fresh, tmp_path, ending):
    assert not is_loaded(fresh())
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:30])
    assert not is_loaded(fresh())
    assert is_loaded(fresh())


def test_code_for_other_arguments_is_not_run(fresh, tmp_path):
    kernel = fresh()
    assert (kernel(2), kernel(0.25)) == (4, 0.5)
    first, second = sorted(tmp_path.rglob("*.nbc"))
    second.write_bytes(first.read_bytes())
    assert fresh()(0.25) == 0.5


def test_a_full_disk_costs_only_the_cache(fresh, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", fail)
    assert not is_loaded(fresh())
    assert not is_loaded(fresh())
