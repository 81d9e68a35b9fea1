"""TF-IDF of word and character n-grams, with and without the texts' boilerplate."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from gemel.classify.explanation import Words, add_effects
from gemel.classify.features.featurizer import Attribution, Blocks, FeatureConfig, Featurizer, Gradients
from gemel.classify.hyperparameters import SETTLED, Prior
from gemel.data import Dataset
from gemel.data.dataset import factorize
from gemel.storage.bundle import Bundle
from gemel.text.ngrams import Ngrams
from gemel.text.tokeniser import batches
from gemel.vectors.encoder import Encoder, Ints
from gemel.vectors.grouping import sum_by

TEXT_PART = "wording"  # of the saved features: it holds the n-grams, the boilerplate and the stylometry
WORDS, CHARACTERS = "words", "characters"
# The words with the boilerplate still in, in case that is where the label shows.
UNSTRIPPED = "unstripped"
# Of those, the ones that recur in the boilerplate and seldom outside it, such as a department's name.
RECURRING = "recurring"
WEIGHTS = {WORDS: 0.5, CHARACTERS: 0.5, UNSTRIPPED: 0.0, RECURRING: 0.0}

LEAST_RECURRING_SHARE, MOST_OUTSIDE_SHARE = 0.01, 0.25
# From so many texts or sets on, an n-gram that only one of them has is noise.
TEXTS_TO_PRUNE, SETS_TO_PRUNE = 500, 100
# Stands round each item of a set, so that no word pair spans two, and their order cannot matter.
BETWEEN_ITEMS = " ␞ "
# Counting n-grams takes a hundred bytes a character, so a larger set is counted in pieces.
PIECE_CHARACTERS = 500_000
# The sets' n-grams of each kind are those that a sample of so many characters has.
SAMPLED_CHARACTERS = {WORDS: 100_000_000, CHARACTERS: 20_000_000}
BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True, eq=False)
class TfidfFeatures(Featurizer):
    ngrams: Mapping[str, Ngrams]  # by block

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return data.kind == "text" and bool(config.ngrams)

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        documents = _Documents(clean)
        fitted = {kind: documents.fit_transform(kind) for kind in (WORDS, CHARACTERS)}
        if config.boilerplate:
            fitted[UNSTRIPPED] = _Documents(raw).fit_transform(WORDS)
            fitted |= _find_recurring(*fitted[UNSTRIPPED], *fitted[WORDS])
        blocks = {name: block for name, (_, block) in fitted.items()}
        return cls({name: ngrams for name, (ngrams, _) in fitted.items()}), blocks

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        whole, stripped = _Documents(raw), _Documents(clean)
        return {
            name: (stripped if _is_clean(name) else whole).transform(each)
            for name, each in self.ngrams.items()
        }

    @property
    def default_weights(self) -> dict[str, float]:
        return {name: WEIGHTS[name] for name in self.ngrams}

    def priors(self, config: FeatureConfig) -> dict[str, Prior]:
        """Boilerplate nearly always misleads, but where it holds the label, a few rows show that plainly."""
        return {
            name: Prior(weight, SETTLED, may_drop=config.ngrams == "auto") if weight else Prior(0)
            for name, weight in self.default_weights.items()
        }

    @property
    def self_training_blocks(self) -> list[str]:
        """Without n-grams, self-training draws a task of style towards topics."""
        return [WORDS, CHARACTERS]

    def select(self, blocks: Collection[str]) -> Self | None:
        ngrams = {name: each for name, each in self.ngrams.items() if name in blocks}
        return replace(self, ngrams=ngrams) if ngrams else None

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        texts = {name: (clean if _is_clean(name) else raw).items for name in self.ngrams}
        return _FirstOrder(self.transform(raw, clean), self.ngrams, texts, raw)

    def to_bundles(self) -> dict[str, Bundle]:
        parts = {
            name: Bundle(each.kind, arrays={"buckets": each.buckets, "weights": each.weights})
            for name, each in self.ngrams.items()
        }
        return {TEXT_PART: Bundle(TEXT_PART, parts=parts)}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        saved = parts[TEXT_PART].parts if TEXT_PART in parts else {}
        return (
            cls({name: Ngrams(each.kind, **each.arrays) for name, each in saved.items()}) if saved else None
        )


class _Documents:
    """The texts whose n-grams are counted: a row's own, or a set's items joined."""

    def __init__(self, data: Dataset) -> None:
        self._data = data

    def fit_transform(self, kind: str) -> tuple[Ngrams, sparse.csr_array]:
        (texts, _), is_sets = self._pieces, self._data.is_sets
        stride = 1 + sum(map(len, texts)) // SAMPLED_CHARACTERS[kind] if is_sets else 1
        min_texts = 2 if len(texts) >= (SETS_TO_PRUNE if is_sets else TEXTS_TO_PRUNE) else 1
        ngrams, block = Ngrams.fit_transform(kind, texts[::stride], min_texts)
        return ngrams, self._sum_pieces(block) if stride == 1 else self.transform(ngrams)

    def transform(self, ngrams: Ngrams) -> sparse.csr_array:
        texts, _ = self._pieces
        parts = [*map(ngrams.transform, batches(texts, BATCH_CHARACTERS, len(texts)))]
        return self._sum_pieces(parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr"))

    @cached_property
    def _pieces(self) -> tuple[Sequence[str], Sequence[int]]:
        """The texts, and the row of each."""
        if not self._data.is_sets:
            return self._data.items, range(len(self._data))
        pieces = [
            (BETWEEN_ITEMS.join(["", *batch, ""]) if batch[0] else "", row)
            for row, members in enumerate(self._data.rows())
            for batch in batches(sorted(filter(str.strip, members)) or [""], PIECE_CHARACTERS, len(members))
        ]
        return [text for text, _ in pieces], [row for _, row in pieces]

    def _sum_pieces(self, block: sparse.csr_array) -> sparse.csr_array:
        texts, rows = self._pieces
        if len(rows) == len(self._data):
            return block
        sizes = np.array([len(text) + 1 for text in texts], np.float32)
        return _normalise(sparse.csr_array((sizes, (rows, range(len(rows))))) @ block)


class _FirstOrder(Attribution):
    """Estimates to the first order what the loss of each n-gram would do, and sums that by item and word."""

    def __init__(
        self, blocks: Blocks, ngrams: Mapping[str, Ngrams], texts: Mapping[str, Sequence[str]], data: Dataset
    ) -> None:
        self.blocks, self._ngrams, self._texts = blocks, ngrams, texts
        self._rows, self._sizes = np.arange(len(data)).repeat(data.sizes), np.diff(data.offsets)
        self._has_ngram = {
            name: (each.transform(texts[name]) if data.is_sets else blocks[name]).sign()
            for name, each in ngrams.items()
        }

    def items(self, gradients: Gradients) -> Any:
        return sum(self._falls(name, gradients[name]).sum(axis=1) for name in self.blocks)

    def words(self, gradients: Gradients, items: Ints) -> Sequence[Mapping[str, float]]:
        """An n-gram's effect is shared by the words that have it, or that it joins."""
        split, effects = cache(Words), []
        for name, ngrams in self._ngrams.items():
            words = split(tuple(self._texts[name][item] for item in items.tolist()))
            held = _locate_ngrams(ngrams, words)
            shares = self._falls(name, gradients[name])[items] * sum_by(words.texts, held, len(items)).power(
                -1
            )
            by_match = _look_up(shares, held, words.texts).multiply(held).sum(axis=1)
            effects.append(words.name(np.bincount(words.numbers, by_match)))
        return list(map(add_effects, zip(*effects, strict=True)))

    def _falls(self, name: str, gradient: sparse.csr_array) -> sparse.csr_array:
        """Return how far the log-odds fall if an item loses an n-gram that it has, (items, n-grams)."""
        block, has_ngram, rows = self.blocks[name], self._has_ngram[name], np.arange(len(self._sizes))
        holders = _look_up(sum_by(self._rows, has_ngram, len(rows)), block, rows).data.clip(1)
        lost = np.where(holders > 1, np.log(holders / (holders - 1).clip(1)) / (1 + np.log(holders)), 1)
        # What is lost shortens a set's row, whose other n-grams then count for more.
        totals = ((block * gradient).sum(axis=1) * (self._sizes > 1)).repeat(np.diff(block.indptr))
        falls = block.copy()
        falls.data *= lost * (gradient.data - totals * block.data * (1 - lost / 2))
        return _look_up(falls, has_ngram, self._rows)


