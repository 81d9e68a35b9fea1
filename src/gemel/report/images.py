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
SIDE, WIDEST, GAP, CAPTION = 256, 768, 8, 22  # of a heat map's panels, in pixels
CAPTIONS = ("as the encoder sees it", "attention for the predicted class", "attention for all classes")
WARM, OPACITY, INK = (255, 60, 0), 0.65, (92, 101, 96)
# Attention is drawn at full strength from so many even shares up, so that a nearly flat map stays faint.
FULL_STRENGTH = 4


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
    """Return three panels side by side: the item, its attention for the predicted class, and for all."""
    with needing("images"):
        from PIL import Image, ImageDraw

    height, width, _ = heat.picture.shape
    size = min(max(round(SIDE * width / height), SIDE), WIDEST), SIDE
    picture = Image.fromarray(media.to_rgb(heat.picture))
    panels = [picture.resize(size, Image.Resampling.BICUBIC).convert("RGB")]
    for shares in (heat.classes[heat.predicted], heat.overall):
        excess = (shares * shares.size - 1).clip(0)
        cover = Image.fromarray(np.uint8(255 * OPACITY * np.sqrt(excess / max(excess.max(), FULL_STRENGTH))))
        grey, mask = panels[0].convert("L").convert("RGB"), cover.resize(size, Image.Resampling.BICUBIC)
        panels.append(Image.composite(Image.new("RGB", size, WARM), grey, mask))
    sheet = Image.new("RGB", (len(panels) * (size[0] + GAP) - GAP, SIDE + CAPTION), "white")
    for number, (panel, caption) in enumerate(zip(panels, CAPTIONS, strict=True)):
        sheet.paste(panel, (left := number * (size[0] + GAP), 0))
        ImageDraw.Draw(sheet).text((left + 2, SIDE + 4), caption, INK, font_size=13)
    return np.asarray(sheet)
