"""What a published model's image processor does, measured on test images.

Processors of different families read the same settings differently, so their output is the only sure guide.
gemel then does the same on bytes, without transformers, and saves how with the model.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.errors import needing
from gemel.media import Resize, square
from gemel.neural.hub.repository import Repository

with needing("hub"):
    import transformers

NOISE_SIZE = (97, 150)  # not square, so that it shows whether the aspect ratio is kept
SMALLEST_CROP = 2 / 3  # of the resized image's side
TOLERANCE = 0.5  # the mean difference, in levels of 255, that rounding explains


@dataclass(frozen=True)
class Normalisation:
    """Pixels from 0 to 1 become `(pixels - mean) / spread`, channel by channel."""

    mean: list[float]
    spread: list[float]
    bgr: bool = False  # whether the channels are first put in reverse order


def measure_processor(repository: Repository, channels: int) -> tuple[int, Resize, Normalisation]:
    """Return the side of the processor's output, and the resizing and normalisation that reproduce it."""
    processor = _load_processor(repository)
    black, white, red = (
        _process(processor, np.full((*NOISE_SIZE, channels), colour[:channels], np.uint8))[0, 0]
        for colour in ((0, 0, 0), (255, 255, 255), (255, 0, 0))
    )
    spread, bgr = 1 / (white - black), bool((red - black).argmax())
    noise = np.random.default_rng(0).integers(256, size=(*NOISE_SIZE, channels), dtype=np.uint8)
    expected = ((_process(processor, noise) - black) * spread * 255)[..., :: -1 if bgr else 1]
    side, across, _ = expected.shape
    if side != across:
        raise repository.refusal("its image processor gives no squares, and gemel reads only those")
    for resized, keep_ratio in product(range(side, int(side / SMALLEST_CROP) + 1), (False, True)):
        resize = Resize(side / resized, keep_ratio, int(processor.resample))
        if np.abs(square(noise, side, channels, resize=resize) - expected).mean() < TOLERANCE:
            return side, resize, Normalisation((-black * spread).tolist(), spread.tolist(), bgr)
    raise repository.refusal("its image processor does more than resize, crop and normalise")


def _load_processor(repository: Repository) -> Any:
    with needing("images"):
        import PIL  # noqa: F401
    if not (
        repository.read_json("preprocessor_config.json") or repository.read_json("processor_config.json")
    ):
        raise repository.refusal("it has no preprocessor_config.json to say how it reads images", "add that")
    # The one on Pillow, which models were trained with. The fast one needs torchvision.
    return transformers.AutoImageProcessor.from_pretrained(
        repository.place, use_fast=False, trust_remote_code=False
    )


def _process(processor: Any, image: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return the processor's output, shape (height, width, channels)."""
    output = processor(image, input_data_format="channels_last")["pixel_values"][0]
    return np.moveaxis(np.asarray(output, np.float64), 0, -1)
