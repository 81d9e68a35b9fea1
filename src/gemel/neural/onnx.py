"""An encoder as an ONNX graph from token ids to vectors."""

import io
import warnings

import torch
from torch import Tensor, nn

from gemel.errors import needing
from gemel.neural.encoder import NeuralEncoder

INPUTS, OUTPUT, OPSET = ("input_ids", "attention_mask"), "sentence_embedding", 17


class _Whole(nn.Module):
    rows: Tensor
    weights: Tensor

    def __init__(self, encoder: NeuralEncoder) -> None:
        super().__init__()
        self.encoder, self.network = encoder, encoder.network
        if encoder.table:
            self.register_buffer("rows", torch.tensor(encoder.table.activated))
            self.register_buffer("weights", torch.tensor(encoder.table.weights))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        rows = self.rows[ids] if self.encoder.table else self.encoder.transformer.embed(ids)
        weights = self.weights[ids] * mask if self.encoder.table else mask.float()
        vectors: Tensor = self.network(rows, weights, mask.sum(dim=1).clamp(min=1))[1]
        vectors = vectors * (weights.sum(dim=1, keepdim=True) > 0)
        return nn.functional.normalize(vectors) if self.encoder.unit_length else vectors


def graph_of(encoder: NeuralEncoder) -> bytes:
    """By tracing: the newer exporter unrolls a recurrent layer for the example's length alone."""
    with needing("neural"):
        import onnx  # noqa: F401
    ids, mask = torch.ones(2, 5, dtype=torch.int64), torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    axes = {name: {0: "texts", 1: "tokens"} for name in INPUTS} | {OUTPUT: {0: "texts"}}
    with warnings.catch_warnings(), io.BytesIO() as file:
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Whole(encoder).eval(),
            (ids, mask),
            file,  # type: ignore[arg-type]
            input_names=list(INPUTS),
            output_names=[OUTPUT],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
        return file.getvalue()
