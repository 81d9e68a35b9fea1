"""All that the classifier does for texts alone: boilerplate, TF-IDF n-grams, and a set's habits."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from gemel.classify.blocks import CHARACTERS, HABITS, RECURRING, UNSTRIPPED, WORDS, Blocks
from gemel.classify.habits import Habits
from gemel.data import Sets
from gemel.data.row_texts import in_place_of
from gemel.storage.bundle import Bundle
from gemel.text.batches import batches
from gemel.text.boilerplate import Boilerplate
from gemel.text.ngrams import Ngrams

LEAST_RECURRING_SHARE, MOST_OUTSIDE_SHARE = 0.01, 0.25
# From so many texts or sets on, an n-gram that only one of them has is noise.
ENOUGH_TO_PRUNE, ENOUGH_SETS = 500, 100
BOILERPLATE_SAMPLE = 2000
# The code in a shortened link is random, so in sets, which have hundreds, only its site stays.
SHORT_LINK = re.compile(r"(https?://[\w.-]{3,12}/)[A-Za-z0-9]{5,12}(?![\w/.?=-])")
# Stands round each item of a set, so that no word pair spans two, and their order cannot matter.
BETWEEN_ITEMS = " ␞ "
# Counting n-grams takes a hundred bytes a character, so a larger set is counted in pieces.
PIECE_CHARACTERS = 500_000
# The sets' n-grams of each kind are those that a sample of so many characters has.
SAMPLED_CHARACTERS = {WORDS: 100_000_000, CHARACTERS: 20_000_000}
BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True, eq=False)
class Wording:
    boilerplate: Boilerplate
    ngrams: Mapping[str, Ngrams] = field(default_factory=dict)
    habits: Habits | None = None

    @staticmethod
    def learn(rows: Sets, *, boilerplate: bool) -> Wording:
        """As yet it only strips. Sets keep their recurring phrases, which may be what gives them away."""
        stride = -(-len(rows.items) // BOILERPLATE_SAMPLE)
        found = Boilerplate.learn(rows.items[::stride]) if boilerplate else Boilerplate()
        return Wording(found if rows.offsets is None else Boilerplate(rules=found.rules))

    def stripped(self, rows: Sets) -> Sets:
        texts = map(self.boilerplate.strip, rows.items)
        if rows.offsets is not None:
            texts = map(partial(SHORT_LINK.sub, r"\1"), texts)
        return replace(rows, items=list(map(in_place_of, rows.items, texts)))

    def with_blocks(self, rows: Sets, clean: Sets) -> tuple[Wording, Blocks]:
        """With the n-grams and habits of `rows`, which are `clean` once stripped; and their blocks."""
        pieces = _Pieces(clean)
        learned = {kind: pieces.learn(kind) for kind in (WORDS, CHARACTERS)}
        if self.boilerplate:
            learned[UNSTRIPPED] = _Pieces(rows).learn(WORDS)
            learned |= _recurring(*learned[UNSTRIPPED], *learned[WORDS])
        wording = replace(self, ngrams={name: each for name, (each, _) in learned.items()})
        blocks = {name: block for name, (_, block) in learned.items()}
        if rows.offsets is None:
            return wording, blocks
        habits, blocks[HABITS] = Habits.learn(rows)
        return replace(wording, habits=habits), blocks

    def only(self, names: Collection[str]) -> Wording:
        ngrams = {name: each for name, each in self.ngrams.items() if name in names}
        return replace(self, ngrams=ngrams, habits=self.habits if HABITS in names else None)

    def transform(self, rows: Sets, clean: Sets) -> dict[str, sparse.csr_array]:
        whole, stripped = _Pieces(rows), _Pieces(clean)
        blocks = {
            name: (stripped if name in (WORDS, CHARACTERS) else whole).transform(each)
            for name, each in self.ngrams.items()
        }
        return blocks | ({HABITS: self.habits.transform(rows)} if self.habits else {})

    def to_bundle(self) -> Bundle:
        parts = {
            name: Bundle(each.kind, arrays={"buckets": each.buckets, "weights": each.weights})
            for name, each in self.ngrams.items()
        }
        arrays = {HABITS: self.habits.quantiles} if self.habits else {}
        return Bundle("wording", {"boilerplate": self.boilerplate.model_dump_json()}, arrays, parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Wording:
        return Wording(
            Boilerplate.model_validate_json(bundle.documents["boilerplate"]),
            {name: Ngrams(part.kind, **part.arrays) for name, part in bundle.parts.items()},
            Habits(bundle.arrays[HABITS]) if bundle.arrays else None,
        )


class _Pieces:
    """The texts whose n-grams are counted: a row's own, or a set's items joined."""

    def __init__(self, rows: Sets) -> None:
        self._rows = rows

    def learn(self, kind: str) -> tuple[Ngrams, sparse.csr_array]:
        texts, _ = self._texts
        stride = 1 if self._rows.offsets is None else 1 + sum(map(len, texts)) // SAMPLED_CHARACTERS[kind]
        least = 2 if len(texts) >= (ENOUGH_TO_PRUNE if self._rows.offsets is None else ENOUGH_SETS) else 1
        ngrams, block = Ngrams.learn(kind, texts[::stride], least)
        return ngrams, self._by_row(block) if stride == 1 else self.transform(ngrams)

    def transform(self, ngrams: Ngrams) -> sparse.csr_array:
        parts = [*map(ngrams.transform, batches(self._texts[0], BATCH_CHARACTERS, len(self._texts[0])))]
        return self._by_row(parts[0] if len(parts) == 1 else sparse.vstack(parts, "csr"))

    @cached_property
    def _texts(self) -> tuple[Sequence[str], Sequence[int]]:
        """The texts, and the row of each."""
        if self._rows.offsets is None:
            return self._rows.items, self._rows.bounds[:-1]
        pieces = [
            (BETWEEN_ITEMS.join(["", *batch, ""]) if batch[0] else "", row)
            for row, members in enumerate(self._rows.rows())
            for batch in batches(sorted(filter(str.strip, members)) or [""], PIECE_CHARACTERS, len(members))
        ]
        return [text for text, _ in pieces], [row for _, row in pieces]

    def _by_row(self, block: sparse.csr_array) -> sparse.csr_array:
        owners = self._texts[1]
        if len(owners) == len(self._rows):
            return block
        sizes = np.array([len(text) + 1 for text in self._texts[0]], np.float32)
        return normalize(sparse.csr_array((sizes, (owners, range(len(owners))))) @ block)


def _recurring(
    whole: Ngrams, whole_block: sparse.csr_array, clean: Ngrams, clean_block: sparse.csr_array
) -> dict[str, tuple[Ngrams, sparse.csr_array]]:
    """The RECURRING n-grams and their block, if there are any."""
    texts = np.bincount(whole_block.indices, minlength=len(whole.buckets))
    outside = np.zeros_like(texts)
    _, here, there = np.intersect1d(whole.buckets, clean.buckets, assume_unique=True, return_indices=True)
    outside[here] = np.bincount(clean_block.indices, minlength=len(clean.buckets))[there]
    recurs = texts > max(1, LEAST_RECURRING_SHARE * whole_block.shape[0])
    if not len(kept := np.flatnonzero(recurs & (outside <= MOST_OUTSIDE_SHARE * texts))):
        return {}
    ngrams = Ngrams(whole.kind, whole.buckets[kept], whole.weights[kept])
    return {RECURRING: (ngrams, normalize(whole_block[:, kept]))}
