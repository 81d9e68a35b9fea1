"""An encoder as an ONNX graph from token ids to vectors."""

import io
import warnings

import torch
from torch import Tensor, nn

from gemel.errors import needing
from gemel.neural.text.encoder import TextEncoder
from gemel.text.tokeniser import UNKNOWN_ID

INPUTS, OUTPUT, OPSET = ("input_ids", "attention_mask"), "sentence_embedding", 17


class _Whole(nn.Module):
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
            ids, mask = _known_first(ids, mask)
            rows, weights = self.rows[ids], self.weights[ids] * mask
        else:
            rows, weights = self.encoder.transformer.embed(ids), mask.float()
        vectors: Tensor = self.network(rows, weights, mask.sum(dim=1).clamp(min=1))[1]
        vectors = vectors * (weights.sum(dim=1, keepdim=True) > 0)
        return nn.functional.normalize(vectors) if self.encoder.unit_length else vectors


def _known_first(ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Unknown tokens join the padding."""
    known = mask * (ids != UNKNOWN_ID)
    order = (torch.arange(ids.shape[1]) - known * ids.shape[1]).float().sort(dim=1).indices
    return ids.gather(1, order), known.gather(1, order)


def graph_of(encoder: TextEncoder) -> bytes:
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
