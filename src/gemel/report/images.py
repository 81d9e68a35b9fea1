"""Images for pages and files: PNG, data URLs, thumbnails and heat maps."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel import media
from gemel.classify.explanation import Heat
from gemel.data import Reading, as_dataset
from gemel.errors import needing

Pixels = NDArray[np.uint8]  # (height, width, channels)

THUMBNAIL_SIDE, MOST_THUMBNAILS = 96, 3
SIDE, WIDEST, GAP, CAPTION = 256, 784, 8, 22  # of a heat map's panels, in pixels
WIDE = 2  # the panels of a picture that is so many times as wide as high are stacked
CAPTIONS = ("as it was read", "what spoke for the predicted class", "what spoke for any class")
WARM, OPACITY, INK = (255, 60, 0), 0.65, (92, 101, 96)


def to_png(pixels: Pixels) -> bytes:
    """Return the image as the bytes of an RGB PNG file."""
    with needing("images"):
        from PIL import Image

    with io.BytesIO() as file:
        Image.fromarray(media.to_rgb(pixels)).save(file, "PNG")
        return file.getvalue()


def to_data_url(pixels: Pixels) -> str:
    """Return the image as a URL that a page can embed."""
    return f"data:image/png;base64,{base64.b64encode(to_png(pixels)).decode()}"


def draw_thumbnails(row: Any, intensities: media.Intensities | None) -> list[Pixels]:
    """Return a thumbnail of an image, or of a set's first images, on the model's range of values."""
    items = as_dataset([row], kind="image").items[:MOST_THUMBNAILS]
    shape = media.ImageShape(THUMBNAIL_SIDE, 3, intensities=intensities)
    return [array for _, array in media.decode_items(items, shape, Reading().quiet())]


def draw_heat_map(heat: Heat) -> Pixels:
    """Return three panels: the item, what stands out in its map for the predicted class, and for any."""
    with needing("images"):
        from PIL import Image, ImageDraw

    ratio = heat.picture.shape[1] / heat.picture.shape[0]
    width = WIDEST if ratio >= WIDE else round(SIDE * max(ratio, 1))
    size = width, max(min(round(width / ratio), WIDEST), CAPTION)
    panels = [Image.fromarray(media.to_rgb(heat.picture)).resize(size, Image.Resampling.BICUBIC)]
    excess = (heat.classes - np.median(heat.classes, axis=(1, 2), keepdims=True)).clip(0)
    overall = (heat.overall - np.median(heat.overall)).clip(0)
    for cells, logits in ((excess[heat.predicted], excess[heat.predicted].sum()), (overall, excess.sum())):
        cover = OPACITY * min(logits, 1) * cells / (cells.max() or 1)  # a map that adds little stays faint
        mask = Image.fromarray(np.uint8(255 * cover)).resize(size, Image.Resampling.BICUBIC)
        panels.append(
            Image.composite(Image.new("RGB", size, WARM), panels[0].convert("L").convert("RGB"), mask)
        )
    across, down = (0, size[1] + CAPTION) if ratio >= WIDE else (width + GAP, 0)
    sheet = Image.new("RGB", (width + 2 * across, size[1] + CAPTION + 2 * down), "white")
    for number, (panel, caption) in enumerate(zip(panels, CAPTIONS, strict=True)):
        sheet.paste(panel, (left := number * across, top := number * down))
        ImageDraw.Draw(sheet).text((left + 2, top + size[1] + 4), caption, INK, font_size=13)
    return np.asarray(sheet)
