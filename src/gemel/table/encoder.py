"""The table as an encoder: a text's vector is the weighted mean of its tokens' rows."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gemel.data.media import Kind
from gemel.recipes.settings import Similarity, TableSettings, default_table
from gemel.storage.bundle import Bundle
from gemel.table.ngrams import average_ngrams, find_ngrams
from gemel.text.teacher_words import remove_words
from gemel.text.tokeniser import UNKNOWN_ID, batches, list_tokens, tokenise, tokenise_words
from gemel.vectors.encoder import Floats, Parts
from gemel.vectors.similarity import l2_normalise, score_pairs

# The larger a batch, the more of its words repeat and are tokenised once.
BATCH_CHARACTERS, BATCH_TEXTS = 8_000_000, 65_536
# With fewer tokens than this, their mean is most of what each of them has to say.
MIN_TOKENS_TO_CENTRE = 50
# Adding more rows than this one by one would let float32 rounding show.
LONGEST_PLAIN_SUM = 5000
_ARRAYS = ("rows", "counts", "weights", "centre", "ngram_rows")


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """Rows as they were trained. Activation, centre and token weights are folded in on first use."""

    tokeniser: Tokenizer
    settings: TableSettings
    similarity: Similarity
    rows: Floats  # (tokens, width), each with the mean of its n-gram rows already added
    counts: NDArray[np.int64]  # (tokens,): how often training saw each
    weights: Floats  # (tokens,)
    centre: Floats  # (width,)
    ngrams: tuple[str, ...]
    ngram_rows: Floats  # (n-grams, width)
    # Under a teacher: how many of the first rows and columns are gemel's own. The teacher added the rest.
    own_shape: tuple[int, int] | None = None
    kind: ClassVar[Kind] = "text"
    has_learned_similarity = is_published = False
    shape = None

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            getattr(self, name).flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is made anew, so that it is read-only too and carries nothing that was cached."""
        return TableEncoder, tuple(getattr(self, field.name) for field in fields(self))

    @staticmethod
    def from_rows(
        tokeniser: Tokenizer,
        settings: TableSettings,
        similarity: Similarity,
        rows: Floats,
        counts: NDArray[np.int64],
        ngrams: tuple[str, ...] = (),
        ngram_rows: Floats | None = None,
    ) -> TableEncoder:
        """Return an encoder whose centre and smooth inverse frequency weights follow from `counts`."""
        frequencies = counts / max(counts.sum(), 1)
        # With the smoothing far below a small corpus's frequencies, only its rarest token would count.
        smoothing = max(settings.smoothing, 1 / max(int(np.count_nonzero(counts)), 1))
        smoothed = smoothing / (smoothing + frequencies) if settings.smoothing else np.ones(len(rows))
        weights: Floats = (smoothed * rows.any(axis=1)).astype(np.float32)
        weights[UNKNOWN_ID] = 0
        centre = np.zeros(settings.width, np.float32)
        if settings.centre and similarity == "cosine" and np.count_nonzero(counts) >= MIN_TOKENS_TO_CENTRE:
            shares = counts * weights
            centre = np.einsum(
                "t,tw->w", (shares / shares.sum()).astype(np.float32), _activate(rows, settings)
            )
        ngram_rows = rows[:0] if ngram_rows is None else ngram_rows
        return TableEncoder(
            tokeniser, settings, similarity, rows, counts, weights, centre, ngrams, ngram_rows
        )

    @staticmethod
    def random(
        tokeniser: Tokenizer,
        counts: NDArray[np.int64],
        settings: TableSettings,
        similarity: Similarity,
        seed: int,
    ) -> TableEncoder:
        """Return the table before training: Gaussian rows for the tokens, and zero rows for any n-grams."""
        ngrams = find_ngrams(list_tokens(tokeniser)) if settings.ngrams else ()
        rows = _draw_rows(len(counts), settings, seed)
        ngram_rows = np.zeros((len(ngrams), settings.width), np.float32)
        return TableEncoder.from_rows(tokeniser, settings, similarity, rows, counts, ngrams, ngram_rows)

    def extend(
        self,
        tokeniser: Tokenizer,
        counts: NDArray[np.int64],
        settings: TableSettings,
        similarity: Similarity,
        seed: int,
    ) -> TableEncoder:
        """Return a copy for a `tokeniser` that extends its own. A new token starts from its old pieces."""
        known = len(self.rows)
        added = list_tokens(tokeniser)[known:]
        rows = _draw_rows(len(counts), settings, seed)
        # A token that no text has had yet may have a zero row, which cosine cannot train.
        kept = np.flatnonzero(self.rows.any(axis=1) | (counts[:known] == 0))
        rows[kept] = self.rows[kept]
        for number, token in enumerate(added, known):
            pieces = [piece.id for piece in self.tokeniser.model.tokenize(token) if piece.id != UNKNOWN_ID]
            if pieces:
                rows[number] += self.rows[pieces].mean(axis=0)
            elif self.ngrams:
                rows[number] += (average_ngrams([token], self.ngram_numbers) @ self.ngram_rows)[0]
        seen = counts + np.pad(self.counts, (0, len(added)))
        return TableEncoder.from_rows(
            tokeniser, settings, similarity, rows, seen, self.ngrams, self.ngram_rows
        )

    def with_rows(self, rows: Floats, ngram_rows: Floats) -> TableEncoder:
        """Return a table of the same tokens with other rows, of any width."""
        settings = self.settings.model_copy(update={"width": rows.shape[1]})
        return TableEncoder.from_rows(
            self.tokeniser, settings, self.similarity, rows, self.counts, self.ngrams, ngram_rows
        )

    @property
    def width(self) -> int:
        return self.settings.width

    @property
    def table(self) -> TableEncoder:
        return self

    @property
    def is_taught(self) -> bool:
        return self.own_shape is not None

    @property
    def members(self) -> tuple[TableEncoder, ...]:
        """Itself, or under a teacher the table as it would be without one, and then the taught columns."""
        return self._own_and_taught or (self,)

    @cached_property
    def _own_and_taught(self) -> tuple[TableEncoder, ...]:
        tokens, width = self.own_shape or (0, 0)
        if not width:
            return ()
        own = self._crop(slice(tokens), slice(width), None)
        taught = self._crop(slice(None), slice(width, None), (tokens, 0))
        return replace(own, tokeniser=remove_words(self.tokeniser, tokens)), taught

    def _crop(self, tokens: slice, columns: slice, own_shape: tuple[int, int] | None) -> TableEncoder:
        rows, centre = self.rows[tokens, columns], self.centre[columns]
        settings = self.settings.model_copy(update={"width": len(centre)})
        arrays = (rows, self.counts[tokens], self.weights[tokens], centre)
        return TableEncoder(self.tokeniser, settings, self.similarity, *arrays, (), rows[:0], own_shape)

    @property
    def parameters(self) -> int:
        return self.rows.size + self.ngram_rows.size

    def score(self, a: Floats, b: Floats) -> Floats:
        return np.asarray(score_pairs(self.similarity, a, b))

    def untrained(self, seed: int, *, keep_table: bool = False) -> TableEncoder:
        """Return random rows under the same tokeniser and token weights."""
        if keep_table:
            return self
        return TableEncoder.random(self.tokeniser, self.counts, self.settings, self.similarity, seed)

    def activate(self, rows: Floats) -> Floats:
        return _activate(rows, self.settings)

    @cached_property
    def activated(self) -> Floats:
        return self.activate(self.rows)

    @cached_property
    def weighted_rows(self) -> Floats:
        """(tokens, width). A text's vector is the sum of these, over its length or its tokens' weights."""
        rows = self.activate(self.rows) - self.centre
        rows *= self.weights[:, None]
        rows.flags.writeable = False
        return rows

    def encode(self, texts: Sequence[str], *, sublinear_tf: bool = False) -> Floats:
        """Return (texts, width). `sublinear_tf` counts a token that a text has n times as 1 + log n."""
        vectors = np.empty((len(texts), self.width), np.float32)
        start = 0
        for batch in batches(texts, BATCH_CHARACTERS, BATCH_TEXTS):
            vectors[start : start + len(batch)] = self._encode_batch(batch, sublinear_tf)
            start += len(batch)
        return vectors

    def parts(self, text: str) -> Parts:
        encoding = self.tokeniser.encode(text, add_special_tokens=False)
        starts, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        return Parts(tuple(encoding.tokens), self.weighted_rows[encoding.ids], starts, ends)

    def normalise(self, text: str) -> str:
        return str(self.tokeniser.normalizer.normalize_str(text)) if self.tokeniser.normalizer else text

    def _encode_batch(self, texts: Sequence[str], sublinear_tf: bool) -> Floats:
        tokens = (tokenise_words if self._has_spaced_tokens else tokenise)(self.tokeniser, texts)
        bags = tokens.to_bags(len(self.rows))
        if sublinear_tf or np.diff(tokens.offsets).max(initial=0) > LONGEST_PLAIN_SUM:
            bags.sum_duplicates()
        if sublinear_tf:
            bags.data = 1 + np.log(bags.data)
        sums, weights = bags @ self.weighted_rows, bags @ self.weights
        if self.spells_unknown_words:
            for i in np.flatnonzero(bags[:, [UNKNOWN_ID]].toarray()).tolist():
                spelt = self._spell_unknown(texts[i])
                sums[i] += spelt.sum(axis=0)
                weights[i] += len(spelt)
        vectors: Floats = (
            l2_normalise(sums) if self.similarity == "cosine" else sums / (weights[:, None] + 1e-12)
        )
        return (vectors > 0.5).astype(np.float32) if self.settings.bits else vectors

    @cached_property
    def _has_spaced_tokens(self) -> bool:
        """Imported vectors may have such words as "at the end"."""
        return any(" " in token.content for token in self.tokeniser.get_added_tokens_decoder().values())

    @property
    def spells_unknown_words(self) -> bool:
        return bool(self.ngrams) and type(self.tokeniser.model).__name__ == "WordLevel"

    def _spell_unknown(self, text: str) -> Floats:
        """Return a vector from its n-grams for each unknown word of `text` that has known ones."""
        rows = self.unknown_rows(text)
        return _activate(rows[rows.any(axis=1)], self.settings) - self.centre

    def unknown_rows(self, *texts: str) -> Floats:
        """Return the mean n-gram row of each unknown word of `texts`, in order; zero where it has none."""
        return np.asarray(average_ngrams(self.unknown_words(texts), self.ngram_numbers) @ self.ngram_rows)

    def unknown_words(self, texts: Sequence[str]) -> list[str]:
        """Return the words of `texts` that have no token, in order."""

        @cache
        def find(string: str) -> list[str]:
            cut = self.tokeniser.pre_tokenizer.pre_tokenize_str(self.normalise(string))
            return [word for word, _ in cut if self.tokeniser.token_to_id(word) is None]

        return [word for text in texts for string in text.split(" ") for word in find(string)]

    @cached_property
    def ngram_numbers(self) -> dict[str, int]:
        return {ngram: number for number, ngram in enumerate(self.ngrams)}

    def to_bundle(self) -> Bundle:
        settings = {
            "table": self.settings.model_dump(exclude_none=True),
            "similarity": self.similarity,
            "ngrams": self.ngrams,
            **({"own_shape": self.own_shape} if self.own_shape else {}),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        if self.settings.bits:
            arrays["rows"] = np.packbits(self.rows > 0, axis=1)
        return Bundle("table", {"table": json.dumps(settings), "tokenizer": self.tokeniser.to_str()}, arrays)

    @staticmethod
    def from_bundle(bundle: Bundle) -> TableEncoder:
        saved = json.loads(bundle.documents["table"])
        encoder = TableEncoder(
            Tokenizer.from_str(bundle.documents["tokenizer"]),
            TableSettings.model_validate(saved["table"]),
            saved["similarity"],
            ngrams=tuple(saved["ngrams"]),
            own_shape=tuple(saved.get("own_shape", ())) or None,
            **bundle.arrays,
        )
        if encoder.settings.bits:
            bits = np.unpackbits(bundle.arrays["rows"], axis=1, count=encoder.width)
            return replace(encoder, rows=bits.astype(np.float32) * 2 - 1)
        return encoder


def _draw_rows(count: int, settings: TableSettings, seed: int) -> Floats:
    rows = np.random.default_rng(seed).standard_normal((count, settings.width), np.float32)
    rows *= np.float32(settings.spread or default_table("dot")["spread"])  # imported vectors name none
    rows[UNKNOWN_ID] = 0
    return rows


def _activate(rows: Floats, settings: TableSettings) -> Floats:
    if settings.bits:
        return (rows > 0).astype(np.float32)
    if settings.activation == "tanh":
        return np.tanh(rows)
    if settings.activation == "sigmoid":
        return np.asarray((1 + np.tanh(rows / 2)) / 2, np.float32)
    return rows