def _locate_ngrams(ngrams: Ngrams, words: Words) -> sparse.csr_array:
    """Return which n-grams each match has, or joins to its neighbour, (matches, n-grams)."""

    def find(texts: Sequence[str]) -> sparse.csr_array:
        return ngrams.transform(list(dict.fromkeys(texts))).sign()[factorize(texts)]

    held = find(words.spellings)
    if ngrams.kind != WORDS:
        return held
    pairs = [a.string[a.start() : b.end()] for found in words.matches for a, b in pairwise(found)]
    firsts = np.flatnonzero(np.diff(words.texts) == 0)
    joining = (find(pairs) - held[firsts] - held[firsts + 1]).maximum(0)
    return held + sum_by(firsts, joining, held.shape[0]) + sum_by(firsts + 1, joining, held.shape[0])


def _look_up(values: sparse.csr_array, cells: sparse.csr_array, rows: Ints) -> sparse.csr_array:
    """Return `values[rows]`, with just the `cells` that are stored in that matrix."""
    values.sum_duplicates()  # sorted rows are searched by bisection
    found = values[rows.repeat(np.diff(cells.indptr)), cells.indices] if cells.nnz else cells.data
    return sparse.csr_array((found, cells.indices, cells.indptr), cells.shape)


def _is_clean(block: str) -> bool:
    return block in (WORDS, CHARACTERS)


def _find_recurring(
    whole: Ngrams, whole_block: sparse.csr_array, clean: Ngrams, clean_block: sparse.csr_array
) -> dict[str, tuple[Ngrams, sparse.csr_array]]:
    """Return the `RECURRING` n-grams and their block, if there are any."""
    texts = np.bincount(whole_block.indices, minlength=len(whole.buckets))
    outside = np.zeros_like(texts)
    _, here, there = np.intersect1d(whole.buckets, clean.buckets, assume_unique=True, return_indices=True)
    outside[here] = np.bincount(clean_block.indices, minlength=len(clean.buckets))[there]
    recurs = texts > max(1, LEAST_RECURRING_SHARE * whole_block.shape[0])
    if not len(kept := np.flatnonzero(recurs & (outside <= MOST_OUTSIDE_SHARE * texts))):
        return {}
    ngrams = Ngrams(whole.kind, whole.buckets[kept], whole.weights[kept])
    return {RECURRING: (ngrams, _normalise(whole_block[:, kept]))}


def _normalise(block: sparse.csr_array) -> sparse.csr_array:
    """Scale the rows to unit length, in place."""
    block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
    return block
