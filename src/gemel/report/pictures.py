"""Small images for pages and files."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel import media
from gemel.data import as_sets
from gemel.data.media import as_listing

Bytes = NDArray[np.uint8]
THUMBNAIL, MOST_THUMBNAILS = media.ImageShape(96, 3), 3


def png(array: Bytes) -> bytes:
    """Of `(height, width, channels)`."""
    from matplotlib.image import imsave

    with io.BytesIO() as file:
        imsave(file, _coloured(array), format="png", metadata={"Software": "gemel"})
        return file.getvalue()


def data_url(array: Bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(array)).decode()}"


def thumbnails(row: Any) -> list[str]:
    """Of an image, or of a set's first ones."""
    listing = as_listing(as_sets([row]).items[:MOST_THUMBNAILS])
    return [data_url(each.array) for each in media.arrays(listing, THUMBNAIL)]


def _coloured(array: Bytes) -> Bytes:
    return np.broadcast_to(array, (*array.shape[:2], 3)).copy()
