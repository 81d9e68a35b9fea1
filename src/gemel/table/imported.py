"""A table made of another program's word vectors, each of which keeps its direction and length."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from tokenizers import AddedToken, Tokenizer

from gemel.data.table import listed
from gemel.data.word_vectors import read_word_vectors
from gemel.errors import GemelError, warn
from gemel.recipes.settings import TableSettings
from gemel.table.encoder import TableEncoder
from gemel.text.tokeniser import UNKNOWN, blank_tokeniser, list_tokens, with_words

# A lower-cased vocabulary still has a few markers with capitals, such as <UNK>.
CASED_SHARE = 0.01
# Each costs time whenever the tokeniser is opened, and the Google News vectors have two million.
MAX_COMPOUNDS = 200_000
UNCHANGED = {"activation": "none", "ngrams": False, "centre": False, "bits": False}


def import_vectors(path: Path) -> TableEncoder:
    """Return a file's vectors. Its order stands in for counts, by Zipf's law, and so weighs the words."""
    file = read_word_vectors(path)
    width = file.vectors.shape[1]
    try:
        settings = TableSettings.model_validate({"width": width, **UNCHANGED})
    except ValidationError as error:
        reason = error.errors()[0]["msg"].lower()
        raise GemelError(f"{path} has vectors of width {width} ({reason}); give other vectors.") from None
    cased = sum(word != word.lower() for word in file.words) > CASED_SHARE * len(file.words)
    blank = blank_tokeniser(lowercase=not cased, punctuation=True)
    places = _find_first_rows(file.words, blank, path)
    tokeniser = with_words(blank, list(places))
    _add_compounds(tokeniser, list(places), path)
    rows = file.vectors[[0, *places.values()]]
    rows[0] = 0  # the unknown token
    counts = np.concatenate([[0], len(places) // np.arange(1, len(rows))])
    return TableEncoder.from_rows(tokeniser, settings, "cosine", rows, counts)


def list_counts(encoder: TableEncoder) -> dict[str, int]:
    return dict(zip(list_tokens(encoder.tokeniser)[1:], encoder.counts[1:].tolist(), strict=True))


def _find_first_rows(words: Sequence[str], blank: Tokenizer, path: Path) -> dict[str, int]:
    """Return each word as the tokeniser will meet it, with the first row that has it."""
    places: dict[str, int] = {}
    left_out = []
    normalise = blank.normalizer.normalize_str
    for place, word in enumerate(words):
        name = normalise(word).strip()
        if name in ("", UNKNOWN) or places.setdefault(name, place) != place:
            left_out.append(word)
    if left_out:
        warn(f"{path}: left out the words that are blank or repeat an earlier one: {listed(left_out)}.")
    return places


def _add_compounds(tokeniser: Tokenizer, words: Sequence[str], path: Path) -> None:
    """Have words such as `e-mail` and `New_York` found whole, before a text is cut at its signs."""
    cut = tokeniser.pre_tokenizer.pre_tokenize_str
    compounds = [word for word in words if len(cut(word)) > 1]
    tokeniser.add_tokens([AddedToken(word, single_word=True) for word in compounds[:MAX_COMPOUNDS]])
    if rare := compounds[MAX_COMPOUNDS:]:
        warn(f"{path}: its rarest words with signs inside are encoded by their parts: {listed(rare)}.")
