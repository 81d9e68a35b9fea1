"""Small images for pages and files."""

import base64
import io

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def png(array: Bytes) -> bytes:
    """Of `(height, width, channels)`."""
    from matplotlib.image import imsave

    with io.BytesIO() as file:
        imsave(file, _coloured(array), format="png", metadata={"Software": "gemel"})
        return file.getvalue()


def data_url(array: Bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(array)).decode()}"


def _coloured(array: Bytes) -> Bytes:
    return np.broadcast_to(array, (*array.shape[:2], 3)).copy()
