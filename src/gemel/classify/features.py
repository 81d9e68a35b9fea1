"""What the head sees of a text: the encoder's vector and TF-IDF n-grams, each a block of unit rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from gemel.store.folder import Bundle
from gemel.table.encoder import Floats, TableEncoder
from gemel.text.boilerplate import Boilerplate
from gemel.text.ngrams import Ngrams
from gemel.vectors.similarity import normalised

Blocks = Mapping[str, Any]  # by name, a (texts, columns) matrix: dense for VECTORS, else sparse

VECTORS, WORDS, CHARACTERS = "vectors", "words", "characters"
# The words with the boilerplate still in, in case that is where the label shows.
UNSTRIPPED = "unstripped"
# Of those, the ones that recur in the boilerplate and seldom outside it, such as a department's name.
RECURRING = "recurring"
LEAST_RECURRING_SHARE, MOST_OUTSIDE_SHARE = 0.01, 0.25
# From so many texts on, an n-gram that only one of them has is noise.
ENOUGH_TO_PRUNE = 500
BOILERPLATE_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Features:
    boilerplate: Boilerplate
    ngrams: Mapping[str, Ngrams]
    encoder: TableEncoder | None = None
    centre: Floats | None = None

    @staticmethod
    def learn(texts: Sequence[str], *, boilerplate: bool) -> Features:
        """Features that as yet only strip the boilerplate of `texts`."""
        stride = -(-len(texts) // BOILERPLATE_SAMPLE)
        return Features(Boilerplate.learn(texts[::stride]) if boilerplate else Boilerplate(), {})

    def stripped(self, texts: Sequence[str]) -> list[str]:
        return [self.boilerplate.strip(text) for text in texts]

    def with_ngrams(self, texts: Sequence[str], clean: Sequence[str]) -> tuple[Features, Blocks]:
        """These features and the n-grams of `texts`, which are `clean` once stripped; and their blocks."""
        sources = {WORDS: (WORDS, clean), CHARACTERS: (CHARACTERS, clean)}
        if self.boilerplate:
            sources[UNSTRIPPED] = (WORDS, texts)
        least = 2 if len(texts) >= ENOUGH_TO_PRUNE else 1
        learned = {name: Ngrams.learn(kind, source, least) for name, (kind, source) in sources.items()}
        if self.boilerplate:
            learned |= _recurring(*learned[UNSTRIPPED], *learned[WORDS])
        features = replace(self, ngrams={name: each for name, (each, _) in learned.items()})
        return features, {name: block for name, (_, block) in learned.items()}

    def with_encoder(self, encoder: TableEncoder, clean: Sequence[str]) -> tuple[Features, Floats]:
        """These features and the vectors of `encoder`, centred on the `clean` texts; and their block."""
        vectors = encoder.encode(clean, damped=True)
        centre = vectors.sum(axis=0) / np.float32(np.count_nonzero(vectors.any(axis=1)) or 1)
        return replace(self, encoder=encoder, centre=centre), _centred(vectors, centre)

    def only(self, names: Collection[str]) -> Features:
        kept = replace(self, ngrams={name: each for name, each in self.ngrams.items() if name in names})
        return kept if VECTORS in names else replace(kept, encoder=None, centre=None)

    def transform(self, texts: Sequence[str]) -> Blocks:
        clean = self.stripped(texts)
        blocks = {
            name: each.transform(clean if name in (WORDS, CHARACTERS) else texts)
            for name, each in self.ngrams.items()
        }
        if self.encoder is not None and self.centre is not None:
            blocks[VECTORS] = _centred(self.encoder.encode(clean, damped=True), self.centre)
        return blocks

    def to_bundle(self) -> Bundle:
        """Everything but the encoder, which is saved with its model."""
        parts = {
            name: Bundle(each.kind, arrays={"buckets": each.buckets, "weights": each.weights})
            for name, each in self.ngrams.items()
        }
        arrays = {} if self.centre is None else {"centre": self.centre}
        return Bundle("features", {"boilerplate": self.boilerplate.model_dump_json()}, arrays, parts)

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: TableEncoder) -> Features:
        ngrams = {name: Ngrams(part.kind, **part.arrays) for name, part in bundle.parts.items()}
        boilerplate = Boilerplate.model_validate_json(bundle.documents["boilerplate"])
        return Features(boilerplate, ngrams, encoder if bundle.arrays else None, bundle.arrays.get("centre"))


def take(blocks: Blocks, rows: Any) -> Blocks:
    return {name: block[rows] for name, block in blocks.items()}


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


def _centred(vectors: Floats, centre: Floats) -> Floats:
    centred: Floats = normalised(vectors - centre) * vectors.any(axis=1, keepdims=True)
    return centred
