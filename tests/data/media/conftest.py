import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def picture(tmp_path):
    def picture(name, size=(8, 8)):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full(size, 90, np.uint8)).save(path, None if path.suffix else "PNG")
        return path

    return picture
