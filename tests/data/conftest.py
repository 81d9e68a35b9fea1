import pytest

from gemel.data import Reading


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def notices():
    return []


@pytest.fixture
def reading(notices):
    return lambda **settings: Reading(notify=notices.append, **settings)
