"""A heat map as a picture: the item, its map for the predicted class, and its map for all classes."""

import numpy as np
from numpy.typing import NDArray

from gemel.classify.predictor import Heat
from gemel.errors import needing

SIDE, WIDEST, GAP, CAPTION = 256, 768, 8, 22  # in pixels
CAPTIONS = ("as the encoder sees it", "attention for the predicted class", "attention for all classes")
WARM, OPACITY, INK = (255, 60, 0), 0.65, (92, 101, 96)
# A map whose strongest patch has less than so many even shares is drawn faint, not stretched to look telling.
TELLING = 4


def heated(heat: Heat) -> NDArray[np.uint8]:
    with needing("images"):
        from PIL import Image, ImageDraw

    height, width, channels = heat.picture.shape
    size = min(max(round(SIDE * width / height), SIDE), WIDEST), SIDE
    picture = Image.fromarray(heat.picture[..., 0] if channels == 1 else heat.picture)
    panels = [picture.resize(size, Image.Resampling.BICUBIC).convert("RGB")]
    for shares in (heat.classes[heat.predicted], heat.overall):
        excess = (shares * shares.size - 1).clip(0)
        cover = Image.fromarray(np.uint8(255 * OPACITY * np.sqrt(excess / max(excess.max(), TELLING))))
        grey, mask = panels[0].convert("L").convert("RGB"), cover.resize(size, Image.Resampling.BICUBIC)
        panels.append(Image.composite(Image.new("RGB", size, WARM), grey, mask))
    sheet = Image.new("RGB", (len(panels) * (size[0] + GAP) - GAP, SIDE + CAPTION), "white")
    for number, (panel, caption) in enumerate(zip(panels, CAPTIONS, strict=True)):
        sheet.paste(panel, (left := number * (size[0] + GAP), 0))
        ImageDraw.Draw(sheet).text((left + 2, SIDE + 4), caption, INK, font_size=13)
    return np.asarray(sheet)
