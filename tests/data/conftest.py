import pytest

from gemel.data import Reading, load_dataset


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


@pytest.fixture
def load(reading):
    """Each row's text and label, as `fit` reads them."""

    def load(path, **settings):
        rows = load_dataset(path, reading=reading(**settings))
        return list(zip(rows.items, *rows.labels.values(), strict=True))

    return load
