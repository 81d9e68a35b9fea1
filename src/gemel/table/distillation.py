"""Distilling a teacher into a table by least squares, and setting its columns beside gemel's own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from tokenizers import Tokenizer

from gemel.recipes.settings import TableSettings
from gemel.table.encoder import TableEncoder
from gemel.table.imported import UNCHANGED
from gemel.table.parameters import root_mean_square
from gemel.text.teacher_words import add_words
from gemel.text.tokeniser import UNKNOWN_ID, list_tokens, spell_words, tokenise
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise
from gemel.vectors.teacher import TeacherVectors

# A token of frequency p starts with the weight SMOOTHING / (SMOOTHING + p).
SMOOTHING = 0.02
MAP_PENALTY = 5.0
ROW_PENALTY = 4.0  # a token that stands in so many passages is corrected about halfway
TAUGHT_SCALE = 2.0  # of the taught columns' values beside gemel's own; at 1, search finds less
TINY = np.float32(1e-6)
ITERATIONS = 8  # more change nothing that a classifier notices


def distil(
    tokeniser: Tokenizer, alone: Floats, sample: TeacherVectors, free: NDArray[np.bool_]
) -> TableEncoder:
    """Return a table whose sums of rows point where the teacher's vectors of the `sample` do.

    Every row starts as one linear map of the teacher's vector for its token `alone`. Only the `free` ones
    are then corrected, or counted: a rare word's row would else tell that the corpus holds it.
    """
    bags = tokenise(tokeniser, sample.items).to_bags(len(alone))
    bags.sum_duplicates()
    counts = (bags.sum(axis=0) * free).astype(np.int64)
    weights = (SMOOTHING / (SMOOTHING + counts / max(counts.sum(), 1))).astype(np.float32)
    weights[UNKNOWN_ID] = 0
    bags.data = 1 + np.log(bags.data)
    rows = (alone - np.average(alone, axis=0, weights=bags.sum(axis=0) * weights)) * weights[:, None]
    rows = rows @ _fit_map(l2_normalise(bags @ rows), sample.vectors)
    seen = np.flatnonzero(counts * weights)
    rows[seen] += _fit_corrections(bags[:, seen], bags @ rows, sample.vectors)
    settings = TableSettings.model_validate({"width": rows.shape[1], **UNCHANGED})
    ones, centre = np.ones(len(rows), np.float32), np.zeros(settings.width, np.float32)
    return TableEncoder(tokeniser, settings, "cosine", rows, counts, ones, centre, (), rows[:0])


def join_tables(own: TableEncoder, taught: TableEncoder) -> TableEncoder:
    """Return one table with the tokens and the columns of both.

    Where one of them lacks a token, its row is the sum of the pieces into which it would cut that token.
    """
    tokeniser = add_words(own.tokeniser, list_tokens(taught.tokeniser))
    tokens = list_tokens(tokeniser)
    added = (0, len(tokens) - len(own.rows))
    counts, weights = np.pad(own.counts, added), np.pad(own.weights, added, constant_values=1)
    left = np.vstack([own.rows, own.centre + _sum_pieces(own, tokens[len(own.rows) :])])
    right = _sum_pieces(taught, tokens)
    size = TAUGHT_SCALE * root_mean_square(own.weighted_rows, own.counts)
    right *= size / (root_mean_square(right, counts) or 1)
    right /= np.where(weights, weights, np.inf)[:, None]
    rows = np.hstack([left, right])
    settings = own.settings.model_copy(update={"width": rows.shape[1]})
    centre = np.pad(own.centre, (0, taught.width))
    return TableEncoder(
        tokeniser, settings, "cosine", rows, counts, weights, centre, (), rows[:0], (len(own.rows), own.width)
    )


def _sum_pieces(table: TableEncoder, tokens: Sequence[str]) -> Floats:
    sums: Floats = spell_words(table.tokeniser, tokens).to_bags(len(table.rows)) @ table.weighted_rows
    return sums


def _fit_map(vectors: Floats, wanted: Floats) -> Floats:
    """Return the ridge regression from `vectors` to `wanted`, drawn towards a multiple of the identity."""
    identity, slope = np.eye(wanted.shape[1], dtype=np.float32), np.vdot(vectors, wanted) / len(wanted)
    gram = vectors.T @ vectors + MAP_PENALTY * identity
    matrix: Floats = slope * identity + linalg.solve(gram, vectors.T @ (wanted - slope * vectors))
    return matrix


def _fit_corrections(bags: sparse.csr_array, sums: Floats, wanted: Floats) -> Floats:
    """Return what to add to the row of each column of `bags`, so that the `sums` turn towards `wanted`."""
    scales = 1 / np.linalg.norm(sums, axis=1).clip(TINY)
    ours, usual = l2_normalise(sums), np.median(scales)
    # Stretched like this, the wanted vectors ask for a turn and not for shorter sums.
    errors = wanted / max(np.vdot(ours, wanted) / len(ours), TINY) - ours
    corrections: Floats = _solve_ridge(sparse.diags_array(scales / usual) @ bags, errors) / usual
    return corrections


def _solve_ridge(features: sparse.csr_array, wanted: Floats) -> Floats:
    """Return a ridge regression's weights, by conjugate gradients with the diagonal as preconditioner."""
    transposed = features.T.tocsr()
    diagonal = features.power(2).sum(axis=0)[:, None] + np.float32(ROW_PENALTY)
    residual = transposed @ wanted
    solution, direction, before = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
    for _ in range(ITERATIONS):
        scaled = residual / diagonal
        if not (size := np.vdot(residual, scaled)):
            break
        direction, before = scaled + size / before * direction, size
        image = transposed @ (features @ direction) + ROW_PENALTY * direction
        step = size / np.vdot(direction, image)
        solution += step * direction
        residual -= step * image
    return np.asarray(solution)
