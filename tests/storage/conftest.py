import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture
def copies_at_each_change(tmp_path_factory, monkeypatch):
    """Collects what a kill would leave of a folder, just before and after each rename or removal."""

    @contextmanager
    def watch(folder):
        left, parent = [], tmp_path_factory.mktemp("killed")

        def copy():
            ignored = shutil.ignore_patterns("*lock")
            left.append(shutil.copytree(folder, parent / str(len(left)), ignore=ignored))

        def watched(change):
            def call(path, *arguments):
                if path.name.endswith("lock") or not path.exists():
                    return change(path, *arguments)
                copy()
                result = change(path, *arguments)
                copy()
                return result

            return call

        with monkeypatch.context() as patch:
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, watched(getattr(Path, name)))
            yield left

    return watch
