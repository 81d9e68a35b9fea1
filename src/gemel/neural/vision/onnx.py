"""An encoder of images or sounds as an ONNX graph from bytes to vectors."""

import io
import warnings

import torch
from torch import Tensor, nn

from gemel.errors import needing
from gemel.media.pieces import size_of
from gemel.neural.onnx import OPSET
from gemel.neural.vision.encoder import VisionEncoder


class _Whole(nn.Module):
    def __init__(self, encoder: VisionEncoder) -> None:
        super().__init__()
        self.network, self.unit_length = encoder.network, encoder.unit_length

    def forward(self, arrays: Tensor) -> Tensor:
        vectors: Tensor = self.network(arrays.permute(0, 3, 1, 2).float() / 255)
        return nn.functional.normalize(vectors) if self.unit_length else vectors


def graph_of(encoder: VisionEncoder) -> bytes:
    with needing("neural"):
        import onnx  # noqa: F401
    example = torch.zeros(2, *size_of(encoder.inputs), dtype=torch.uint8)
    with warnings.catch_warnings(), io.BytesIO() as file:
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Whole(encoder).eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["vector"],
            dynamic_axes={"pixels": {0: "items"}, "vector": {0: "items"}},
            opset_version=OPSET,
            dynamo=False,
        )
        return file.getvalue()
