"""A published image model as the backbone of a vision encoder.

What its image processor does is measured on test images: processors of different families read the same
settings differently, so their output is the only sure guide. gemel then does the same on bytes, without
transformers, and saves how with the model.
"""

import inspect
import json
import math
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gemel.errors import GemelError, needing
from gemel.media import ImageShape, Resize, square
from gemel.neural.hub import TWO_TOWERS, Repository, build_model, dump_config
from gemel.neural.vision.resnet import Backbone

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


with needing("hub"):
    import transformers

SMALLEST_SIDE = 64  # below it a model's strides leave no map
# At the rate that suits a CNN, a dozen steps turn DINOv2's vectors by 60 degrees, for no gain.
TRANSFORMER_PACE = 0.1
PROJECTED = "image_embeds"  # CLIP's vector in the space that it shares with texts


class Published(Backbone):
    """Its maps are the model's patches, and then its vector as a map of one cell.

    The vector is the model's `output` of that name. Without one it is the class token, or the patches' mean.
    """

    def __init__(self, model: Any, normalisation: Normalisation, output: str | None, width: int) -> None:
        super().__init__()
        self.model, self.normalisation, self.output = model, normalisation, output
        self.width = self.top = width
        self.pace = TRANSFORMER_PACE if hasattr(model.config, "num_attention_heads") else 1.0
        stretches = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if stretches else {}
        if model.config.model_type == "vit_mae":
            model.config.mask_ratio = 0.0

    def forward(self, pixels: Tensor) -> list[Tensor]:
        outputs = self.run_model(pixels)
        maps = _as_maps(outputs.last_hidden_state)
        return [maps[0], outputs[self.output].flatten(1)[:, :, None, None]] if self.output else maps

    def run_model(self, pixels: Tensor) -> Any:
        """Return the model's own outputs for pixels from 0 to 1, shape (batch, channels, side, side)."""
        settings, options = self.normalisation, dict[str, Any](self.options)
        mean, spread = (pixels.new_tensor(each)[:, None, None] for each in (settings.mean, settings.spread))
        if self.model.config.model_type == "vit_mae":  # it sorts the patches by this, which is else random
            count = (int(pixels.shape[2]) // self.model.config.patch_size) ** 2
            options["noise"] = torch.arange(count).to(mean.device).float().expand(pixels.shape[0], -1)
        return self.model(
            pixel_values=((pixels.flip(1) if settings.bgr else pixels) - mean) / spread, **options
        )

    def pooled(self, maps: list[Tensor]) -> Tensor:
        return maps[-1].mean(dim=(2, 3))

    def train(self, mode: bool = True) -> Self:
        """Stay in evaluation mode: our small batches would spoil the statistics of its own training."""
        return super().train(False)

    def to_json(self) -> str:
        vector = {"output": self.output, "width": self.width}
        return json.dumps({"config": dump_config(self.model), **asdict(self.normalisation), **vector})

    @staticmethod
    def from_json(document: str) -> "Published":
        """Return the backbone that `to_json` described, with random weights."""
        saved = json.loads(document)
        config, output = saved["config"], saved.get("output")
        model = build_model(
            config, transformers.CLIPVisionModelWithProjection if output == PROJECTED else None
        )
        width = saved.get("width") or getattr(model.config, "hidden_size", None) or config["hidden_sizes"][-1]
        return Published(
            model, Normalisation(saved["mean"], saved["spread"], saved.get("bgr", False)), output, width
        )


def download(name: str) -> tuple[Published, ImageShape]:
    """Return `hf:NAME` and how it reads an image: as its processor does, at its own side or at `#SIDE`."""
    repository = Repository(name)
    if (side := repository.option) and not (side.isdecimal() and int(side) >= SMALLEST_SIDE):
        raise GemelError(f"{name} names no side; end it with one of {SMALLEST_SIDE} or more, such as #128.")
    with repository.opening():
        if repository.kind() != "image":
            raise repository.refusal("it is no image encoder", "choose one such as hf:facebook/dinov2-small")
        model = _load_image_model(repository)
        channels = model.config.num_channels
        own_side, resize, normalisation = measure_processor(repository, channels)
        shape = ImageShape(int(side or own_side), channels, resize=resize)
        return _as_backbone(repository, model, normalisation, shape), shape


def _load_image_model(repository: Repository) -> Any:
    """Return the model, or of one with two towers that for images."""
    whole = repository.config()
    config = whole.vision_config if whole.model_type in TWO_TOWERS else whole
    if whole.model_type == "clip" or "CLIPVisionModelWithProjection" in (whole.architectures or ()):
        config.projection_dim = whole.projection_dim
        return repository.load_model(config, model_class=transformers.CLIPVisionModelWithProjection)
    return repository.load_model(config)


@torch.no_grad()
def _as_backbone(
    repository: Repository, model: Any, normalisation: Normalisation, shape: ImageShape
) -> Published:
    """Run the model on one image, to find the output that is its vector and to see that it never varies."""
    pixels = torch.rand(1, shape.channels, shape.side, shape.side)
    bare = Published(model, normalisation, None, 0)
    outputs = bare.run_model(pixels)
    # A dense pooler, as ViT has it from BERT, is untrained or missing in most checkpoints.
    names = [PROJECTED] if hasattr(getattr(model, "pooler", None), "dense") else [PROJECTED, "pooler_output"]
    output = next((name for name in names if name in outputs), None)
    if not torch.allclose(outputs.last_hidden_state, bare.run_model(pixels).last_hidden_state, atol=1e-4):
        raise repository.refusal("it draws random numbers, so one image would get several vectors")
    width = outputs[output].shape[1] if output else _as_maps(outputs.last_hidden_state)[-1].shape[1]
    return Published(model, normalisation, output, width)


def _as_maps(states: Tensor) -> list[Tensor]:
    """Return the patches as (batch, channels, rows, columns), and then the class token if there is one."""
    if states.ndim == 4:
        return [states]
    states, side = states.transpose(1, 2), math.isqrt(int(states.shape[1]))
    patches = torch.unflatten(states[:, :, -(side**2) :], 2, (side, side))
    return [patches] if side**2 == states.shape[2] else [patches, states[:, :, :1, None]]
