"""An encoder as an ONNX graph, from token ids or from the bytes of pixels to vectors."""

import io
import warnings

import torch
from torch import Tensor, nn

from gemel.errors import needing
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.vision.encoder import VisionEncoder
from gemel.text.tokeniser import UNKNOWN_ID

OPSET = 17


class _TextGraph(nn.Module):
    rows: Tensor
    weights: Tensor

    def __init__(self, encoder: TextEncoder) -> None:
        super().__init__()
        self.encoder, self.network = encoder, encoder.network
        if encoder.table:
            self.register_buffer("rows", torch.tensor(encoder.table.activated))
            self.register_buffer("weights", torch.tensor(encoder.table.weights))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.encoder.table:
            ids, mask = _drop_unknown(ids, mask)
            rows, weights = self.rows[ids], self.weights[ids] * mask
        else:
            rows, weights = self.encoder.transformer.embed(ids), mask.float()
        vectors: Tensor = self.network(rows, weights, mask.sum(dim=1).clamp(min=1))[1]
        vectors = vectors * (weights.sum(dim=1, keepdim=True) > 0)
        return nn.functional.normalize(vectors) if self.encoder.unit_length else vectors


def _drop_unknown(ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Move unknown tokens into the padding."""
    known = mask * (ids != UNKNOWN_ID)
    order = (torch.arange(ids.shape[1]) - known * ids.shape[1]).float().sort(dim=1).indices
    return ids.gather(1, order), known.gather(1, order)


class _VisionGraph(nn.Module):
    def __init__(self, encoder: VisionEncoder) -> None:
        super().__init__()
        self.network, self.unit_length = encoder.network, encoder.unit_length

    def forward(self, arrays: Tensor) -> Tensor:
        vectors: Tensor = self.network(arrays.permute(0, 3, 1, 2).float() / 255)
        return nn.functional.normalize(vectors) if self.unit_length else vectors


def trace_text(encoder: TextEncoder) -> bytes:
    """Return the graph from `input_ids` and `attention_mask` to `sentence_embedding`."""
    ids, mask = torch.ones(2, 5, dtype=torch.int64), torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    inputs = {"input_ids": ids, "attention_mask": mask}
    return _trace(_TextGraph(encoder), inputs, "sentence_embedding", ("texts", "tokens"))


def trace_vision(encoder: VisionEncoder) -> bytes:
    """Return the graph from `pixels`, uint8 (items, height, width, channels), to `vector`."""
    inputs = {"pixels": torch.zeros(2, *encoder.inputs.size, dtype=torch.uint8)}
    return _trace(_VisionGraph(encoder), inputs, "vector", ("items",))


def _trace(module: nn.Module, inputs: dict[str, Tensor], output: str, axes: tuple[str, ...]) -> bytes:
    """Export by tracing: the newer exporter unrolls a recurrent layer for the example's length alone."""
    with needing("neural"):
        import onnx  # noqa: F401
    with warnings.catch_warnings(), io.BytesIO() as file:
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes={name: dict(enumerate(axes)) for name in inputs} | {output: {0: axes[0]}},
            opset_version=OPSET,
            dynamo=False,
        )
        return file.getvalue()
