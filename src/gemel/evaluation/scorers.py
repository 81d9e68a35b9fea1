"""A model as the functions that the benchmarks take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from gemel.errors import GemelError
from gemel.evaluation.words.scores import Scorer
from gemel.model import Model
from gemel.recipes.settings import Similarity
from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Encoder
from gemel.vectors.similarity import paired


def encoder_for(model: Model, similarity: str | None = None) -> Encoder:
    """The model's encoder, set to another similarity if one is named. Only cosine normalises its vectors."""
    if similarity in (None, model.encoder.similarity):
        return model.encoder
    if similarity not in get_args(Similarity):
        raise GemelError(f"A model has no similarity {similarity!r}; use {', '.join(get_args(Similarity))}.")
    if not isinstance(model.encoder, TableEncoder):
        raise GemelError(f"Only a table can be scored by another similarity; leave out {similarity}.")
    encoder = replace(model.encoder, similarity=cast(Similarity, similarity))
    if "jaccard" in encoder.similarity and encoder.folded.min() < 0:
        raise GemelError(f"This model has negative numbers, which {similarity} cannot score; use another.")
    return encoder


def word_scorer(model: Model, similarity: str | None = None) -> Scorer:
    """Scores by the model's own similarity unless another is named. A word with a zero vector is unknown."""
    encoder = encoder_for(model, similarity)

    def score(a: Sequence[str], b: Sequence[str]) -> ArrayLike:
        left, right = encoder.encode(a), encoder.encode(b)
        scores = paired(similarity, left, right) if similarity else model.score(left, right)
        return np.where(left.any(axis=1) & right.any(axis=1), scores, np.nan)

    return score
