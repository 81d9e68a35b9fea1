"""One step's spans, padded in batches of like length, and the way back to their own order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gemel.neural.text.encoder import TextEncoder
from gemel.neural.text.layers import Recurrent
from gemel.neural.text.spans import FEWEST_RECURRENT_ROWS, FEWEST_ROWS, Spans, like_lengths
from gemel.vectors.encoder import Ints


@dataclass(frozen=True)
class Padded:
    ids: Ints  # (spans, longest)
    lengths: Ints
    hidden: NDArray[np.bool_]  # as `ids`


@dataclass(frozen=True)
class Batch:
    spans: Spans
    padded: list[Padded]
    span_order: Ints  # where each span is among the rows of `padded`
    token_order: Ints  # and each token among their cells
    places: Ints  # each token's in the corpus
    hidden: NDArray[np.bool_]  # the tokens that the encoder must not see

    @staticmethod
    def of(
        spans: Spans, ids: NDArray[np.int32], encoder: TextEncoder, hides: float, rng: np.random.Generator
    ) -> Batch:
        if encoder.is_published:
            spans = Spans(spans.starts, np.minimum(spans.lengths, encoder.longest))
        recurrent = isinstance(encoder.network.layers, Recurrent)
        batches = like_lengths(spans.lengths, fewest=FEWEST_RECURRENT_ROWS if recurrent else FEWEST_ROWS)
        framed = [
            encoder.framed(ids[spans[each].padded()].astype(np.int64), spans.lengths[each])
            for each in batches
        ]
        span_order = np.argsort(np.concatenate(batches))
        sizes = np.repeat([cells.shape[1] for cells, _ in framed], list(map(len, batches)))
        firsts = (sizes.cumsum() - sizes)[span_order] + len(encoder.frame[0])
        within = np.arange(spans.lengths.sum()) - np.repeat(
            spans.lengths.cumsum() - spans.lengths, spans.lengths
        )
        token_order = np.repeat(firsts, spans.lengths) + within
        hidden = np.zeros(sizes.sum(), bool)
        hidden[token_order] = rng.random(len(within)) < hides
        parts = np.split(hidden, np.cumsum([cells.size for cells, _ in framed[:-1]], dtype=int))
        padded = [
            Padded(cells, lengths, part.reshape(cells.shape))
            for (cells, lengths), part in zip(framed, parts, strict=True)
        ]
        places = np.repeat(spans.starts, spans.lengths) + within
        return Batch(spans, padded, span_order, token_order, places, hidden[token_order])
