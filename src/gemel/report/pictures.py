"""Small images for pages and files, and heat maps on them."""

import base64
import io

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

LEAST_SIDE = 192
WARM, OPACITY = (255, 60, 0), 0.6
# In log-odds. A map whose strongest cell is under this is drawn faint, not stretched to look telling.
TELLING = 0.1


def png(array: Bytes) -> bytes:
    """Of `(height, width, channels)`."""
    from matplotlib.image import imsave

    with io.BytesIO() as file:
        imsave(file, _coloured(array), format="png", metadata={"Software": "gemel"})
        return file.getvalue()


def data_url(array: Bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(array)).decode()}"


def heated(picture: Bytes, *maps: NDArray[np.float64]) -> Bytes:
    """`picture`, and beside it a grey copy under each map's positive cells."""
    from scipy.ndimage import zoom

    by = -(-LEAST_SIDE // min(picture.shape[:2]))
    across = (
        np.linspace(0, picture.shape[1] - 1, min(by * picture.shape[1], 3 * LEAST_SIDE)).round().astype(int)
    )
    picture = _coloured(picture).repeat(by, axis=0)[:, across]
    panels, gap = [picture], np.full((len(picture), 6, 3), 255, np.uint8)
    for cells in maps:
        shares = OPACITY * cells.clip(0) / max(cells.max(), TELLING)
        cover = zoom(
            shares, np.divide(picture.shape[:2], cells.shape), order=1, mode="nearest", grid_mode=True
        )[..., None]
        panels += [
            gap,
            np.rint(picture.mean(axis=2, keepdims=True) * (1 - cover) + cover * WARM).astype(np.uint8),
        ]
    return np.hstack(panels)


def _coloured(array: Bytes) -> Bytes:
    return np.broadcast_to(array, (*array.shape[:2], 3)).copy()
