"""Where in an image or sound the evidence lies: the classifier is asked again with each part hidden."""

from dataclasses import replace
from itertools import product

import numpy as np

from gemel import media
from gemel.classify.predictor import Explanation, Heat, Predictor
from gemel.read import Sets
from gemel.read.media import as_listing
from gemel.vectors.encoder import Encoder

GRID = 6
REACH = 0.25  # cells hidden beyond a cell's own edge, so that a thing on the edge is hidden whole
LEAST_CHANCE = 1e-30


def with_heat(
    explanation: Explanation, predictor: Predictor, encoder: Encoder, row: Sets, column: int
) -> Explanation:
    """`explanation`, of the one row of `row`, with a heat map on its deciding item."""
    first, *others = explanation.items
    before, item, after = row.items[: first.index], row.items[first.index], row.items[first.index + 1 :]
    starts = (np.arange(GRID) - REACH).clip(0) / GRID
    spans = zip(starts.tolist(), ((np.arange(GRID) + 1 + REACH) / GRID).tolist(), strict=True)
    variants = [item, *(replace(item, hidden=cell) for cell in product(spans, repeat=2))]
    rows = Sets(variants) if row.offsets is None else Sets.of([*before, each, *after] for each in variants)
    chances = predictor.probabilities(rows)[column].clip(LEAST_CHANCE)
    odds = np.log(chances) - np.log(chances @ (1 - np.eye(chances.shape[1])))
    falls = (odds[0] - odds[1:]).T.reshape(-1, GRID, GRID)
    (seen,) = media.arrays(as_listing([item]), getattr(encoder, "members", [encoder])[0].inputs)
    if seen.array.ndim == 3:
        heat = Heat(seen.array, falls, int(chances[0].argmax()))
    else:  # a spectrogram is shown with time across, and its low bands at the bottom
        heat = Heat(seen.array.T[::-1, :, None], falls.swapaxes(1, 2)[:, ::-1], int(chances[0].argmax()))
    return replace(explanation, items=(replace(first, heat=heat), *others))
