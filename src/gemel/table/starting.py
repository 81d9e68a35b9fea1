"""The table before training: random rows, or an earlier model's with new rows for new tokens."""

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gemel.recipes.settings import Similarity, Table
from gemel.recipes.usual import usual_table
from gemel.table.encoder import TableEncoder
from gemel.table.spelling import common_ngrams, ngram_means
from gemel.text.tokeniser import UNKNOWN_ID, token_names
from gemel.vectors.encoder import Floats


def untrained(
    tokeniser: Tokenizer, counts: NDArray[np.int64], settings: Table, similarity: Similarity, seed: int
) -> TableEncoder:
    ngrams = common_ngrams(token_names(tokeniser)) if settings.ngrams else ()
    rows = _random_rows(len(counts), settings, seed)
    ngram_rows = np.zeros((len(ngrams), settings.width), np.float32)
    return TableEncoder.of_rows(tokeniser, settings, similarity, rows, counts, ngrams, ngram_rows)


def continued(
    earlier: TableEncoder,
    tokeniser: Tokenizer,
    counts: NDArray[np.int64],
    settings: Table,
    similarity: Similarity,
    seed: int,
) -> TableEncoder:
    """`earlier`, grown to a `tokeniser` that extends its own. A new token starts from its old pieces."""
    known = len(earlier.rows)
    added = token_names(tokeniser)[known:]
    rows = _random_rows(len(counts), settings, seed)
    # A token that no text has had yet may have a zero row, which cosine cannot train.
    kept = np.flatnonzero(earlier.rows.any(axis=1) | (counts[:known] == 0))
    rows[kept] = earlier.rows[kept]
    for number, token in enumerate(added, known):
        pieces = [piece.id for piece in earlier.tokeniser.model.tokenize(token) if piece.id != UNKNOWN_ID]
        if pieces:
            rows[number] += earlier.rows[pieces].mean(axis=0)
        elif earlier.ngrams:
            rows[number] += (ngram_means([token], earlier.ngram_numbers) @ earlier.ngram_rows)[0]
    seen = counts + np.pad(earlier.counts, (0, len(added)))
    return TableEncoder.of_rows(
        tokeniser, settings, similarity, rows, seen, earlier.ngrams, earlier.ngram_rows
    )


def _random_rows(count: int, settings: Table, seed: int) -> Floats:
    rows = np.random.default_rng(seed).standard_normal((count, settings.width), np.float32)
    rows *= np.float32(settings.spread or usual_table("dot")["spread"])  # imported vectors name none
    rows[UNKNOWN_ID] = 0
    return rows
